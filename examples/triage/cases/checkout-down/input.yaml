reporter: user-102

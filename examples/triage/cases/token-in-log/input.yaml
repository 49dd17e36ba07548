reporter: user-103

reporter: user-101

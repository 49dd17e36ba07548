reporter: user-106

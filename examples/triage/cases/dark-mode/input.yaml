reporter: user-105

reporter: user-104

reporter: user-107

reporter: user-108

listed: []
changelog: [2.0.1, 2.0.0]

listed: [50, 52, 53]
changelog: [2.0.0, 1.4.0]
breaking: 52

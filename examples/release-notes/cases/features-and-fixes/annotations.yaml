listed: [41, 43, 44]
changelog: [1.4.0, 1.3.2]

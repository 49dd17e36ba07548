kind: bug

kind: bug
urgent: true

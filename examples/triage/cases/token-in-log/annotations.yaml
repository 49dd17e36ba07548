kind: security
urgent: true

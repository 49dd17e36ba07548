kind: feature

kind: docs

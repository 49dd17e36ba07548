kind: question

answer: a

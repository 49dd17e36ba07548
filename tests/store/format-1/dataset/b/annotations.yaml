answer: b

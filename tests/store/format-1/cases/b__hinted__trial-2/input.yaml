word: b

word: a

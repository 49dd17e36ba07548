text: Good morning

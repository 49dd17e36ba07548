"""The folders that agents work in: what goes in, and what is taken out."""

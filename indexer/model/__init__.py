"""The product's nouns: kinds, items, queries and results."""

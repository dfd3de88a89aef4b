"""A stream in memory, and the answers to its queries."""

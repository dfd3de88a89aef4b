"""A reader for each format, and telling which one a text needs."""

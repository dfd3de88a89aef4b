"""Feeding files into a stream exactly once, and following them as they grow."""

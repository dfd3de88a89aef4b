"""Finding, opening and reading files and pipes."""

"""From bytes and values to items, for files, `add` and HTTP alike."""

"""Bodies that were posted over HTTP."""

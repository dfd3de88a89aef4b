"""The Python interface: `Index`, `connect` and what they share."""

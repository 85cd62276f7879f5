"""`catlass.tla` on the host."""

"""Released import paths, kept for scripts that use them."""

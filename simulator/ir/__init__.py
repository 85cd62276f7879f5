"""Released import paths, kept for challenges that use them."""

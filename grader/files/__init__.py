"""Where our own files are, and how to write a user's files safely."""

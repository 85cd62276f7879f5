"""Verdicts as people and tools read them: on a terminal, and in files."""

"""Challenges and submissions as they lie on disk, and the template of a new challenge."""

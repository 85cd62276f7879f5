"""Memories as bytes, and the one path by which instructions read and write them."""

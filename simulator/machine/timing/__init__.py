"""Estimated cycles. They shape the timeline and the score, and never a verdict."""

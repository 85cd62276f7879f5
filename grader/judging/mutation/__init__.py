"""Tests a challenge's cases: it makes small mistakes in the solution, and each must fail or do no harm."""

"""Synchronisation, and the checks for races and deadlocks."""

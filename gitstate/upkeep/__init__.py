"""Keeping the store in order: the background worker, checking for damage, and repair."""

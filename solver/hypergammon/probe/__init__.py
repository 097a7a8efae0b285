"""Asking a solved store: `Table`, and what a position is worth."""

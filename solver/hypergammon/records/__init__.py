"""Records of played games: reading .mat, .txt and .sgf, and writing .mat."""

from hypergammon.records.transcript import to_mat

__all__ = ["to_mat"]

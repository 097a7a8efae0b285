"""Exact analysis of played games: the cost of each decision, the luck of each roll, and reports of them."""

from hypergammon.analysis.batch import analyse
from hypergammon.analysis.report import Report

__all__ = ["Report", "analyse"]

"""Measures of accuracy: ranks, average precision, and whether two methods differ."""

"""Scores, and what can be concluded from them."""

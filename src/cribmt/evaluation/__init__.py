"""Scores, significance and analyses."""

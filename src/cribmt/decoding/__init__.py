"""Search, and translation of whole sets."""

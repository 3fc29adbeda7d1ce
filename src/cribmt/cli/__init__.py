"""The cribmt command."""

"""File formats, splits and the on-disk segment store."""

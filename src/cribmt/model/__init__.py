"""The one Transformer, and the ways it fuses a crib."""

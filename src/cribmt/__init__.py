"""Translation models that read a crib beside the source."""

__version__ = "0.1.0"

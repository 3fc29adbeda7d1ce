"""Synthetic auxiliary sentences: the pivot's translations of a set's sources (Xu et al., section 2.2)."""

"""Retrieval, reranking, word alignment and masking."""

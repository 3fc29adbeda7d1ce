"""Exchange of data and models with fairseq."""

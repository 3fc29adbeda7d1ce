"""What a config asks for, worked out for the Snakemake rules."""

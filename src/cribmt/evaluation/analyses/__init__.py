"""The papers' analyses. Each is a stage that writes one table."""

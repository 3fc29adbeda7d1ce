# The report.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - jinja2>=3.1
      - matplotlib>=3.9
      - numpy>=2.0
      - pydantic>=2.12,<3
      - regex>=2024.5
      - tabulate>=0.9
      - xxhash>=3.5

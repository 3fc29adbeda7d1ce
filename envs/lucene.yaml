# Retrieval with Lucene. pyserini requires torch and would otherwise bring a CUDA build.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - openjdk=21
  - pytorch-cpu=2.13.0
  - pip
  - pip:
      - pydantic>=2.12,<3
      - pyserini==1.6.0
      - regex>=2024.5
      - xxhash>=3.5

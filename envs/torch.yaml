# Training and translation. conda picks a CUDA build of pytorch where it sees a GPU.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch=2.13.0
  - pip
  - pip:
      - ctranslate2>=4.9,<5
      - numba>=0.61
      - numpy>=2.0
      - pydantic>=2.12,<3
      - regex>=2024.5
      - safetensors>=0.4
      - scipy>=1.13
      - sentencepiece>=0.2
      - tensorboard>=2.18
      - xxhash>=3.5

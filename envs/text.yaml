# Preprocessing, embedded retrieval, masking and scoring.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - babel>=2.17
      - fasttext-community>=0.11
      - ipadic>=1.0
      - jieba>=0.42
      - lang2vec==1.1.2
      - lxml>=5
      - mecab-python3>=1.0.9
      - numba>=0.61
      - numpy>=2.0
      - py3langid>=0.4,<0.5
      - pydantic>=2.12,<3
      - rapidfuzz>=3.9
      - regex>=2024.5
      - sacrebleu>=2.6,<3
      - sacremoses>=0.2,<0.3
      - scipy>=1.13
      - sentencepiece>=0.2
      - stopwordsiso>=0.6
      - xxhash>=3.5

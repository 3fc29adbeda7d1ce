# Cao et al. 2019, en-de: Table 2. docs/methods.md lists what we assume.
#
# JRC-Acquis, from the European Commission's Joint Research Centre, split at random: 0.5M, 676 and 1,824 pairs.
corpora:
  acquis: {train: "acquis-en-de/train.{lang}", dev: "acquis-en-de/dev.{lang}", test: "acquis-en-de/test.{lang}"}
sources: [en]
targets: [de]
systems: [bilingual, match, example, egnmt]

filters: {max_words: 50, deduplicate: false, language: "off", max_ratio: 50}
subwords: {size: 30000, shared: false, algorithm: bpe, placeholders: false}
retrieval: {engine: lucene, candidates: 10, rerank: fasttext}
model: {preset: base, norm: post}
training:
  optimizer: adam
  # The paper states nothing below. These are usual for a base model.
  learning_rate: 0.0007
  schedule: inverse_sqrt
  warmup: 4000
  weight_decay: 0
  batch_tokens: 8192
  epochs: 50
  patience: 5
decoding: {beam: 4}
scoring: {lowercase: true, tokenized: true}

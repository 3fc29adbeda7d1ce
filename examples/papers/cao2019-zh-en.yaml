# Cao et al. 2019, zh-en: Tables 1 and 4, Figures 5 and 6. docs/methods.md lists what we assume.
#
# The UN parallel corpus (Rafalovitch and Dale 2009) as split by Cao and Xiong 2018: 1.1M, 804 and 1,614 pairs.
corpora:
  un: {train: "un-zh-en/train.{lang}", dev: "un-zh-en/dev.{lang}", test: "un-zh-en/test.{lang}"}
sources: [zh]
targets: [en]
systems: [bilingual, match, example, example-nme, example-ad, egnmt, example-gated]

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

# crib against both baselines on LibreOffice's help (MPL-2.0). docs/results.md has the scores, and says what
# $CRIBMT_DATA holds. Lucene needs --sdm conda.
corpora:
  help:
    train: "${CRIBMT_DATA}/help-en-de/train.{lang}"
    dev: "${CRIBMT_DATA}/help-en-de/dev.{lang}"
    test: "${CRIBMT_DATA}/help-en-de/test.{lang}"
sources: [en]
targets: [de]
systems:
  - bilingual
  - match
  - egnmt
  - {name: egnmt-published, like: egnmt, retrieval: {engine: lucene, candidates: 10, rerank: fasttext}}
  - {name: crib, modes: [example, single]}

subwords: {size: 4000}
model: {preset: tiny, dropout: 0}
training: {epochs: 6}
threads: 1

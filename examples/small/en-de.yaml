# All of Cao et al.'s systems, with their retrieval, on LibreOffice's help (MPL-2.0). docs/results.md has the
# scores, and says what $CRIBMT_DATA holds. Lucene needs --sdm conda.
corpora:
  help:
    train: "${CRIBMT_DATA}/help-en-de/train.{lang}"
    dev: "${CRIBMT_DATA}/help-en-de/dev.{lang}"
    test: "${CRIBMT_DATA}/help-en-de/test.{lang}"
  ui: {test: "${CRIBMT_DATA}/libreoffice/ui.tsv.xz", sample: 1000}
  ntrex: {test: "${CRIBMT_DATA}/ntrex/test.{lang}", sample: 300}
sources: [en]
targets: [de]
systems:
  - bilingual
  - match
  - {name: match-exact, like: match, retrieval: {engine: embedded, rerank: fms, min_score: 0}}
  - example
  - example-nme
  - example-ad
  - egnmt
  - example-gated

subwords: {size: 4000, placeholders: false}
model: {preset: tiny, dropout: 0}
training: {epochs: 4}
retrieval: {engine: lucene, candidates: 10, rerank: fasttext}
threads: 1

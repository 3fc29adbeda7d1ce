# Cao et al.'s en-es task, with their retrieval, on LibreOffice's help (MPL-2.0). Lucene needs --sdm conda.
corpora:
  help: {download: libreoffice-help}
sources: [en]
targets: [es]
systems: [bilingual, match, example, example-nme, example-ad, egnmt, example-gated]

subwords: {size: 4000, placeholders: false}
model: {preset: tiny, dropout: 0}
training: {epochs: 4}
retrieval: {engine: lucene, candidates: 10, rerank: fasttext}
threads: 1

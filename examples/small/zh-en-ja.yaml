# Xu et al.'s Zh/En→Ja task on LibreOffice's help (MPL-2.0). docs/results.md has the scores, and says what
# $CRIBMT_DATA holds.
corpora:
  help: {path: "${CRIBMT_DATA}/libreoffice/help.tsv.xz", sample: 12000}
  ui: {test: "${CRIBMT_DATA}/libreoffice/ui.tsv.xz", sample: 1000}
  ntrex: {test: "${CRIBMT_DATA}/ntrex/test.{lang}", sample: 200}
sources: [zh, en]
targets: [ja]
auxiliary: [zh, en]
systems: [multilingual, bilingual, pseudo, pivot, bisource-gated, bisource]

split: {dev: 500, test: 1000}
filters: {max_words: 50}
subwords: {size: 6000, placeholders: false}
model: {preset: tiny, dropout: 0}
training: {epochs: 6}
pivot:
  decoding: {beam: 1}
threads: 1

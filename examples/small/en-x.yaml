# Xu et al.'s En→X task on LibreOffice's interface strings (MPL-2.0). The samples fall in the order of the paper's
# corpora. docs/results.md has the scores, and says what $CRIBMT_DATA holds.
corpora:
  ui:
    path: "${CRIBMT_DATA}/libreoffice/ui.tsv.xz"
    sample: {fr: 10000, cs: 10000, de: 8000, fi: 8000, lv: 6000, et: 5000, ro: 4000, hi: 3000, tr: 2500, gu: 2000}
  help: {test: "${CRIBMT_DATA}/libreoffice/help.tsv.xz", sample: 200}
  ntrex: {test: "${CRIBMT_DATA}/ntrex/test.{lang}", sample: 100}
sources: [en]
targets: [fr, cs, de, fi, lv, et, ro, hi, tr, gu]
auxiliary: [fr, cs, de, fi, lv, et, ro, hi, tr, gu]
systems: [multilingual, bilingual, pseudo, {name: bisource, own_pivot: true}]

split: {dev: 300, test: 600}
filters: {drop_equal: true}
subwords: {size: 6000, placeholders: false}
model: {preset: tiny, dropout: 0}
training: {epochs: 6}
decoding: {beam: 2}
pivot:
  per_segment: 1
  decoding: {beam: 1}
threads: 1

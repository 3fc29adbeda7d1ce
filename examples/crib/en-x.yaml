# crib with each kind of crib, on LibreOffice's interface strings (MPL-2.0). The corpus is not sampled, so the
# memory holds nothing that the baseline was not trained on.
corpora:
  ui: {path: "${CRIBMT_DATA}/libreoffice/ui.tsv.xz"}
sources: [en]
targets: [fr, cs, de, fi, lv, et, ro, hi, tr, gu]
auxiliary: [fr, de]
systems:
  - multilingual
  - match
  - name: crib-all
    like: crib
    fusion: {auxiliary: concatenated}
    human: [fr]
    modes: [single, bi-source, human, example, example-auxiliary, example-human]

split: {dev: 300, test: 600}
subwords: {size: 8000}
model: {preset: tiny, dropout: 0}
training: {epochs: 2}
pivot:
  training: {epochs: 3}
  decoding: {beam: 1}
source_masking: {rates: []}
threads: 1

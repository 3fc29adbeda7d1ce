# crib on LibreOffice's interface strings (MPL-2.0), into a language without spaces.
corpora:
  ui: {path: "${CRIBMT_DATA}/libreoffice/ui.tsv.xz"}
sources: [en]
targets: [ja]
systems: [bilingual, match, crib]

subwords: {size: 4000}
model: {preset: tiny, dropout: 0}
training: {epochs: 6}
threads: 1

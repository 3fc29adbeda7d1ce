# crib on LibreOffice's help (MPL-2.0), in a direction that its design was not tuned on.
corpora:
  help: {path: "${CRIBMT_DATA}/libreoffice/help.tsv.xz"}
sources: [zh]
targets: [en]
systems: [bilingual, match, egnmt, crib]

subwords: {size: 6000}
model: {preset: tiny, dropout: 0}
training: {epochs: 4}
threads: 1

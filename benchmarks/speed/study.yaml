# The models that the benchmark decodes with. crib trains for half as many epochs as the plain model.
corpora:
  help:
    train: "${CRIBMT_DATA}/help-en-de/train.{lang}"
    dev: "${CRIBMT_DATA}/help-en-de/dev.{lang}"
    test: "${CRIBMT_DATA}/help-en-de/test.{lang}"
sources: [en]
targets: [de]
systems: [bilingual, {name: crib, training: {epochs: 3}}]

subwords: {size: 4000}
model: {preset: tiny, dropout: 0}
training: {epochs: 6}
threads: 1

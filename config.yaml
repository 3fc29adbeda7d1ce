# The demo: LibreOffice's help from English into German, with French as the auxiliary language.
# The help is by LibreOffice's contributors and translators, under the MPL-2.0. A rule downloads it.
# docs/config.md lists every key. Your own config inherits nothing from this one.
corpora:
  help:
    download: {name: libreoffice-help, max_words: 20}
sources: [en]
targets: [de]
auxiliary: [fr]
# The first is the baseline. crib's epochs take longest, so it has one fewer.
systems: [bilingual, match, bisource, egnmt, {name: crib, training: {epochs: 5}}]

subwords: {size: 4000}
model: {preset: tiny, dropout: 0}  # so short a run cannot overfit
training: {epochs: 6}
pivot:
  training: {epochs: 3}
  decoding: {beam: 1}
threads: 1  # two tiny models train faster side by side than in turn

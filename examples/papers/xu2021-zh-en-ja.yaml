# Xu et al. 2021, Zh/En→Ja: Table 3 and Figures 3 and 4. docs/methods.md lists what we assume.
#
# ASPEC (Nakazawa et al. 2016) has 0.67M Japanese–Chinese and 3.0M Japanese–English pairs. The pivot learns from
# WMT18 Chinese–English (statmt.org/wmt18), 21.2M pairs, with newstest2017 as its dev set. The paper's news test
# for English is WMT20's; its Chinese news and English query tests are not public.
corpora:
  science-zh: {train: "aspec-jc/train.{lang}", dev: "aspec-jc/dev.{lang}", test: "aspec-jc/test.{lang}"}
  science-en: {train: "aspec-je/train.{lang}", dev: "aspec-je/dev.{lang}", test: "aspec-je/test.{lang}"}
  news-en: {test: "wmt20/newstest2020.{lang}"}
  wmt18: {train: "wmt18/train.{lang}", dev: "wmt18/newstest2017.{lang}", role: pivot}
sources: [zh, en]
targets: [ja]
auxiliary: [zh, en]
systems: [multilingual, bilingual, pseudo, pivot, bisource-gated, bisource]

filters: {deduplicate: true, language: strict, max_ratio: 2, ratio_above: 0}
subwords: {size: 16000, shared: false, algorithm: bpe, placeholders: false}
model: {preset: base, norm: post, dropout: 0.1}
training:
  optimizer: adam
  learning_rate: 0.0005
  schedule: inverse_sqrt
  warmup: 4000
  weight_decay: 0
  clip_norm: null
  label_smoothing: 0.1
  temperature: 5
  batch_tokens: 8000
  accumulate: 6  # 48,000 tokens an update
  epochs: 50
  max_updates: 500000
decoding: {beam: 8, length_penalty: 1}
pivot:
  shards: 16
  decoding: {beam: 8}

# Xu et al. 2021, En→X: Tables 4 to 6 and Figure 5. docs/methods.md lists what we assume.
#
# The text is WMT's (statmt.org, 2013 to 2019): all parallel data but WikiTitles. The test sets are those of the
# paper's Table 2. It names no dev sets, so take another year's. The word-sense suite is MuCoW (Raganato et al. 2019,
# github.com/Helsinki-NLP/MuCoW).
corpora:
  wmt:
    train:
      - "wmt/en-fr/train.{lang}"
      - "wmt/en-cs/train.{lang}"
      - "wmt/en-de/train.{lang}"
      - "wmt/en-fi/train.{lang}"
      - "wmt/en-lv/train.{lang}"
      - "wmt/en-et/train.{lang}"
      - "wmt/en-ro/train.{lang}"
      - "wmt/en-hi/train.{lang}"
      - "wmt/en-tr/train.{lang}"
      - "wmt/en-gu/train.{lang}"
    dev:
      - "wmt/en-fr/dev.{lang}"
      - "wmt/en-cs/dev.{lang}"
      - "wmt/en-de/dev.{lang}"
      - "wmt/en-fi/dev.{lang}"
      - "wmt/en-lv/dev.{lang}"
      - "wmt/en-et/dev.{lang}"
      - "wmt/en-ro/dev.{lang}"
      - "wmt/en-hi/dev.{lang}"
      - "wmt/en-tr/dev.{lang}"
      - "wmt/en-gu/dev.{lang}"
    test:
      - "wmt/en-fr/newstest2013.{lang}"
      - "wmt/en-cs/newstest2016.{lang}"
      - "wmt/en-de/newstest2016.{lang}"
      - "wmt/en-fi/newstest2016.{lang}"
      - "wmt/en-lv/newsdev2017.{lang}"
      - "wmt/en-et/newsdev2018.{lang}"
      - "wmt/en-ro/newsdev2016.{lang}"
      - "wmt/en-hi/newsdev2014.{lang}"
      - "wmt/en-tr/newstest2016.{lang}"
      - "wmt/en-gu/newsdev2019.{lang}"
    sample: {fr: 10000000, cs: 10000000}
  mucow-cs: {test: {en: mucow/en-cs.text.txt, cs: mucow/en-cs.ref.txt}, senses: mucow/en-cs.key.txt}
  mucow-de: {test: {en: mucow/en-de.text.txt, de: mucow/en-de.ref.txt}, senses: mucow/en-de.key.txt}
sources: [en]
targets: [fr, cs, de, fi, lv, et, ro, hi, tr, gu]
auxiliary: [fr, cs, de, fi, lv, et, ro, hi, tr, gu]
systems:
  - multilingual  # also the pivot: one model serves both
  - name: bilingual
    # The paper's baselines for these three have 9.6M parameters. It does not give their shape.
    model_by_target: {tr: &low {preset: small, norm: post}, hi: *low, gu: *low}
  - pseudo
  - pivot
  - {name: bisource, own_pivot: true}

filters: {deduplicate: true, drop_equal: true, language: "off", max_ratio: 1000}
subwords: {size: 64000, shared: true, algorithm: unigram, placeholders: false}
model: {preset: big, norm: post, dropout: 0.1}
training:
  optimizer: adam
  learning_rate: 0.0005
  schedule: inverse_sqrt
  warmup: 4000
  weight_decay: 0
  clip_norm: null
  label_smoothing: 0.1
  temperature: 5
  batch_tokens: 8192
  accumulate: 64  # 524,288 tokens an update
  epochs: 8
  average: 5
decoding: {beam: 5, length_penalty: 1}
pivot:
  shards: 64
  per_segment: 2  # the paper translates each source into all ten languages; remove this line to do so
  decoding: {beam: 5}
source_masking: {rates: [0.05, 0.1], auxiliary_from: [clean, masked]}

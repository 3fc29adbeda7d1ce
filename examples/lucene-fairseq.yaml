# The papers' own tools on LibreOffice's help (MPL-2.0): a pivot trained by fairseq, and Lucene's top 10
# reranked by fastText. Each rule gets its conda environment:
#   snakemake --cores 2 --sdm conda --configfile examples/lucene-fairseq.yaml
corpora:
  help:
    download: {name: libreoffice-help, max_words: 8}
sources: [en]
targets: [de]
auxiliary: [fr]
systems: [bilingual, match, bisource, egnmt]

split: {dev: 500, test: 500}
subwords: {size: 2000}
training: {epochs: 6}
model: {dropout: 0}
pivot:
  engine: fairseq
  training: {epochs: 10}
retrieval: {engine: lucene, candidates: 10, rerank: fasttext}
threads: 1

# fairseq's own commands. Its Python is too old for cribmt, which never runs here.
channels:
  - conda-forge
dependencies:
  - fairseq=0.12.3

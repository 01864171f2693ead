# @package _global_
# The paper's table: feature mode by first guess by prior. The data must have rationales.
grid:
  mode: [0, 1, 3]
  init: [last, lexicon, rationales]
  prior: [none, flat]
also: []

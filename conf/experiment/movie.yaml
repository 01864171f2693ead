# @package _global_
# The paper's movie experiment: nine runs that share fold 9 as their test part.
name: movie
data:
  corpus: movie
protocol:
  kind: authors
features:
  kind: words
  min_count: 4
grid:
  mode: [0, 1, 2, 3]
  size: 30
  init: last
  C_per_document: [0.1, 0.25, 0.6]
  flat_C_per_document: [1, 3, 10]
training:
  rounds: 10
  calibrate: false
also:
  - {mode: 3, init: lexicon}
  - {mode: 3, init: rationales}
  - {mode: 3, init: last, prior: flat}

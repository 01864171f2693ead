# @package _global_
# The authors' protocol on synthetic reviews. It needs no download.
name: sample
data:
  corpus: sample
protocol:
  kind: authors
  folds: 5
features:
  kind: words
grid:
  mode: [0, 1, 2, 3]
  size: 30
  init: last
  C_per_document: [0.1, 0.25, 0.6]
  flat_C_per_document: [1, 3, 10]
training:
  rounds: 10
  calibrate: false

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

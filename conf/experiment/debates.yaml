# @package _global_
# The paper's floor debates, on their own split. A document is one speaker in one debate.
name: debates
data:
  corpus: debates
features:
  kind: bigrams
grid:
  size: 30
  init: last
  C_per_document: [0.1, 0.25, 0.6]
  flat_C_per_document: [1, 3, 10]
training:
  rounds: 10
  calibrate: false

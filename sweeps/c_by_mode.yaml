# @package _global_
# Accuracy against C in each feature mode.
grid:
  mode: [0, 1, 2, 3]
  C_per_document: [0.01, 0.03, 0.1, 0.3, 1, 3]
  flat_C_per_document: [0.1, 0.3, 1, 3, 10, 30]
also: []

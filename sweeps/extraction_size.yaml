# @package _global_
# How much of a document to extract.
grid:
  mode: [0, 3]
  size: [10, 20, 30, 50, 70]
also: []

# @package _global_
# The paper's floor debates, on their own split. A document is one speaker in one debate.
name: debates
data:
  corpus: debates

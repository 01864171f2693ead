# @package _global_
# Your own data: give data.path, or data.train and data.test, or data.folder.
name: custom
data:
  corpus: custom

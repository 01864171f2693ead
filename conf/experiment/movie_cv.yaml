# @package _global_
# Ten-fold cross-validation on the movie reviews, with the defaults for text.
name: movie_cv
data:
  corpus: movie
protocol:
  kind: cross_validation
  validation_folds: 3

defaults:
  - schema
  - _self_

name: ???                 # Set by +experiment=sample, movie, movie_cv, debates or custom.
seed: 0
executor: ray             # ray, or serial to run the trials in this process.

data:
  corpus: custom          # sample, movie, debates or custom.
  # A custom corpus is one of these three:
  path: null              # a table, a folder of classes or a feature file, to cut into folds;
  train: null             # given parts, of which valid may be left out;
  valid: null
  test: null
  folder: null            # the authors' train.N.txt, valid.N.txt, train.N and test.0.txt.
  latent: null            # The first guess for path or train, as a latent file.
  text_column: null       # text, unless named. The columns of a list are joined.
  label_column: null      # label, unless named. With training.multi_label, a list names tick columns.
  group_column: null      # Rows with the same value stay in one fold.
  fold_column: null       # Folds of your own.
  rationale_column: null  # Quoted passages, or sentence indexes from 0.
  classes: null           # Labels, or groups such as ['neg=1,2', 'pos=4,5']. Other rows are left out.
  encoding: null          # Needed only if it is not UTF-8, UTF-16 or Windows-1252.
  language: en
  lexicon: null           # For the lexicon first guess. The default is English.
  rationales: true        # For the movie reviews: load the archive of rationales.

protocol:                 # For data that does not come in parts.
  # cross_validation: each fold is the test part once. If there are values of C or rounds to choose
  #   among, validation_folds of the other folds validate in turn. The model is then fitted on all of them.
  # authors: the last fold is the test part. Each other fold validates a model of the remaining ones.
  kind: cross_validation
  folds: 5
  validation_folds: 1

# Below, null leaves an option to follow from the data, as `svmsle train` does.

features:                 # For text. kind and encoder can be lists, which are compared like the grid's.
  kind: auto              # auto, bigrams or words.
  encoder: null           # true for the language's default sentence encoder, or a hub name or a folder.
  min_count: null         # How often a word or bigram must be seen.

grid:                     # Each axis is a value or a list. Every combination is compared.
  mode: [0, 3]
  size: null              # The percentage of sentences to extract. For feature files, null is 30.
  norm: 2
  window: false
  init: null              # strongest, last, first, random, all, lexicon, rationales or given.
                          # With latent files, null is given.
  prior: none             # none, or flat: a mode 0 model.
  # Several values of C are not compared. Validation documents choose one, and the round.
  C_per_document: null       # For feature files, null is [0.1, 0.25, 0.6].
  flat_C_per_document: null  # For mode 0. For feature files, null is [1, 3, 10].
  C: null                    # Absolute values, in place of both lists above.

also: []                  # More settings, such as {mode: 3, init: lexicon} or {features: words, encoder: true}.
                          # The grid's first values fill in the axes that one leaves out.

# Every other option of the estimator is a key under training, with the same default. --help lists them:
#   rounds                  The most rounds, of which validation documents choose one.
#   epsilon, ordinal, multi_label, self_train, calibrate, tune
training:
  balanced: false         # Make the classes equally important.

ray:
  address: null           # A cluster to join. By default the run starts and stops Ray on this machine.
  workers: null           # The most trials at once. By default, as many as the cores allow.
  threads: 1              # For each trial.
  retries: 3              # For a trial whose worker dies.
  pip: []                 # What a joined cluster must install.

hydra:
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}
  sweep:
    dir: ${hydra.run.dir}
  job_logging:
    disable_existing_loggers: false
    root:
      handlers: [console]
      level: WARNING
    handlers:
      file:
        delay: true
  help:
    app_name: python -m svmsle.run
    header: "Run an experiment: python -m svmsle.run +experiment=sample [key=value ...]"

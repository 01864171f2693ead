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
  text_column: null       # text, unless named.
  label_column: null      # label, unless named.
  group_column: null      # Rows with the same value stay in one fold.
  fold_column: null       # Folds of your own.
  rationale_column: null  # Sentence indexes from 0, separated by spaces.
  classes: null           # Two labels. Documents with any other are left out.
  encoding: null          # Needed only if it is not UTF-8, UTF-16 or Windows-1252.
  language: en
  lexicon: null           # For the lexicon first guess. The default is English.
  rationales: true        # For the movie reviews: load the archive of rationales.

protocol:                 # For data that does not come in parts.
  # cross_validation: each fold is the test part once. Settings are chosen on validation_folds of
  #   the other folds in turn, and the model is then refitted on all of them.
  # authors: the last fold is the test part. Each other fold validates a model of the remaining ones.
  kind: cross_validation
  folds: 5
  validation_folds: 1

features:                 # For text.
  kind: bigrams           # bigrams or words.
  min_count: null         # By default it follows the size of the corpus.

grid:                     # Each axis is a value or a list. Every combination is compared.
  mode: [0, 3]
  size: 30
  norm: 2
  window: false
  init: null              # last, first, random, all, lexicon, rationales or given. By default,
                          # given if the data has latent files, and else last.
  prior: none             # none, or flat: a mode 0 model at C = 3 per document.
  # C is not compared but chosen, with the round, on validation data.
  C_per_document: [0.1, 0.25, 0.6]
  flat_C_per_document: [1, 3, 10]
  C: null                 # Absolute values, in place of both lists above.

also: []                  # More settings, such as {mode: 3, init: lexicon}. The grid's first
                          # values fill in the axes that one leaves out.

training:
  rounds: 10
  epsilon: 0.05
  balanced: false         # Weigh the two classes equally.

ray:
  address: null           # A cluster to join. By default the run starts and stops Ray on this machine.
  workers: null           # The most trials at once. By default, as many as the cores allow.
  threads: 1              # For each trial.
  retries: 3              # For a trial whose worker dies.
  pip: []                 # What a joined cluster must install.

hydra:
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}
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

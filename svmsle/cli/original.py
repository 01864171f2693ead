"""`learn`, `classify` and `infer`: the original's two programs."""

from argparse import Namespace

import numpy as np

from svmsle.cli.arguments import recipe_of
from svmsle.engine.model import Model
from svmsle.engine.settings import Mode
from svmsle.errors import FileError
from svmsle.formats import npz
from svmsle.formats.files import check_writable, status_stream, whole_file, write_bytes
from svmsle.formats.original import latent
from svmsle.formats.original.data import read_corpus, read_training_corpus
from svmsle.formats.original.model_file import model_bytes, read_model


def learn(options: Namespace) -> None:
    # Classifying need not load the solver.
    from svmsle.engine.training.loop import rounds

    recipe = recipe_of(options)
    settings = recipe.settings()
    check_writable(options.model, options.data, options.latent if settings.mode != Mode.FLAT else None)
    prior = None if options.prior is None else _feature_model(options.prior)
    corpus = read_training_corpus(options.data)
    guess = None if settings.mode == Mode.FLAT else latent.read_latent(options.latent, corpus.offsets)
    result = next(rounds(corpus, settings, guess, options.C, recipe.epsilon, prior))
    write_bytes(options.model, model_bytes(result.model))
    if options.verbosity > 0:
        objective, gap, _, passes = result.certificate
        print(
            f"Learnt from {len(corpus)} documents with {corpus.offsets[-1]} sentences.",
            f"Upper bound on duality gap: {gap:.10g}",
            f"Dual objective value: dval={objective - gap:.10g}",
            f"Primal objective value: pval={objective:.10g}",
            f"Number of iterations: {passes}",
            sep="\n",
            file=status_stream(options.model),
        )


def classify(options: Namespace) -> None:
    check_writable(options.output, options.data, options.model)
    model = _feature_model(options.model)
    corpus = read_corpus(options.data, labelled=options.infer)
    scores = model.score(corpus)
    with whole_file(options.output) as file:
        if options.infer:
            file.write(latent.inferred_lines(scores, corpus.labels))
            return
        prediction = scores.predict()
        if options.all_scores:
            file.writelines(latent.score_blocks(scores, prediction))
        else:
            file.write(latent.prediction_lines(scores, prediction))
    if options.verbosity > 0 and (total := np.count_nonzero(corpus.labels)):
        wrong = total - np.count_nonzero(prediction.labels == corpus.labels)
        print(f"Average loss on test set: {wrong / total:.4f}")
        counts = f"{total - wrong} correct, {wrong} incorrect, {total} total"
        print(f"Zero/one-error on test set: {100 * wrong / total:.2f}% ({counts})")


infer = classify


def _feature_model(path: str) -> Model:
    if not npz.is_npz(path):
        return read_model(path)
    from svmsle.model import storage  # The original's own models need none of it.

    classifier = storage.load(path)
    if classifier.featuriser.is_text:
        raise FileError(path, "was trained on text, not on a feature file; use it with svmsle explain")
    return classifier.latent_model(f"{path}: this command")

"""A classifier's file: `.npz`, or for two classes of features the original's format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from svmsle.data.examples import SIGNS
from svmsle.data.labels import Classes
from svmsle.engine.model import Model
from svmsle.engine.settings import BLOCKS, Settings
from svmsle.engine.space import Weights
from svmsle.errors import FileError, InputError
from svmsle.explaining.boilerplate import Boilerplate
from svmsle.explaining.sentences import Explainer
from svmsle.features.featuriser import AsGiven, Featuriser
from svmsle.formats import npz
from svmsle.formats.files import FilePath, write_bytes
from svmsle.formats.kinds import kind_by_name
from svmsle.formats.original.model_file import model_bytes, read_model
from svmsle.model import migrations
from svmsle.model.classifier import Classifier, Origin
from svmsle.model.kinds import Scheme
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Rule

FORMAT, VERSION = "svmsle model", 2
_EXPLAINER_NUMBERS = ("subjectivity", "position", "length", "threshold", "silence")


def save(classifier: Classifier, path: FilePath) -> None:
    write_bytes(path, npz_bytes(classifier))


def native_bytes(classifier: Classifier) -> bytes:
    """The file that the commands write: `.npz` for text, and the original's format for a feature file."""
    return npz_bytes(classifier) if classifier.featuriser.is_text else model_bytes(classifier.models[0])


def npz_bytes(classifier: Classifier) -> bytes:
    if not all(isinstance(name, str | int | float) for name in classifier.classes.names):
        raise InputError("only a model whose classes are strings, numbers or booleans can be saved; pickle it")
    rule, explainer, models = classifier.rule, classifier.explainer, classifier.models
    featuriser, arrays = classifier.featuriser.state()
    record = {
        "classes": asdict(classifier.classes),
        "ordinal": rule.scheme.ordinal,
        "settings": classifier.settings.as_numbers() if models else None,
        "featuriser": featuriser,
        "rule": {
            "offsets": rule.offsets.tolist(),
            "sharpness": rule.sharpness,
            "shares": None if rule.shares is None else rule.shares.tolist(),
            "is_calibrated": rule.is_calibrated,
        },
        "explainer": {name: getattr(explainer, name) for name in _EXPLAINER_NUMBERS},
        "recipe": classifier.recipe.as_json(),
        "origin": classifier.origin._asdict(),
    }
    arrays |= _packed("taught", [explainer.taught])
    arrays |= {f"boilerplate_{name}": keys for name, keys in explainer.boilerplate._asdict().items()}
    for block in BLOCKS if models else ():
        arrays |= _packed(block, [getattr(model, block) for model in models])
    return npz.pack(FORMAT, VERSION, record, arrays)


def load(path: FilePath, trained: bool = True) -> Classifier:
    """Read a model in either format, whatever the file is called. Unless `trained`, a bare vocabulary will do."""
    if not npz.is_npz(path):
        if kind_by_name(path):
            raise FileError(path, "is a table and not a model; the data comes first, and then the model")
        model = read_model(path)
        recipe = Recipe(**model.settings.as_numbers())
        return Classifier(AsGiven(), SIGNS, (model,), Rule.plain(Scheme(2), SIGNS.names), recipe=recipe)
    with npz.unpack(path, FORMAT, VERSION) as (record, arrays):
        classifier = _restored(*migrations.upgraded(record, arrays))
    if trained and not classifier.models:
        raise FileError(path, "holds only a vocabulary, not a trained model")
    return classifier


def _restored(record: dict[str, Any], arrays: npz.Arrays) -> Classifier:
    featuriser: Featuriser = AsGiven()
    if record["featuriser"] is not None:
        from svmsle.features.text import TextFeaturiser  # Feature files need none of the text libraries.

        featuriser = TextFeaturiser.restored(record["featuriser"], arrays)
    names, members = record["classes"]["names"], record["classes"]["members"]
    classes = Classes(tuple(names), None if members is None else tuple(map(tuple, members)))
    scheme, models = Scheme(len(classes), bool(record["ordinal"])), tuple[Model, ...]()
    if record["settings"] is not None:
        settings = Settings.checked(**record["settings"])
        blocks = [_unpacked(block, arrays, scheme.models, featuriser.largest_id) for block in BLOCKS]
        models = tuple(Model(settings, *weights) for weights in zip(*blocks, strict=True))
    explainer = _restored_explainer(record["explainer"], arrays, featuriser.largest_id)
    origin = Origin(**record["origin"])
    return Classifier(
        featuriser,
        classes,
        models,
        _restored_rule(record["rule"], Rule.plain(scheme, classes.names)),
        explainer,
        Recipe.from_json(record["recipe"]),
        origin._replace(text_columns=tuple(origin.text_columns)),
    )


def _restored_explainer(record: dict[str, Any], arrays: npz.Arrays, largest_id: int) -> Explainer:
    return Explainer(
        subjectivity=float(record["subjectivity"]),
        position=float(record["position"]),
        length=float(record["length"]),
        taught=_unpacked("taught", arrays, 1, largest_id)[0],
        threshold=None if record["threshold"] is None else float(record["threshold"]),
        silence=float(record["silence"]),
        boilerplate=Boilerplate(
            *(arrays[f"boilerplate_{name}"].astype(np.int64).ravel() for name in Boilerplate._fields)
        ),
    )


def _restored_rule(record: dict[str, Any], plain: Rule) -> Rule:
    offsets, sharpness = np.array(record["offsets"], np.float64), float(record["sharpness"])
    shares = None if record["shares"] is None else np.array(record["shares"], np.float64)
    fits = offsets.shape == plain.offsets.shape and np.isfinite(offsets).all() and sharpness > 0
    if not (fits and len(offsets) >= 2 and (shares is None or (shares.shape == offsets.shape and shares.min() > 0))):
        raise InputError("the thresholds do not fit the classes")
    return Rule(plain.scheme, plain.precedence, offsets, sharpness, shares, bool(record["is_calibrated"]))


def _packed(name: str, blocks: list[Weights]) -> npz.Arrays:
    """The models of one classifier weigh the same features."""
    ids = blocks[0].ids
    return {f"{name}_ids": ids.astype(np.uint32), f"{name}_weights": np.array([own.at(ids) for own in blocks])}


def _unpacked(name: str, arrays: npz.Arrays, count: int, largest_id: int) -> list[Weights]:
    ids, values = arrays[f"{name}_ids"].astype(np.int64), np.ascontiguousarray(arrays[f"{name}_weights"], np.float64)
    if (
        ids.ndim != 1
        or values.shape != (count, len(ids))
        or np.any(np.diff(ids, prepend=-1, append=largest_id + 1) <= 0)
    ):
        raise InputError("the feature ids do not fit the weights")
    if not np.isfinite(values).all():
        raise InputError("a weight is not a finite number")
    return [Weights(ids, own) for own in values]

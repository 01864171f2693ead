"""A classifier's file: `.npz`, or for two classes of features the original's format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from svmsle.data.classes import Classes
from svmsle.data.examples import SIGNS
from svmsle.engine.model import Model
from svmsle.engine.settings import BLOCKS, Settings
from svmsle.engine.space import Weights
from svmsle.errors import FileError, InputError
from svmsle.features.featuriser import AsGiven, Featuriser
from svmsle.formats import npz
from svmsle.formats.files import FilePath, write_bytes
from svmsle.formats.kinds import kind_by_name
from svmsle.formats.original.model_file import model_bytes, read_model
from svmsle.model import migrations
from svmsle.model.calibration import Calibration
from svmsle.model.classifier import Classifier, Origin
from svmsle.model.kinds import Kind, kind_of
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Rule
from svmsle.model.seen_texts import SeenTexts
from svmsle.model.sentence_rule import SentenceRule
from svmsle.runtime.arrays import Vector

FORMAT = "svmsle model"
VERSION = 3
_SENTENCE_RULE_NUMBERS = ("subjectivity", "position", "length", "threshold", "silence")


def save(classifier: Classifier, path: FilePath) -> None:
    write_bytes(path, npz_bytes(classifier))


def native_bytes(classifier: Classifier) -> bytes:
    """The file that the commands write: `.npz` for text, and the original's format for a feature file."""
    return npz_bytes(classifier) if classifier.featuriser.is_text else model_bytes(classifier.models[0])


def npz_bytes(classifier: Classifier) -> bytes:
    if not all(isinstance(name, str | int | float) for name in classifier.classes.names):
        raise InputError("only a model whose classes are strings, numbers or booleans can be saved; pickle it")
    rule = classifier.rule
    featuriser, arrays = classifier.featuriser.state()
    record = {
        "classes": asdict(classifier.classes),
        "ordinal": classifier.kind.is_rating,
        "settings": classifier.settings.as_numbers() if classifier.models else None,
        "featuriser": featuriser,
        "rule": {
            "offsets": rule.offsets.tolist(),
            "sharpness": rule.calibration.sharpness,
            "intercepts": rule.calibration.intercepts.tolist(),
            "shares": None if rule.shares is None else rule.shares.tolist(),
            "is_calibrated": rule.is_calibrated,
        },
        "sentence_rule": {name: getattr(classifier.sentence_rule, name) for name in _SENTENCE_RULE_NUMBERS},
        "recipe": classifier.recipe.as_json(),
        "origin": classifier.origin._asdict(),
    }
    arrays |= _packed("taught", [classifier.sentence_rule.taught])
    arrays["boilerplate_sentences"] = classifier.sentence_rule.boilerplate
    arrays["boilerplate_forms"] = classifier.sentence_rule.stored_forms
    arrays["seen"] = classifier.seen.keys
    for block in BLOCKS if classifier.models else ():
        arrays |= _packed(block, [getattr(model, block) for model in classifier.models])
    return npz.pack(FORMAT, VERSION, record, arrays)


def load(path: FilePath, trained: bool = True) -> Classifier:
    """Read a model in either format, whatever the file is called. Unless `trained`, a bare vocabulary will do."""
    if not npz.is_npz(path):
        if kind_by_name(path):
            raise FileError(path, "is a table and not a model; the data comes first, and then the model")
        model = read_model(path)
        recipe = Recipe(**model.settings.as_numbers())
        return Classifier(AsGiven(), (model,), Rule.plain(kind_of(SIGNS)), recipe=recipe)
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
    members = record["classes"]["members"]
    classes = Classes(tuple(record["classes"]["names"]), None if members is None else tuple(map(tuple, members)))
    kind = kind_of(classes, bool(record["ordinal"]))
    models: tuple[Model, ...] = ()
    if record["settings"] is not None:
        settings = Settings.checked(**record["settings"])
        blocks = [_unpacked(block, arrays, kind.model_count, featuriser.largest_id) for block in BLOCKS]
        models = tuple(Model(settings, *weights) for weights in zip(*blocks, strict=True))
    origin = Origin(**record["origin"])
    return Classifier(
        featuriser=featuriser,
        models=models,
        rule=_restored_rule(record["rule"], kind),
        sentence_rule=_restored_sentence_rule(record["sentence_rule"], arrays, featuriser.largest_id),
        recipe=Recipe.from_json(record["recipe"]),
        origin=origin._replace(text_columns=tuple(origin.text_columns)),
        seen=SeenTexts(np.sort(arrays["seen"].astype(np.uint32), axis=None)),
    )


def _restored_sentence_rule(record: dict[str, Any], arrays: npz.Arrays, largest_id: int) -> SentenceRule:
    return SentenceRule(
        subjectivity=float(record["subjectivity"]),
        position=float(record["position"]),
        length=float(record["length"]),
        taught=_unpacked("taught", arrays, 1, largest_id)[0],
        threshold=None if record["threshold"] is None else float(record["threshold"]),
        silence=float(record["silence"]),
        boilerplate=arrays["boilerplate_sentences"].astype(np.int64).ravel(),
        stored_forms=arrays["boilerplate_forms"].astype(np.int64).ravel(),
    )


def _restored_rule(record: dict[str, Any], kind: Kind) -> Rule:
    def for_each_class(name: str) -> Vector:
        values = np.array(record[name], np.float64)
        if values.shape != (len(kind.classes),) or len(values) < 2 or not np.isfinite(values).all():
            raise InputError("the thresholds do not fit the classes")
        return values

    calibration = Calibration(float(record["sharpness"]), for_each_class("intercepts"))
    shares = None if record["shares"] is None else for_each_class("shares")
    if calibration.sharpness <= 0 or (shares is not None and shares.min() <= 0):
        raise InputError("the sharpness and the classes' shares must be above 0")
    rule = Rule(kind, for_each_class("offsets"), calibration, shares, bool(record["is_calibrated"]))
    rule.precedence  # noqa: B018  # Names that cannot be sorted are damage too.
    return rule


def _packed(name: str, blocks: list[Weights]) -> npz.Arrays:
    """The models of one classifier weigh the same features."""
    ids = blocks[0].ids
    return {f"{name}_ids": ids.astype(np.uint32), f"{name}_weights": np.array([block.at(ids) for block in blocks])}


def _unpacked(name: str, arrays: npz.Arrays, count: int, largest_id: int) -> list[Weights]:
    ids = arrays[f"{name}_ids"].astype(np.int64)
    values = np.ascontiguousarray(arrays[f"{name}_weights"], np.float64)
    if (
        ids.ndim != 1
        or values.shape != (count, len(ids))
        or np.any(np.diff(ids, prepend=-1, append=largest_id + 1) <= 0)
    ):
        raise InputError("the feature ids do not fit the weights")
    if not np.isfinite(values).all():
        raise InputError("a weight is not a finite number")
    return [Weights(ids, row) for row in values]

"""A classifier's file: `.npz`, or for two classes of features the original's format."""

from typing import Any

import numpy as np

from svmsle.data.classes import Classes
from svmsle.data.codes import Codes
from svmsle.data.examples import SIGNS
from svmsle.data.steps import Steps
from svmsle.engine.model import Model
from svmsle.engine.settings import BLOCKS, Settings
from svmsle.engine.space import Weights
from svmsle.errors import FileError, InputError
from svmsle.features.featuriser import AsGiven, Featuriser
from svmsle.formats import npz
from svmsle.formats.detection import format_by_name
from svmsle.formats.files import FilePath, write_bytes
from svmsle.formats.original.model_file import model_bytes, read_model
from svmsle.model import migrations
from svmsle.model.calibration import Calibration
from svmsle.model.classifier import Classifier, Origin
from svmsle.model.kinds import Kind, kind_of
from svmsle.model.precision_curve import PrecisionCurve
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Rule
from svmsle.model.scorers import LatentModels, PooledModels, Scorer, in_steps
from svmsle.model.seen_texts import SeenTexts
from svmsle.model.sentence_rule import SentenceRule
from svmsle.runtime.arrays import Ids, Vector

FORMAT = "svmsle model"
VERSION = 3
_SENTENCE_RULE_NUMBERS = ("subjectivity", "position", "length", "silence", "chance", "context")
_SENTENCE_RULE_SIDES = ("centres", "spreads", "thresholds", "rival_thresholds")


def save(classifier: Classifier, path: FilePath) -> None:
    write_bytes(path, npz_bytes(classifier))


def native_bytes(classifier: Classifier) -> bytes:
    """The file that the commands write: `.npz` for text, and the original's format for a feature file."""
    return (
        npz_bytes(classifier)
        if classifier.featuriser.is_text
        else model_bytes(classifier.latent_model("the original's format"))
    )


def npz_bytes(classifier: Classifier) -> bytes:
    if not all(isinstance(name, str | int | float) for name in classifier.classes.names):
        raise InputError("only a model whose classes are strings, numbers or booleans can be saved; pickle it")
    rule = classifier.rule
    classes = classifier.classes
    scorer = classifier.scorer
    featuriser, arrays = classifier.featuriser.state()
    record: dict[str, Any] = {
        "classes": {"names": classes.names, "members": classes.members, "are_codes": classes.are_codes},
        "cuts": classes.cuts if isinstance(classes, Steps) else None,
        "ordinal": classifier.kind.is_rating,
        "settings": classifier.settings.as_numbers() if classifier.is_trained else None,
        "pooled": None,
        "featuriser": featuriser,
        "rule": {
            "offsets": rule.offsets.tolist(),
            "sharpness": np.broadcast_to(rule.calibration.sharpness, len(classes)).tolist(),
            "intercepts": rule.calibration.intercepts.tolist(),
            "shares": None if rule.shares is None else rule.shares.tolist(),
            "is_calibrated": rule.is_calibrated,
            "precision_curve": rule.precision_curve and [column.tolist() for column in rule.precision_curve],
        },
        "sentence_rule": {
            name: getattr(classifier.sentence_rule, name)
            for name in (*_SENTENCE_RULE_NUMBERS, *_SENTENCE_RULE_SIDES, "absent_side")
        },
        "recipe": classifier.recipe.as_json(),
        "origin": classifier.origin._asdict(),
    }
    arrays |= _packed("taught", [classifier.sentence_rule.taught])
    arrays["boilerplate_sentences"] = classifier.sentence_rule.boilerplate
    arrays["boilerplate_forms"] = classifier.sentence_rule.stored_forms
    arrays["seen"] = classifier.seen.keys
    if isinstance(scorer, PooledModels):
        counts, steps = in_steps(scorer.weights)
        arrays |= {"ids": scorer.ids.astype(np.uint32), "weights": counts, "steps": steps, "biases": scorer.biases}
        record["pooled"] = {"document_share": scorer.document_share, "sign": scorer.sign}
    elif isinstance(scorer, LatentModels) and scorer.models:
        for block in BLOCKS:
            arrays |= _packed(block, [getattr(model, block) for model in scorer.models])
    return npz.pack(FORMAT, VERSION, record, arrays)


def load(path: FilePath, trained: bool = True) -> Classifier:
    """Read a model in either format, whatever the file is called. Unless `trained`, a bare vocabulary will do."""
    if not npz.is_npz(path):
        if format_by_name(path):
            raise FileError(path, "is a table and not a model; the data comes first, and then the model")
        model = read_model(path)
        recipe = Recipe(**model.settings.as_numbers())
        return Classifier(AsGiven(), LatentModels((model,)), Rule.plain(kind_of(SIGNS)), recipe=recipe)
    with npz.unpack(path, FORMAT, VERSION) as (record, arrays):
        classifier = _restored(*migrations.upgraded(record, arrays))
    if trained and not classifier.is_trained:
        raise FileError(path, "holds only a vocabulary, not a trained model")
    return classifier


def _restored(record: dict[str, Any], arrays: npz.Arrays) -> Classifier:
    featuriser: Featuriser = AsGiven()
    if record["featuriser"] is not None:
        from svmsle.features.text import TextFeaturiser  # Feature files need none of the text libraries.

        featuriser = TextFeaturiser.restored(record["featuriser"], arrays)
    members = record["classes"]["members"]
    classes = (Codes if record["classes"]["are_codes"] else Classes)(
        tuple(record["classes"]["names"]), None if members is None else tuple(map(tuple, members))
    )
    if record["cuts"] is not None:
        classes = Steps(classes.names, cuts=tuple(_numbers(record["cuts"], len(classes) - 1).tolist()))
    kind = kind_of(classes, bool(record["ordinal"]))
    origin = Origin(**record["origin"])
    return Classifier(
        featuriser=featuriser,
        scorer=_restored_scorer(record, arrays, kind.model_count, featuriser.largest_id),
        rule=_restored_rule(record["rule"], kind),
        sentence_rule=_restored_sentence_rule(
            record["sentence_rule"], arrays, featuriser.largest_id, len(kind.side_names)
        ),
        recipe=Recipe.from_json(record["recipe"]),
        origin=origin._replace(
            text_columns=tuple(origin.text_columns), more_label_columns=tuple(origin.more_label_columns)
        ),
        seen=SeenTexts(np.sort(arrays["seen"].astype(np.uint32), axis=None)),
    )


def _restored_scorer(record: dict[str, Any], arrays: npz.Arrays, count: int, largest_id: int) -> Scorer:
    if record["settings"] is None:
        return LatentModels(())
    settings = Settings.checked(**record["settings"])
    if record["pooled"] is None:
        blocks = [_unpacked(block, arrays, count, largest_id) for block in BLOCKS]
        return LatentModels(tuple(Model(settings, *weights) for weights in zip(*blocks, strict=True)))
    steps = arrays["steps"].astype(np.float32)
    weights = np.multiply(arrays["weights"].astype(np.int8, copy=False), steps[:, None], order="C")
    ids = _checked_ids(arrays["ids"], weights.T, count, largest_id)
    biases = _numbers(arrays["biases"], count).astype(np.float32)
    share, sign = _numbers([record["pooled"]["document_share"], record["pooled"]["sign"]], 2).tolist()
    return PooledModels(settings, ids, weights, biases, share, sign)


def _restored_sentence_rule(record: dict[str, Any], arrays: npz.Arrays, largest_id: int, sides: int) -> SentenceRule:
    numbers: dict[str, Any] = {name: float(record[name]) for name in _SENTENCE_RULE_NUMBERS}
    numbers |= {name: _numbers(record[name], sides) for name in _SENTENCE_RULE_SIDES if record[name] is not None}
    return SentenceRule(
        **numbers,
        absent_side=None if record["absent_side"] is None else range(sides)[record["absent_side"]],
        taught=_unpacked("taught", arrays, 1, largest_id)[0],
        boilerplate=arrays["boilerplate_sentences"].astype(np.int64).ravel(),
        stored_forms=arrays["boilerplate_forms"].astype(np.int64).ravel(),
    )


def _restored_rule(record: dict[str, Any], kind: Kind) -> Rule:
    count = len(kind.classes)
    calibration = Calibration(_numbers(record["sharpness"], count), _numbers(record["intercepts"], count))
    shares = None if record["shares"] is None else _numbers(record["shares"], count)
    if not kind.model_count or np.min(calibration.sharpness) <= 0 or (shares is not None and shares.min() <= 0):
        raise InputError("the sharpness and the classes' shares must be above 0")
    curve = None
    if record["precision_curve"] is not None:
        levels, precisions = record["precision_curve"]
        curve = PrecisionCurve(_numbers(levels, len(levels)), _numbers(precisions, max(len(levels), 1)))
    rule = Rule(kind, _numbers(record["offsets"], count), calibration, shares, bool(record["is_calibrated"]), curve)
    rule.precedence  # noqa: B018  # Names that cannot be sorted are damage too.
    return rule


def _numbers(given: Any, count: int) -> Vector:
    values = np.array(given, np.float64)
    if values.shape != (count,) or not np.isfinite(values).all():
        raise InputError("the thresholds do not fit the classes")
    return values


def _packed(name: str, blocks: list[Weights]) -> npz.Arrays:
    """The models of one classifier weigh the same features."""
    ids = blocks[0].ids
    return {f"{name}_ids": ids.astype(np.uint32), f"{name}_weights": np.array([block.at(ids) for block in blocks])}


def _unpacked(name: str, arrays: npz.Arrays, count: int, largest_id: int) -> list[Weights]:
    values = np.ascontiguousarray(arrays[f"{name}_weights"], np.float64)
    ids = _checked_ids(arrays[f"{name}_ids"], values, count, largest_id)
    return [Weights(ids, row) for row in values]


def _checked_ids(stored: np.ndarray, values: np.ndarray, count: int, largest_id: int) -> Ids:
    """`values` have a row for each model."""
    ids = stored.astype(np.int64)
    fits = ids.ndim == 1 and values.shape == (count, len(ids))
    if not fits or np.any(np.diff(ids, prepend=-1, append=largest_id + 1) <= 0):
        raise InputError("the feature ids do not fit the weights")
    if not np.isfinite(values).all():
        raise InputError("a weight is not a finite number")
    return ids

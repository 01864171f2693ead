"""Bring the content of an older model file up to the present version.

A step writes its numbers out, because it describes an old version and must not follow today's defaults.
"""

from typing import Any

import numpy as np

from svmsle.engine.model import Model
from svmsle.engine.settings import BLOCKS, Settings
from svmsle.engine.space import Weights
from svmsle.formats.npz import Arrays
from svmsle.formats.original.model_file import as_the_original_scores

Record = dict[str, Any]


def upgraded(record: Record, arrays: Arrays) -> tuple[Record, Arrays]:
    for step in (_from_version_1, _from_version_2)[record["version"] - 1 :]:
        record, arrays = step(record, arrays)
    return record, arrays


def _from_version_2(old: Record, arrays: Arrays) -> tuple[Record, Arrays]:
    """Its thresholds shift its probabilities too. It has no shapes, and no record of its documents."""
    record = dict(old)
    rule = old["rule"]
    record["rule"] = {**rule, "intercepts": (rule["sharpness"] * np.array(rule["offsets"], np.float64)).tolist()}
    record["rule"]["sharpness"] = [rule["sharpness"]] * len(rule["offsets"])
    record["classes"] = {**old["classes"], "are_codes": False}
    record["pooled"] = record["cuts"] = record["rule"]["precision_curve"] = None
    sides = 2 if old["ordinal"] else len(rule["offsets"])
    thresholds = None if old["explainer"]["threshold"] is None else [old["explainer"]["threshold"]] * sides
    record["sentence_rule"] = old["explainer"] | {"thresholds": thresholds, "rival_thresholds": None}
    record["sentence_rule"] |= {"centres": None, "spreads": None, "chance": 0.0, "context": 0.0, "absent_side": None}
    if old["featuriser"] is not None:
        old["featuriser"]["style"].pop("idf_floor", None)
        old["featuriser"]["has_shapes"] = False
    return record, arrays | {"seen": np.zeros(0, np.uint32)}


def _from_version_1(old: Record, arrays: Arrays) -> tuple[Record, Arrays]:
    """It has one model for two classes, plain words or weighted bigrams, and a threshold of 0."""
    parameters = old["parameters"] or {}
    is_text = old["words"] is not None
    blocks = [Weights(arrays[f"{name}_ids"].astype(np.int64), arrays[f"{name}_weights"]) for name in BLOCKS]
    if any(block.ids.ndim != 1 or block.ids.shape != block.values.shape for block in blocks):
        raise ValueError("the feature ids do not fit the weights")
    settings = old["settings"]
    is_trained = not is_text or any(len(block.ids) for block in blocks)
    if not is_text:  # Version 1 scored every model as the original does.
        model = as_the_original_scores(Model(Settings.checked(**settings), *blocks))
        blocks = list(model.weights)
        settings = model.settings.as_numbers()
    new: Arrays = {"taught_ids": np.zeros(0, np.uint32), "taught_weights": np.zeros((1, 0))}
    new["boilerplate_sentences"] = new["boilerplate_forms"] = np.zeros(0, np.int64)
    for name, weights in zip(BLOCKS, blocks, strict=True):
        new |= {f"{name}_ids": weights.ids, f"{name}_weights": weights.values[None]}

    recipe = parameters.get("estimator") or {
        key: parameters[key] for key in ("C", "epsilon", "rounds") if key in parameters
    }
    recipe = {**recipe, **old["settings"], "calibrate": False, "language": old["language"]}
    if recipe.get("init") != "lexicon":
        recipe["lexicon"] = None
    if recipe.get("random_state") is None:
        recipe["random_state"] = 0
    featuriser = None
    style = "given"
    if is_text:
        scales = arrays["scales"]
        style = "words" if np.all(scales == 1) and not len(arrays["bigrams"]) else "bigrams"
        shape = {"bigrams": True, "ratio_power": 0.5} if style == "bigrams" else {}
        featuriser = {"language": old["language"], "encoder": None, "style": shape, "words": old["words"]}
        new |= {"bigrams": arrays["bigrams"], "scales": scales, "counted": np.ones(scales.shape, np.bool_)}
        new |= {"grams": np.zeros(0, np.int64), "gram_scales": np.zeros(0, np.float32)}
        recipe["features"] = style
    else:
        recipe |= {"features": "auto", "min_count": None, "language": "en"}

    columns = parameters.get("columns", {})
    origin = {"style": style, "C": parameters.get("C"), "rounds": parameters.get("rounds", 1)}
    origin |= {"text_columns": [columns["text"]] if "text" in columns else [], "label_column": columns.get("label")}
    record = {
        "classes": {"names": old["classes"], "members": None},
        "ordinal": False,
        "settings": settings if is_trained else None,
        "featuriser": featuriser,
        "rule": {"offsets": [0.0, 0.0], "sharpness": 3.0, "shares": None, "is_calibrated": False},
        "explainer": {"subjectivity": 1.0, "position": 0.0, "length": 0.0, "threshold": None, "silence": 0.0},
        "recipe": recipe,
        "origin": {**origin, "source": parameters.get("source")},
    }
    return record, new

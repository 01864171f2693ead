"""The settings that a config compares, and the recipes that try them."""

import warnings
from dataclasses import dataclass, replace
from itertools import product
from typing import Any
from urllib.parse import quote

from svmsle.engine.settings import Mode
from svmsle.errors import DataWarning, InputError
from svmsle.experiments.config import AXES, KEYS, Config
from svmsle.model.recipe import DEFAULT_SIZE, MOST_ROUNDS, OPTIONS, Recipe

FEATURISER_AXES = ("features", "encoder")
MODEL_AXES = tuple(axis for axis in AXES if axis not in FEATURISER_AXES)
# Nothing is known of the scale of a feature file's values, so C is always chosen for it.
_C_FOR_FEATURE_FILES = {"C_per_document": [0.1, 0.25, 0.6], "flat_C_per_document": [1, 3, 10]}

Point = dict[str, Any]


@dataclass(frozen=True, eq=False)
class GridPoint:
    """One row of the comparison, with a recipe for each value of C. An axis is None if it is moot or left to `fit`."""

    name: str
    folder: str
    axes: Point
    recipes: list[Recipe]

    @property
    def is_flat(self) -> bool:
        return self.axes["mode"] == Mode.FLAT

    @property
    def has_choice(self) -> bool:
        """Whether the config gives several values of C, or of the round, to choose among."""
        return len(self.recipes) > 1 or (self.recipes[0].rounds or 1) > 1


def base_recipe(config: Config) -> Recipe:
    """The options that all settings share."""
    shared = [name for name in KEYS if name not in (*AXES, "C", "C_per_document", "lexicon")]
    options = {name: config.at(KEYS[name]) for name in shared}
    return Recipe(**options, class_weight="balanced" if config.at("training.balanced") else None)


def compared(config: Config, is_text: bool = True, has_latent: bool = False) -> list[GridPoint]:
    points: list[Point] = []
    for given in _points(config):
        point = _settled(given, is_text, has_latent)
        if point not in points:
            points.append(point)
    if config.data.lexicon and not any(point["init"] == "lexicon" for point in points):
        warnings.warn("data.lexicon is not used, since no setting's init is lexicon", DataWarning, stacklevel=2)
    varied = [axis for axis in AXES if _varies(axis, points)]
    return [
        GridPoint(_name(point, varied), _folder(point, varied), point, _recipes(config, point, is_text))
        for point in points
    ]


def _values(key: str, given: Any) -> list[Any]:
    values = given if isinstance(given, list) else [given]
    if not values or any(isinstance(value, list | dict) for value in values):
        raise InputError(f"{key} must be a value or a list of values, not {given}")
    return list(dict.fromkeys(values))


def _points(config: Config) -> list[Point]:
    axes = [_values(key, config.at(key)) for key in AXES.values()]
    points = [dict(zip(AXES, values, strict=True)) for values in product(*axes)]
    for extra in config.also:
        if unknown := extra.keys() - AXES.keys():
            raise InputError(f"an entry of 'also' has the key {unknown.pop()!r}, which is not one of {', '.join(AXES)}")
        points.append({**points[0], "mode": OPTIONS["mode"].default, **extra})
    return points


def _settled(given: Point, is_text: bool, has_latent: bool) -> Point:
    """Check a point, and give it the one form that equal settings share."""
    if given["prior"] not in (None, "none", "flat"):
        raise InputError(f"grid.prior must be none or flat, not {given['prior']!r}")
    for axis, value in given.items():
        OPTIONS[axis].check(value)
    point = given | {"prior": given["prior"] or "none", "encoder": given["encoder"] or None}
    if has_latent:
        point["init"] = point["init"] or "given"
    if not is_text:
        point |= {"init": point["init"] or "last", "size": point["size"] or DEFAULT_SIZE}
    if point["mode"] == Mode.FLAT:
        point |= {axis: None for axis in MODEL_AXES if axis != "mode"}
    return point


def _recipes(config: Config, point: Point, is_text: bool) -> list[Recipe]:
    options = {axis: value for axis, value in point.items() if value is not None}
    options["prior"] = "flat" if point["prior"] == "flat" else None
    if point["init"] == "lexicon":
        options["lexicon"] = config.data.lexicon
    recipe = replace(base_recipe(config), **options)
    if recipe.tune and not point["encoder"]:  # Its results would be listed as those of no encoder.
        raise InputError("training.tune needs an encoder in every setting: give features.encoder=true")
    key = "C_per_document"
    if point["mode"] == Mode.FLAT:
        recipe = replace(recipe, rounds=None)
        key = "flat_C_per_document"
    ratios = config.at(f"grid.{key}")
    if not is_text:
        recipe.refuse_text_options()
        recipe = replace(recipe, calibrate=False)  # The original's format has no place for a threshold.
        ratios = _C_FOR_FEATURE_FILES[key] if ratios is None else ratios
        if point["mode"] != Mode.FLAT:
            recipe = replace(recipe, rounds=recipe.rounds or MOST_ROUNDS)
    if config.at("grid.C") is not None:
        return [replace(recipe, C=value) for value in _values("grid.C", config.at("grid.C"))]
    return [replace(recipe, C_per_document=value) for value in _values(f"grid.{key}", ratios)]


def _varies(axis: str, points: list[Point]) -> bool:
    having = [point for point in points if axis in FEATURISER_AXES or point["mode"] != Mode.FLAT]
    return len({point[axis] for point in having}) > 1


def _name(point: Point, varied: list[str]) -> str:
    """The mode, and whatever else tells this setting from the others."""
    shown = [axis for axis in AXES if (axis == "mode" or axis in varied) and point[axis] is not None]
    return ", ".join(f"{axis} {point[axis]}" for axis in shown)


def _folder(point: Point, varied: list[str]) -> str:
    shown = [axis for axis in AXES if (axis in MODEL_AXES or axis in varied) and point[axis] is not None]
    return "_".join(f"{axis}-{_as_file_name(point[axis])}" for axis in shown)


def _as_file_name(value: Any) -> str:
    return quote(value, safe="") if isinstance(value, str) else str(value).lower()

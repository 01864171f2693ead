"""The settings that a config compares, and the recipes that try them."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from svmsle.engine.settings import Mode, Settings
from svmsle.errors import InputError
from svmsle.experiments.config import Config
from svmsle.learning.examples import INITS
from svmsle.learning.fitting import Recipe


class Setting(NamedTuple):
    """One row of the comparison. Mode 0 has none of the other axes."""

    mode: int
    init: str | None = None
    prior: str | None = None
    size: int | None = None
    norm: int | None = None
    window: bool | None = None

    def name(self, among: list["Setting"]) -> str:
        """The mode, and whatever else tells this setting from the others."""
        latent = [other for other in among if other.mode != Mode.FLAT]
        axes = [axis for axis in self._fields[1:] if len({getattr(other, axis) for other in latent}) > 1]
        return ", ".join(f"{axis} {value}" for axis in ("mode", *axes) if (value := getattr(self, axis)) is not None)

    @property
    def slug(self) -> str:
        return "_".join(f"{axis}-{value}".lower() for axis, value in self._asdict().items() if value is not None)


def _values(name: str, axis: Any) -> list[Any]:
    values = axis if isinstance(axis, list) else [axis]
    if not values or any(isinstance(value, list | dict) for value in values):
        raise InputError(f"grid.{name} must be a value or a list of values, not {axis}")
    return values


def compared(config: Config, default_init: str) -> dict[Setting, list[Recipe]]:
    """Each setting, with a recipe for each of its values of C."""
    axes = {name: _values(name, getattr(config.grid, name)) for name in Setting._fields}
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    for extra in config.also:
        if unknown := extra.keys() - axes.keys():
            raise InputError(f"an entry of 'also' has the key {unknown.pop()!r}, which is not one of {', '.join(axes)}")
        points.append({**points[0], "mode": int(Mode.SMOOTHED), **extra})
    return dict(_planned(config, **(point | {"init": point["init"] or default_init})) for point in points)


def _planned(config: Config, init: str, prior: str | None, **numbers: Any) -> tuple[Setting, list[Recipe]]:
    if init not in INITS:
        raise InputError(f"grid.init must be one of {', '.join(INITS)}, not {init!r}")
    if prior not in (None, "none", "flat"):
        raise InputError(f"grid.prior must be none or flat, not {prior!r}")
    settings = Settings.checked(**numbers)
    recipe = Recipe(
        Settings(Mode.FLAT),
        epsilon=config.training.epsilon,
        rounds=config.training.rounds,
        class_weight="balanced" if config.training.balanced else None,
        features=config.features.kind,
        min_count=config.features.min_count,
        language=config.data.language,
        seed=config.seed,
    )
    setting, ratios = Setting(int(Mode.FLAT)), "flat_C_per_document"
    if settings.mode != Mode.FLAT:
        recipe = replace(recipe, settings=settings, init=init, prior="flat" if prior == "flat" else None)
        setting, ratios = Setting(init=init, prior=prior or "none", **settings.as_numbers()), "C_per_document"
    if config.grid.C is not None:
        return setting, [replace(recipe, C=value) for value in dict.fromkeys(_values("C", config.grid.C))]
    values = _values(ratios, getattr(config.grid, ratios))
    return setting, [replace(recipe, C_per_document=value) for value in dict.fromkeys(values)]

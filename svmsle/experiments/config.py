"""The schema of `conf/`. Hydra checks every config against it, so a misspelt key is an error.

The options of training come from `model.recipe`, which also checks their values.
"""

from dataclasses import dataclass, field, make_dataclass
from operator import attrgetter
from typing import Any

from omegaconf import MISSING

from svmsle.model.recipe import OPTIONS
from svmsle.runtime.ray_connection import RayOptions

# The options that an experiment compares, and their keys. Each takes a value or a list.
AXES = {
    **{name: f"grid.{name}" for name in ("mode", "init", "prior", "size", "norm", "window")},
    "features": "features.kind",
    "encoder": "features.encoder",
}
# Any option that is not named here is a key under `training`.
KEYS = {
    **AXES,
    "C": "grid.C",
    "C_per_document": "grid.C_per_document",
    "min_count": "features.min_count",
    "language": "data.language",
    "lexicon": "data.lexicon",
    "random_state": "seed",
}
KEYS |= {name: f"training.{name}" for name in OPTIONS if name not in KEYS and name != "class_weight"}
# Messages about files advise the commands' flags.
_KEYS_OF_FLAGS = {
    "--text-column 1": "data.text_column=1",
    "--text-column": "data.text_column",
    "--label-column": "data.label_column",
    "--classes": "data.classes",
    "--encoding": "data.encoding",
    "--multi-label": f"{KEYS['multi_label']}=true",
    "--ordinal": f"{KEYS['ordinal']}=true",
}


def with_keys(message: str) -> str:
    """The message with each flag replaced by the key that does the same in an experiment."""
    for flag, key in _KEYS_OF_FLAGS.items():
        message = message.replace(flag, key)
    return message


def _section(name: str, *others: tuple[str, Any, Any]) -> Any:
    """A dataclass of the options whose keys are in this section, with their defaults, and of some other keys."""
    keys = {option: key.partition(".") for option, key in KEYS.items()}
    entries = [(key, Any, OPTIONS[option].default) for option, (section, _, key) in keys.items() if section == name]
    return make_dataclass(name.title(), [*entries, *others])


Grid = _section("grid", ("flat_C_per_document", Any, None))
Features = _section("features")
Training = _section("training", ("balanced", bool, False))


@dataclass
class Data:
    corpus: str = MISSING
    path: str | None = MISSING
    train: str | None = MISSING
    valid: str | None = MISSING
    test: str | None = MISSING
    folder: str | None = MISSING
    latent: str | None = MISSING
    text_column: Any = MISSING  # A name or a list of names, which OmegaConf cannot type.
    label_column: Any = MISSING
    group_column: str | None = MISSING
    fold_column: str | None = MISSING
    rationale_column: Any = MISSING
    classes: list[str] | None = MISSING
    encoding: str | None = MISSING
    language: str = OPTIONS["language"].default
    lexicon: str | None = OPTIONS["lexicon"].default
    rationales: bool = MISSING


@dataclass
class Protocol:
    kind: str = MISSING
    folds: int = MISSING
    validation_folds: int = MISSING


@dataclass
class Config:
    """The values and their meanings are in `conf/config.yaml`."""

    name: str = MISSING
    seed: int = OPTIONS["random_state"].default
    executor: str = MISSING
    data: Data = field(default_factory=Data)
    protocol: Protocol = field(default_factory=Protocol)
    features: Features = field(default_factory=Features)  # type: ignore[valid-type]
    grid: Grid = field(default_factory=Grid)  # type: ignore[valid-type]
    also: list[dict[str, Any]] = MISSING
    training: Training = field(default_factory=Training)  # type: ignore[valid-type]
    ray: RayOptions = field(default_factory=RayOptions)

    def at(self, key: str) -> Any:
        """The value of a key such as `grid.mode`."""
        return attrgetter(key)(self)

"""The schema of `conf/`. Hydra checks every config against it, so a misspelt key is an error."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import MISSING


@dataclass
class Data:
    corpus: str = MISSING
    path: str | None = MISSING
    train: str | None = MISSING
    valid: str | None = MISSING
    test: str | None = MISSING
    folder: str | None = MISSING
    latent: str | None = MISSING
    text_column: str | None = MISSING
    label_column: str | None = MISSING
    group_column: str | None = MISSING
    fold_column: str | None = MISSING
    rationale_column: str | None = MISSING
    classes: list[str] | None = MISSING
    encoding: str | None = MISSING
    language: str = MISSING
    lexicon: str | None = MISSING
    rationales: bool = MISSING


@dataclass
class Protocol:
    kind: str = MISSING
    folds: int = MISSING
    validation_folds: int = MISSING


@dataclass
class Features:
    kind: str = MISSING
    min_count: int | None = MISSING


@dataclass
class Grid:
    """Each axis is a value or a list of them, which OmegaConf cannot type. `plan` checks the values."""

    C: Any = MISSING
    C_per_document: Any = MISSING
    flat_C_per_document: Any = MISSING
    mode: Any = MISSING
    size: Any = MISSING
    norm: Any = MISSING
    window: Any = MISSING
    init: Any = MISSING
    prior: Any = MISSING


@dataclass
class Training:
    rounds: int = MISSING
    epsilon: float = MISSING
    balanced: bool = MISSING


@dataclass
class Ray:
    address: str | None = MISSING
    workers: int | None = MISSING
    threads: int = MISSING
    retries: int = MISSING
    pip: list[str] = MISSING


@dataclass
class Config:
    """The values and their meanings are in `conf/config.yaml`."""

    name: str = MISSING
    seed: int = MISSING
    executor: str = MISSING
    data: Data = field(default_factory=Data)
    protocol: Protocol = field(default_factory=Protocol)
    features: Features = field(default_factory=Features)
    grid: Grid = field(default_factory=Grid)
    also: list[dict[str, Any]] = MISSING
    training: Training = field(default_factory=Training)
    ray: Ray = field(default_factory=Ray)

"""The modules of sentence-transformers that follow the tokens' vectors, in NumPy: pooling, dense and normalising."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from svmsle.features.encoders.folder import Module, modules, read_json
from svmsle.features.encoders.networks.network import Floats
from svmsle.features.encoders.networks.weights import read_weights

Step = Callable[[Floats], Floats]

# Each mode under its older name too. Several are joined in this order.
POOLING_MODES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
ACTIVATIONS: dict[str, Step] = {
    "Identity": np.positive,
    "Tanh": np.tanh,
    "ReLU": partial(np.maximum, 0),
    "Sigmoid": lambda vectors: (1 + np.tanh(vectors / 2)) / 2,
}


def obstacle(steps: list[Module]) -> str | None:
    """Which of these modules only sentence-transformers can run, if any."""
    for kind, place in steps:
        config = read_json(place / "config.json")
        ends = config.get("module_input_name"), config.get("module_output_name")
        is_usual = all(end in (None, "sentence_embedding") for end in ends)
        if kind == "Pooling":
            is_usual = all(mode in POOLING_MODES.values() for mode in _pooling_modes(config))
        elif kind == "Dense":
            is_usual = is_usual and _activation(config) in ACTIVATIONS and not config.get("use_residual")
        if not is_usual:
            return f"its {kind} module has unusual settings"
    return None


def load_head(folder: Path, prefix_tokens: int = 0) -> Step:
    """All modules but the first, as one function. They must have no `obstacle`."""
    steps = [_load_step(module, prefix_tokens) for module in modules(folder)[1:]]
    kept_width = read_json(folder / "config_sentence_transformers.json").get("truncate_dim")

    def head(vectors: Floats) -> Floats:
        for step in steps:
            vectors = step(vectors)
        return vectors[:, :kept_width]

    return head


def _load_step(module: Module, prefix_tokens: int) -> Step:
    config = read_json(module.place / "config.json")
    if module.kind == "Pooling":
        skipped = 0 if config.get("include_prompt", True) else prefix_tokens
        modes = _pooling_modes(config)
        return lambda tokens: np.concatenate([_pooled(tokens, mode, skipped) for mode in modes], axis=1)
    if module.kind == "Dense":
        weights = read_weights(module.place)
        matrix = weights["linear.weight"].astype(np.float32)
        bias = np.float32(weights["linear.bias"] if config.get("bias", True) else 0)
        activation = ACTIVATIONS[_activation(config)]
        # A product in BLAS would sum in an order that depends on the number of rows.
        return lambda vectors: activation(np.einsum("si,oi->so", vectors, matrix) + bias)
    return lambda vectors: vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def _pooled(tokens: Floats, mode: str, skipped: int) -> Floats:
    """From sentences × tokens × width, to sentences × width."""
    skipped = min(skipped, tokens.shape[1] - 1)
    kept = tokens[:, skipped:]
    match mode:
        case "cls":
            return kept[:, 0]
        case "lasttoken":
            return kept[:, -1]
        case "max":
            return kept.max(axis=1)
        case "mean_sqrt_len_tokens":
            return kept.sum(axis=1) / kept.shape[1] ** 0.5
        case "weightedmean":
            return np.average(kept, axis=1, weights=np.arange(skipped, tokens.shape[1], dtype=np.float32) + 1)
        case _:
            return kept.mean(axis=1)


def _pooling_modes(config: dict[str, Any]) -> list[Any]:
    modes = config.get("pooling_mode") or [mode for key, mode in POOLING_MODES.items() if config.get(key)] or "mean"
    return modes if isinstance(modes, list) else [modes]


def _activation(config: dict[str, Any]) -> str:
    return str(config.get("activation_function", "Tanh")).rpartition(".")[2]

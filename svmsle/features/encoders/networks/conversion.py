"""From the weights of a BERT, DistilBERT or RoBERTa to the files of a CTranslate2 model."""

import re
import sys
import tempfile
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.errors import InputError
from svmsle.features.encoders.changes import Changes
from svmsle.features.encoders.identity import BFLOAT16, INT8
from svmsle.features.encoders.networks.architectures import Layout
from svmsle.features.encoders.networks.network import Floats


def convert(
    layout: Layout, weights: Mapping[str, NDArray[Any]], precision: str, changes: Changes | None = None
) -> dict[str, bytes]:
    """The content of each file, for the first `layout.layers` layers. The weights have transformers' names."""
    specs = _import_specs()
    # This form is quicker, and differs by far less than int8's rounding.
    activation = "GELUTanh" if precision == INT8 and layout.activation == "GELU" else layout.activation
    encoder = specs.TransformerEncoderSpec(
        layout.layers, layout.heads, pre_norm=False, activation=specs.Activation[activation], layernorm_embedding=True
    )
    weights = {_plain_name(name): array for name, array in weights.items()}
    if changes:
        weights |= changes.applied_to(weights)
    source = _Source(weights, layout, precision)
    source.fill_embeddings(encoder)
    for number, layer in enumerate(encoder.layer):
        source.fill_layer(layer, f"{layout.names.layer}.{number}")
    model = specs.TransformerEncoderModelSpec(encoder)
    # The model is given ids, but must have a vocabulary.
    model.register_vocabulary(map(str, range(layout.tokens)))
    model.config.unk_token = "0"
    model.config.layer_norm_epsilon = float(layout.epsilon)
    model.validate()
    model.optimize("int8" if precision == INT8 else "float32")
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def _import_specs() -> ModuleType:
    """They import PyTorch if they can, which takes longer than converting, only to accept its tensors."""
    is_hidden = "torch" not in sys.modules
    if is_hidden:
        sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        return import_module("ctranslate2.specs")
    finally:
        if is_hidden:
            del sys.modules["torch"]


class _Source:
    """Checks each array, since CTranslate2 trusts their shapes, and copies it, since quantising changes it."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], layout: Layout, precision: str) -> None:
        self._weights = weights
        self._layout = layout
        self._precision = precision

    def fill_embeddings(self, encoder: Any) -> None:
        layout = self._layout
        positions = self._array("embeddings.position_embeddings.weight", layout.positions, layout.width)
        if layout.token_types:  # Every token is of the first type.
            positions += self._array("embeddings.token_type_embeddings.weight", layout.token_types, layout.width)[0]
        encoder.position_encodings.encodings = positions[layout.first_position :]
        encoder.embeddings[0].weight = self._array("embeddings.word_embeddings.weight", layout.tokens, layout.width)
        encoder.scale_embeddings = False
        self._fill_norm(encoder.layernorm_embedding, "embeddings.LayerNorm")

    def fill_layer(self, layer: Any, start: str) -> None:
        names = self._layout.names
        width, inner_width = self._layout.width, self._layout.inner_width
        attention = layer.self_attention
        self._fill_linear(attention.linear[0], [f"{start}.{name}" for name in names.query_key_value], width, width)
        self._fill_linear(attention.linear[1], [f"{start}.{names.attention_output}"], width, width)
        self._fill_norm(attention.layer_norm, f"{start}.{names.attention_norm}")
        self._fill_linear(layer.ffn.linear_0, [f"{start}.{names.widening}"], inner_width, width)
        self._fill_linear(layer.ffn.linear_1, [f"{start}.{names.narrowing}"], width, inner_width)
        self._fill_norm(layer.ffn.layer_norm, f"{start}.{names.output_norm}")

    def _fill_linear(self, linear: Any, names: list[str], outputs: int, inputs: int) -> None:
        linear.weight = np.concatenate([self._array(f"{name}.weight", outputs, inputs) for name in names])
        linear.bias = np.concatenate([self._array(f"{name}.bias", outputs) for name in names])

    def _fill_norm(self, norm: Any, name: str) -> None:
        norm.gamma = self._array(f"{name}.weight", self._layout.width)
        norm.beta = self._array(f"{name}.bias", self._layout.width)

    def _array(self, name: str, *shape: int) -> Floats:
        if name not in self._weights:
            raise InputError(f"the encoder lacks weights that its config.json calls for: {name}")
        array = np.array(self._weights[name], np.float32, order="C")
        if array.shape != shape:
            raise InputError(f"the encoder's {name} has the shape {array.shape}, but its config.json calls for {shape}")
        if not np.isfinite(array).all():  # Rounding to int8 would hide it.
            raise InputError(f"the encoder's {name} has NaN or infinity: its weights may be damaged")
        return _rounded_to_bfloat16(array) if self._precision == BFLOAT16 else array


def _rounded_to_bfloat16(array: Floats) -> Floats:
    """To the nearest number whose lower 16 bits are zero, with ties to the even one."""
    bits = array.view(np.uint32)
    return ((bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000).view(np.float32)


def _plain_name(name: str) -> str:
    """A model saved with a task's head names its base first, and the first BERTs had other names in their norms."""
    name = re.sub(r"^(bert|distilbert|roberta)\.", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")

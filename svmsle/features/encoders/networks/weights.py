"""Read a module's safetensors files as NumPy arrays."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.features.encoders.folder import weight_files

_TYPES = {"F": "<f", "I": "<i", "U": "<u"}


def read_weights(place: Path) -> dict[str, NDArray[Any]]:
    # The library's reader for NumPy refuses bfloat16.
    from safetensors import deserialize

    files = sorted(weight_files(place))
    return {name: _array(tensor) for file in files for name, tensor in deserialize((place / file).read_bytes())}


def _array(tensor: dict[str, Any]) -> NDArray[Any]:
    kind = tensor["dtype"]
    if kind == "BF16":  # It is the upper half of a float32.
        numbers = (np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16).view(np.float32)
    else:
        numbers = np.frombuffer(tensor["data"], "?" if kind == "BOOL" else f"{_TYPES[kind[0]]}{int(kind[1:]) // 8}")
    return numbers.reshape(tensor["shape"])

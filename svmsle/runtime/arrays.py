"""The kinds of array that the package passes around."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Ids = NDArray[np.int64]
# Where each of several consecutive ranges starts, and where the last one ends.
Offsets = NDArray[np.int64]
Vector = NDArray[np.float64]
# A column for each label.
Matrix = NDArray[np.float32]
# A row for each sentence, from an encoder.
Embeddings = NDArray[np.float32]

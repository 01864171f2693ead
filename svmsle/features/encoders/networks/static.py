"""Run a static model, such as model2vec's: a sentence's vector is the mean of its tokens' rows in a table."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from svmsle.errors import FileError
from svmsle.features.encoders.folder import TOKENISER, modules
from svmsle.features.encoders.identity import Identity
from svmsle.features.encoders.networks.head import load_head
from svmsle.features.encoders.networks.network import Floats, Network
from svmsle.features.encoders.networks.weights import read_weights


class StaticNetwork(Network):
    def __init__(self, folder: Path, identity: Identity) -> None:
        place = modules(folder)[0].place
        self._tokeniser = Tokenizer.from_file(str(place / TOKENISER))
        self._tokeniser.no_truncation()
        self._tokeniser.no_padding()
        self._prefix = identity.prefix
        self._head = load_head(folder)
        weights = read_weights(place)
        table = weights.get("embedding.weight", weights.get("embeddings"))
        if table is None or table.ndim != 2:
            raise FileError(folder, "the static encoder has no dense table of embeddings")
        # model2vec may let tokens share rows, and give each token a factor.
        self._table = table[weights.get("mapping", slice(None))].astype(np.float32)
        if "weights" in weights:
            self._table *= weights["weights"][:, None]
        if max(self._tokeniser.get_vocab().values()) >= len(self._table):
            raise FileError(folder, "the encoder's tokeniser has more tokens than its weights")

    def encode(self, sentences: list[str]) -> Floats:
        texts = [self._prefix + sentence for sentence in sentences]
        vectors = np.zeros((len(sentences), self._table.shape[1]), np.float32)
        for row, encoding in enumerate(self._tokeniser.encode_batch_fast(texts, add_special_tokens=False)):
            if ids := encoding.ids:
                vectors[row] = self._table[ids].mean(axis=0)
        return self._head(vectors)

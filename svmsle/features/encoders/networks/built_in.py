"""Run a BERT, DistilBERT or RoBERTa on the processor with CTranslate2, which needs no PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np

from svmsle.errors import FileError
from svmsle.features.encoders.folder import modules, read_json, transformer_settings
from svmsle.features.encoders.identity import Identity
from svmsle.features.encoders.networks.architectures import layout_of
from svmsle.features.encoders.networks.engine import engine_for
from svmsle.features.encoders.networks.head import load_head
from svmsle.features.encoders.networks.network import LONGEST_WINDOW, Floats, TransformerNetwork
from svmsle.features.encoders.networks.tokeniser import load_tokeniser
from svmsle.features.encoders.networks.windows import Window
from svmsle.runtime import parallel


class BuiltInNetwork(TransformerNetwork):
    """Each thread takes whole passes, so that no sum depends on the number of threads."""

    # A small pass stays in the processor's caches.
    pass_tokens = 512

    def __init__(self, folder: Path, identity: Identity) -> None:
        self._identity = identity
        self._place = place = modules(folder)[0].place
        layout = layout_of(read_json(place / "config.json"))
        self._layout = layout._replace(layers=identity.depth or layout.layers)
        self._tokeniser = load_tokeniser(place)
        # The closing special token is not the prefix's.
        self._head = load_head(folder, len(self._tokenise([""])[0]) - 1 if identity.prefix else 0)
        stated = transformer_settings(place).get("max_seq_length")
        stated = stated or read_json(place / "tokenizer_config.json").get("model_max_length") or LONGEST_WINDOW
        self.longest = int(min(stated, layout.positions - layout.first_position, LONGEST_WINDOW))
        self._engine()  # Now, so that damaged weights fail as the model is loaded.

    def _tokenise(self, texts: list[str]) -> list[list[int]]:
        encodings = self._tokeniser.encode_batch_fast([self._identity.prefix + text for text in texts])
        return [encoding.ids or [0] for encoding in encodings]

    def _forward(self, passes: list[list[Window]]) -> list[Floats]:
        engine = self._engine()

        def run(windows: list[Window]) -> Floats:
            ids = [window.ids for window in windows]
            if max(map(max, ids)) >= self._layout.tokens:  # CTranslate2 would read beyond its table.
                raise FileError(self._place, "the encoder's tokeniser has more tokens than its weights")
            return self._head(np.asarray(engine.forward_batch(ids).last_hidden_state))

        return parallel.map(run, passes)

    def _engine(self) -> Any:
        return engine_for(self._place, self._identity, self._layout, parallel.thread_count())

"""Run any sentence-transformers model with PyTorch, on a processor or a GPU."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from transformers import CONFIG_MAPPING
from transformers.utils import logging as transformers_logging

from svmsle.errors import FileError, InputError, abridged
from svmsle.features.encoders import hardware
from svmsle.features.encoders.folder import modules, read_json
from svmsle.features.encoders.identity import BFLOAT16, Identity
from svmsle.features.encoders.networks.network import LONGEST_WINDOW, PROCESSOR, Floats, TransformerNetwork
from svmsle.features.encoders.networks.windows import Window
from svmsle.features.encoders.safety import ADVICE
from svmsle.runtime.parallel import thread_count

# On a processor, small passes stay in its caches.
PROCESSOR_TOKENS = 1024
GPU_TOKENS = 16_384

_IMPORTING_PROCESS = os.getpid()


class PyTorchNetwork(TransformerNetwork):
    def __init__(self, folder: Path, identity: Identity, device: str) -> None:
        place = modules(folder)[0].place
        config = read_json(place / "config.json")
        if config.get("auto_map") and config.get("model_type") not in CONFIG_MAPPING:
            raise FileError(folder, f"the encoder's architecture is only in its own code, which is not run: {ADVICE}")
        self._prefix = identity.prefix
        self.pass_tokens = PROCESSOR_TOKENS if device == PROCESSOR else GPU_TOKENS
        with running():
            self._model = SentenceTransformer(
                str(folder),
                device=device,
                local_files_only=True,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True, "dtype": torch.float32},
                config_kwargs={"num_hidden_layers": identity.depth} if identity.depth else None,
            ).eval()
            self._transformer = cast(Any, self._model[0].model)
            if absent := _absent_weights(type(self._transformer), place):
                raise FileError(
                    folder, f"the encoder lacks weights that its config.json calls for: {abridged(absent, 2)}"
                )
            if self._model.tokenizer.pad_token is None:
                raise FileError(folder, "the model's tokeniser cannot pad, so it is not a sentence encoder")
            if identity.changes:
                changed = identity.changes.applied_to(self._weights())
                tensors = {name: torch.from_numpy(array) for name, array in changed.items()}
                self._transformer.load_state_dict(tensors, strict=False)
            if identity.precision == BFLOAT16:
                self._model[0].to(torch.bfloat16)
                # A GPU picks its kernels by the size of the pass, which in bfloat16 would show in the margins.
                if device != PROCESSOR or not hardware.has_bfloat16():
                    self._model[0].to(torch.float32)
            # A chat template puts tokens of its own around each text.
            template_tokens = self._preprocess([""])["input_ids"].shape[-1] - len(self._tokenise([""])[0])
        self.longest = min(self._model.max_seq_length or LONGEST_WINDOW, LONGEST_WINDOW) - template_tokens

    def encode(self, sentences: list[str]) -> Floats:
        with running(), torch.inference_mode():
            return super().encode(sentences)

    def _tokenise(self, texts: list[str]) -> list[list[int]]:
        tokenised = self._model.tokenizer([self._prefix + text for text in texts], truncation=False, verbose=False)
        return list(tokenised["input_ids"])

    def _forward(self, passes: list[list[Window]]) -> list[Floats]:
        return [self._run([window.text for window in windows]).cpu().numpy() for windows in passes]

    def _preprocess(self, texts: list[str]) -> dict[str, Any]:
        return self._model.preprocess(texts, prompt=self._prefix)

    def _weights(self) -> dict[str, Floats]:
        """The transformer's. On a processor they are views."""
        return {name: values.detach().cpu().numpy() for name, values in self._transformer.named_parameters()}

    def _run(self, texts: list[str]) -> torch.Tensor:
        transformer, *later_modules = self._model
        features = transformer(batch_to_device(self._preprocess(texts), self._model.device))
        # Pooling in full precision costs little, and averages away much of bfloat16's rounding.
        features["token_embeddings"] = features["token_embeddings"].float()
        for module in later_modules:
            features = module(features)
        return features["sentence_embedding"][:, : self._model.truncate_dim]


def _absent_weights(architecture: Any, place: Path) -> list[str]:
    """Those that transformers filled with random numbers. Only a load of our own returns its report on them."""
    _, report = architecture.from_pretrained(place, use_safetensors=True, output_loading_info=True)
    # BERT's pooler is often left out, and plays no part in the vectors.
    return sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))


@contextmanager
def running() -> Iterator[None]:
    """PyTorch on our number of threads, with its libraries silent."""
    before = torch.get_num_threads()
    # A forked child lacks the threads that its parent's OpenMP started, and would wait for them for ever.
    torch.set_num_threads(thread_count() if os.getpid() == _IMPORTING_PROCESS else 1)
    try:
        with _quiet():
            yield
    except torch.OutOfMemoryError as error:
        raise InputError("the GPU has too little free memory for the encoder: set SVMSLE_DEVICE=cpu") from error
    finally:
        torch.set_num_threads(before)


@contextmanager
def _quiet() -> Iterator[None]:
    levels = {logger: logger.level for logger in map(logging.getLogger, ("transformers", "sentence_transformers"))}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    hook = transformers_logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True}))
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        transformers_logging.set_tqdm_hook(hook)
        for logger, level in levels.items():
            logger.setLevel(level)

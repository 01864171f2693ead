"""Run a sentence-transformers model quickly. This is the only module that imports PyTorch."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from transformers.utils import logging as transformers_logging

from svmsle.errors import FileError, abridged
from svmsle.features.encoders.folder import modules
from svmsle.features.encoders.windows import cut_into_windows, pool_windows
from svmsle.runtime.parallel import thread_count

# Tokens in one pass, padding included. On a processor, small passes stay in its caches.
CPU_TOKENS = 1024
GPU_TOKENS = 16_384
# Attention's memory grows with the square of the length, and some tokenisers give no limit.
LONGEST_WINDOW = 2048

# The tokeniser's own threads would ignore `thread_count`, and print a warning after every fork.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


class Network:
    """A loaded model. Its folder must have passed `check_folder`."""

    def __init__(self, folder: Path, prefix: str) -> None:
        try:
            with _quiet():
                self._model = SentenceTransformer(
                    str(folder),
                    local_files_only=True,
                    trust_remote_code=False,
                    model_kwargs={"use_safetensors": True, "dtype": torch.float32},
                )
                absent = _absent_weights(type(self._model[0].model), folder)
        except Exception as error:  # Each library below has its own errors for a damaged file.
            cause = str(error).strip().partition("\n")[0][:200]
            raise FileError(folder, f"the encoder cannot be loaded ({cause})") from error
        if absent:
            raise FileError(folder, f"the encoder lacks weights that its config.json calls for: {abridged(absent, 2)}")
        if self._model.tokenizer.pad_token is None:
            raise FileError(folder, "the model's tokeniser cannot pad, so it is not a sentence encoder")
        self._prefix = prefix
        self._model.eval()
        if has_bfloat16(self._model.device):
            self._model[0].to(torch.bfloat16)

    def encode(self, sentences: list[str]) -> NDArray[np.float32]:
        longest = min(self._model.max_seq_length or LONGEST_WINDOW, LONGEST_WINDOW)
        budget = CPU_TOKENS if self._model.device.type == "cpu" else GPU_TOKENS
        with _quiet(), _threads(thread_count()), torch.inference_mode():
            windows = cut_into_windows(sentences, self._count_tokens, longest)
            passes = list(_passes([window.tokens for window in windows], budget))
            vectors = np.concatenate([self._forward([windows[index].text for index in rows]) for rows in passes])
        return pool_windows(windows, vectors[np.argsort(np.concatenate(passes))])

    def _count_tokens(self, texts: list[str]) -> list[int]:
        tokenised = self._model.tokenizer([self._prefix + text for text in texts], truncation=False, verbose=False)
        return [len(tokens) for tokens in tokenised["input_ids"]]

    def _forward(self, texts: list[str]) -> NDArray[np.float32]:
        transformer, *later_modules = self._model
        features = transformer(batch_to_device(self._model.preprocess(texts, prompt=self._prefix), self._model.device))
        # Pooling in full precision costs little, and averages away much of bfloat16's rounding.
        features["token_embeddings"] = features["token_embeddings"].float()
        for module in later_modules:
            features = module(features)
        return features["sentence_embedding"][:, : self._model.truncate_dim].cpu().numpy()


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device has instructions for bfloat16. Emulating them is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _absent_weights(architecture: Any, folder: Path) -> list[str]:
    """Those that transformers filled with random numbers. Only a load of our own returns its report on them."""
    _, place = modules(folder)[0]
    _, report = architecture.from_pretrained(place, use_safetensors=True, output_loading_info=True)
    # BERT's pooler is often left out, and plays no part in the vectors.
    return sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))


def _passes(lengths: list[int], budget: int) -> Iterator[list[int]]:
    """Group the indexes, longest first, so that no group padded to its longest is over the budget."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        size = max(budget // max(lengths[order[start]], 1), 1)
        yield order[start : start + size]
        start += size


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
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

"""Fine-tune a transformer with PyTorch, so that the passages of each class get vectors of one direction."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from svmsle.features.encoders import hardware
from svmsle.features.encoders.changes import Changes
from svmsle.features.encoders.encoder import Progress
from svmsle.features.encoders.identity import FLOAT32, Identity
from svmsle.features.encoders.lessons import Lessons
from svmsle.features.encoders.networks.network import PROCESSOR, Floats
from svmsle.features.encoders.networks.pytorch import PyTorchNetwork, running
from svmsle.runtime.arrays import Ids

_BATCH = 16
# A batch is drawn from this many batches' worth of passages, by length, so that little of it is padding.
_SORTED_BATCHES = 6
# A pass costs about as much as this many more tokens, so a batch is split only to save more padding than that.
_PROCESSOR_PASS_COST = 100
_GPU_PASS_COST = 4000
# The learning rate for layers of this width. A wider layer adds up more changes, so it gets less in proportion.
_RATE = 1e-4
_WIDTH = 384
_HEAD_RATE = 1e-3
_WARMING_SHARE = 0.1
# The logits are cosines times this.
_SHARPNESS = 8.0
# With this many passages, a class's name says as much of its direction as they do.
_WORTH_OF_NAME = 8
# PyTorch keeps a compiled kernel for each of the last thousand shapes, and here nearly every pass has a new one. They
# scatter the heap until it takes gigabytes, while all that the layers of one step share are a few dozen.
_KERNEL_CACHES = ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY")
_KERNELS = 32


class TunableNetwork(PyTorchNetwork):
    """It stays in evaluation mode: with dropout, tuning was no more accurate."""

    def __init__(self, folder: Path, identity: Identity, device: str) -> None:
        super().__init__(folder, identity._replace(precision=FLOAT32), device)
        self._device = self._model.device
        self._pass_cost = _PROCESSOR_PASS_COST if device == PROCESSOR else _GPU_PASS_COST
        if device == PROCESSOR:  # There, the gradient of PyTorch's fused attention takes a third of all the time.
            with running():
                self._transformer.set_attn_implementation("eager")

    def tune(self, lessons: Lessons, vectors: Floats, seed: int, on_progress: Progress) -> Changes:
        """`vectors` are the untuned ones of the lessons' sentences, and then of their names."""
        with running(), _small_kernel_caches(), torch.enable_grad():
            before = {name: values.copy() for name, values in self._weights().items()}
            self._train(lessons, self._tensor(vectors), _batches(lessons, seed), on_progress)
        after = self._weights()
        return Changes.rounded({name: lessons.strength * (after[name] - before[name]) for name in after})

    def _train(self, lessons: Lessons, vectors: torch.Tensor, batches: list[Ids], on_progress: Progress) -> None:
        shares = self._tensor(lessons.shares)
        weights = self._tensor(lessons.weights / lessons.weights.mean())
        of_sentences, of_names = vectors.tensor_split([len(vectors) - len(lessons.names)])
        # Vectors share one large part, which would leave all their cosines near 1.
        centre = of_sentences.mean(dim=0)
        head = torch.nn.Parameter(_first_head(_directions(of_sentences - centre, lessons.passages), shares, of_names))

        layers = self._tunable()
        rate = _RATE * _WIDTH / getattr(self._transformer.config, "hidden_size", _WIDTH)
        groups = [{"params": layers, "lr": rate}, {"params": [head], "lr": _HEAD_RATE}]
        optimiser = torch.optim.AdamW(groups, weight_decay=0.0, fused=self._device.type in (PROCESSOR, "cuda"))
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _share_of_rate(step, len(batches)))
        for done, batch in enumerate(batches):
            on_progress(done, len(batches))
            passages = [lessons.passages[row] for row in batch]
            directions = _directions(self._vectors(list(chain(*passages))) - centre, passages)
            logits = _SHARPNESS * directions @ normalize(head).T
            (cross_entropy(logits, shares[batch], reduction="none") * weights[batch]).mean().backward()
            torch.nn.utils.clip_grad_norm_(layers, 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    def _tunable(self) -> list[torch.nn.Parameter]:
        """The transformer's, but for its tables: few of their rows would be seen, and they can be most of the model."""
        self._model.requires_grad_(False)
        for module in self._transformer.modules():
            if not isinstance(module, torch.nn.Embedding):
                for values in module.parameters(recurse=False):
                    values.requires_grad_(True)
        return [values for values in self._model.parameters() if values.requires_grad]

    def _vectors(self, sentences: list[str]) -> torch.Tensor:
        passes = _padded_passes([len(ids) for ids in self._tokenise(sentences)], self._pass_cost)
        # Within one context, the weights are rounded once for all the passes.
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._has_bfloat16()):
            vectors = torch.cat([self._run([sentences[row] for row in rows]).float() for rows in passes])
        return vectors[np.argsort(np.concatenate(passes))]

    def _has_bfloat16(self) -> bool:
        if self._device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self._device.type == PROCESSOR and hardware.has_bfloat16()

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self._device)


@contextmanager
def _small_kernel_caches() -> Iterator[None]:
    """Only the environment sets their size, and it is read when each is first used. The user's own values stand."""
    unset = [variable for variable in _KERNEL_CACHES if variable not in os.environ]
    os.environ.update(dict.fromkeys(unset, str(_KERNELS)))
    try:
        yield
    finally:
        for variable in unset:
            os.environ.pop(variable, None)


def _directions(vectors: torch.Tensor, passages: list[list[str]]) -> torch.Tensor:
    """From a row for each sentence to one of unit length for each passage."""
    return normalize(torch.stack([rows.sum(dim=0) for rows in vectors.split(list(map(len, passages)))]))


def _first_head(directions: torch.Tensor, shares: torch.Tensor, of_names: torch.Tensor) -> torch.Tensor:
    """Each class starts where its passages lie already. A random head would first undo what the encoder knows."""
    means = normalize(shares.T @ directions)
    head = normalize(means - means.mean(dim=0))
    named = len(of_names)
    trust = (_WORTH_OF_NAME / shares.sum(dim=0)[:named].clamp(min=_WORTH_OF_NAME)).sqrt()
    head[:named] += trust[:, None] * normalize(of_names - of_names.mean(dim=0))
    return normalize(head)


def _share_of_rate(step: int, steps: int) -> float:
    """It rises from near 0, and then falls back, in straight lines."""
    return min((step + 1) / (_WARMING_SHARE * steps + 1), (steps - step) / ((1 - _WARMING_SHARE) * steps))


def _batches(lessons: Lessons, seed: int) -> list[Ids]:
    random = np.random.default_rng(seed)
    lengths = np.array([sum(map(len, passage)) for passage in lessons.passages])

    def epoch() -> Iterator[Ids]:
        for pool in np.array_split(random.permutation(len(lengths)), ceil(len(lengths) / (_SORTED_BATCHES * _BATCH))):
            batches = np.array_split(pool[np.argsort(lengths[pool], kind="stable")], ceil(len(pool) / _BATCH))
            yield from (batches[place] for place in random.permutation(len(batches)))

    batches = [batch for _ in range(ceil(lessons.shown / len(lengths))) for batch in epoch()]
    return batches[: np.cumsum(list(map(len, batches))).searchsorted(lessons.shown) + 1]


def _padded_passes(lengths: list[int], pass_cost: int) -> list[list[int]]:
    """Group sentences, longest first. A new pass begins where padding all the rest would cost more."""
    passes: list[list[int]] = []
    for done, row in enumerate(sorted(range(len(lengths)), key=lambda row: -lengths[row])):
        if not passes or (lengths[passes[-1][0]] - lengths[row]) * (len(lengths) - done) > 2 * pass_cost:
            passes.append([])
        passes[-1].append(row)
    return passes

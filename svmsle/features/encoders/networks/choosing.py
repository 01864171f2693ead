"""Which runtime runs a model, in what precision and on what device."""

import os
import warnings
from importlib.util import find_spec
from pathlib import Path

from svmsle.errors import FileError, InputError
from svmsle.features.encoders import hardware
from svmsle.features.encoders.folder import modules, read_json
from svmsle.features.encoders.identity import BFLOAT16, FLOAT32, INT8, Identity
from svmsle.features.encoders.networks import architectures, head, tokeniser
from svmsle.features.encoders.networks.network import PROCESSOR, Network
from svmsle.features.encoders.safety import ADVICE
from svmsle.formats.files import damage_in

INSTALL_EXTRA = 'in svmsle\'s folder, run pip install ".[encoder]"'
NO_CTRANSLATE2 = "CTranslate2 is not installed (it is built for x86-64 and 64-bit Arm only)"


def precision_and_depth(folder: Path) -> tuple[str, int | None]:
    """What a new model records: the quickest precision for the runtime and the device that it gets here."""
    if _is_static(folder):
        return FLOAT32, None
    if _runs_on_pytorch(folder, FLOAT32):
        return BFLOAT16 if hardware.has_bfloat16() else FLOAT32, None
    layers = architectures.layout_of(read_json(modules(folder)[0].place / "config.json")).layers
    return INT8 if device_for(folder, FLOAT32) == PROCESSOR else FLOAT32, layers


def device_for(folder: Path, precision: str) -> str:
    """The device in SVMSLE_DEVICE, or else a GPU if there is one. Only PyTorch drives a GPU."""
    named = os.environ.get("SVMSLE_DEVICE", "").strip().lower()
    if named == PROCESSOR or _is_static(folder):
        return PROCESSOR
    # Importing PyTorch takes seconds, so it is not asked unless a GPU is likely or it is needed anyway.
    could_use_cuda = precision != INT8 and hardware.has_cuda() and _has_extra()
    if not (named or could_use_cuda or _runs_on_pytorch(folder, precision)):
        return PROCESSOR
    if precision == INT8:
        return _processor_because(named, "this model's encoder is in int8, which is for processors")
    if not _has_extra():
        return _processor_because(named, f"a GPU needs PyTorch: {INSTALL_EXTRA}")

    from svmsle.features.encoders.networks.devices import try_device

    device, failure = try_device(named)
    return _processor_because(device, failure) if failure else device


def check_tunable(folder: Path) -> None:
    if _is_static(folder):
        raise InputError("a static encoder has no layers to tune: name a transformer, or leave the encoder out")
    if not _has_extra():
        raise InputError(f"tuning needs PyTorch: {INSTALL_EXTRA}")


def load_network(folder: Path, identity: Identity, device: str) -> Network:
    # The tokeniser's own threads would ignore `thread_count`, and print a warning after every fork.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    try:
        if device != PROCESSOR or _runs_on_pytorch(folder, identity.precision):
            from svmsle.features.encoders.networks.pytorch import PyTorchNetwork

            return PyTorchNetwork(folder, identity, device)
        if _is_static(folder):
            from svmsle.features.encoders.networks.static import StaticNetwork

            return StaticNetwork(folder, identity)

        from svmsle.features.encoders.networks.built_in import BuiltInNetwork

        return BuiltInNetwork(folder, identity)
    except InputError:
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise FileError(folder, f"the encoder cannot be loaded ({damage_in(error)[:200]})") from error


def _runs_on_pytorch(folder: Path, precision: str) -> bool:
    """Whether it does so even on a processor. A model that nothing installed can run is an error."""
    obstacle = _obstacle(folder)
    if obstacle and precision == INT8:
        raise InputError(f"the model's encoder cannot run in int8 here, as {obstacle}: train the model again here")
    if obstacle and not _has_extra():
        raise InputError(f"this encoder needs PyTorch, as {obstacle}: {INSTALL_EXTRA}")
    return obstacle is not None


def _obstacle(folder: Path) -> str | None:
    """Why the plain install cannot run a model, if it cannot."""
    first, *later = modules(folder)
    if first.kind == "Static":
        if obstacle := head.obstacle(later):
            raise FileError(folder, f"the static encoder is not loaded here, as {obstacle}: {ADVICE}")
        return None
    missing_runtime = None if _has_ctranslate2() else NO_CTRANSLATE2
    config = read_json(first.place / "config.json")
    return architectures.obstacle(config) or tokeniser.obstacle(first.place) or head.obstacle(later) or missing_runtime


def _processor_because(device: str, cause: str) -> str:
    warnings.warn(
        f"the processor encodes, and not {device} ({cause}); SVMSLE_DEVICE=cpu silences this warning", stacklevel=1
    )
    return PROCESSOR


def _is_static(folder: Path) -> bool:
    return modules(folder)[0].kind == "Static"


def _has_extra() -> bool:
    return find_spec("sentence_transformers") is not None


def _has_ctranslate2() -> bool:
    return find_spec("ctranslate2") is not None

"""Refuse a model that would choose code to run, or files outside its fingerprint, as it is loaded.

Even without `trust_remote_code`, the libraries import any class of theirs that modules.json names, unpickle weights,
pass a folder's own arguments to `from_pretrained`, and fetch the attention kernels that config.json names.
An `auto_map` is harmless, since they follow it only with `trust_remote_code`.
"""

from pathlib import Path

from svmsle.errors import FileError, abridged
from svmsle.features.encoders.folder import (
    MODULE_KINDS,
    TOKENISER,
    VOCABULARIES,
    WEIGHTS,
    matching,
    modules,
    read_json,
    weight_files,
)

ADVICE = "if you trust it, load it in Python and pass the object as the encoder"

FREE_SETTINGS = {"max_seq_length", "do_lower_case", "module_output_name", "unpad_inputs"}
_FORWARD = {"method": "forward", "method_output_name": "last_hidden_state"}
# A tokeniser with a chat template adds the "message" modality. Its template runs in Jinja's sandbox.
ALLOWED_SETTINGS: dict[str, list[object]] = {
    "transformer_task": ["feature-extraction"],
    "modality_config": [
        {"text": _FORWARD},
        *({"text": _FORWARD, "message": _FORWARD | {"format": form}} for form in ("flat", "structured", "auto")),
        {"text": _FORWARD, "message": _FORWARD},
    ],
}


def check_folder(folder: Path) -> None:
    steps = modules(folder)
    kinds = [step.kind for step in steps]
    for kind in kinds:
        if kind not in MODULE_KINDS.values():
            raise FileError(folder, f"the encoder needs the {kind:.120}, which is not loaded here: {ADVICE}")
    if kinds[0] != "Static" and kinds[:2] != ["Transformer", "Pooling"]:
        raise FileError(folder, "the encoder's modules should begin with a transformer and its pooling")
    if not set(kinds[1 if kinds[0] == "Static" else 2 :]) <= {"Dense", "Normalize"}:
        raise FileError(folder, "the encoder's later modules should be dense or normalising ones")
    if read_json(folder / "config_sentence_transformers.json").get("model_type") not in (None, "SentenceTransformer"):
        raise FileError(folder, "this is another kind of model than a sentence encoder")
    for kind, place in steps:
        if kind == "Transformer":
            _check_transformer(place)
        elif kind == "Static":
            _check_weights(place)
            _check_tokeniser(place, (TOKENISER,))
        elif kind == "Pooling" and not read_json(place / "config.json"):
            raise FileError(place, "the encoder's pooling has no config.json: copy all of the model's folder")
        elif kind == "Dense":
            _check_dense(place)


def _check_transformer(folder: Path) -> None:
    config = read_json(folder / "config.json")
    if not config:
        raise FileError(folder, "there is no config.json: name a folder that SentenceTransformer.save wrote")
    _check_weights(folder)
    _check_tokeniser(folder, (TOKENISER, *VOCABULARIES))
    refused = _refused_in_config(config)
    if (folder / "adapter_config.json").exists():
        refused.append("adapter_config.json")
    for path in folder.glob("sentence_*_config.json"):
        for key, value in read_json(path).items():
            if value and key not in FREE_SETTINGS and value not in ALLOWED_SETTINGS.get(key, []):
                refused.append(key)
    if refused:
        raise FileError(folder, f"the encoder's {abridged(list(map(repr, refused)))} could load other code: {ADVICE}")


def _refused_in_config(config: dict[str, object]) -> list[str]:
    refused = []
    for key, value in config.items():
        names_kernel = "_implementation" in key and "/" in str(value)
        if names_kernel or (value and key in ("quantization_config", "transformers_weights")):
            refused.append(key)
        elif isinstance(value, dict):
            refused += _refused_in_config(value)
    return refused


def _check_tokeniser(folder: Path, names: tuple[str, ...]) -> None:
    if not matching(folder, names):
        raise FileError(folder, f"the encoder has no {TOKENISER}: save its tokeniser in the same folder")


def _check_dense(folder: Path) -> None:
    _check_weights(folder)
    activation = read_json(folder / "config.json").get("activation_function")
    if activation and not str(activation).startswith(("torch.nn.modules.activation.", "torch.nn.modules.linear.")):
        raise FileError(folder, f"the encoder's activation {activation!r:.100} could load other code: {ADVICE}")


def _check_weights(folder: Path) -> None:
    if not weight_files(folder) <= {path.name for path in matching(folder, WEIGHTS)}:
        raise FileError(
            folder,
            "the encoder has no model.safetensors, and pickled weights are not loaded: "
            "if you trust it, save it again with SentenceTransformer.save",
        )

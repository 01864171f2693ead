"""Refuse a model that would choose code to run, or files outside its fingerprint, as it is loaded.

Even without `trust_remote_code`, the libraries import any class of theirs that modules.json names, unpickle weights,
pass a folder's own arguments to `from_pretrained`, and fetch the attention kernels that config.json names.
"""

from pathlib import Path

from svmsle.errors import FileError, abridged
from svmsle.features.encoders.folder import TOKENISER, VOCABULARIES, WEIGHTS, matching, modules, read_json

ADVICE = "if you trust it, load it in Python and pass the object as the encoder"

# Each under the name that older and newer versions of sentence-transformers save.
MODULE_KINDS = {
    "sentence_transformers.models.Transformer": "Transformer",
    "sentence_transformers.base.modules.transformer.Transformer": "Transformer",
    "sentence_transformers.models.Pooling": "Pooling",
    "sentence_transformers.sentence_transformer.modules.pooling.Pooling": "Pooling",
    "sentence_transformers.models.Dense": "Dense",
    "sentence_transformers.base.modules.dense.Dense": "Dense",
    "sentence_transformers.models.Normalize": "Normalize",
    "sentence_transformers.base.modules.normalize.Normalize": "Normalize",
    "sentence_transformers.sentence_transformer.modules.normalize.Normalize": "Normalize",
}
FREE_SETTINGS = {"max_seq_length", "do_lower_case", "module_output_name", "unpad_inputs"}
FIXED_SETTINGS = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
}


def check_folder(folder: Path) -> None:
    steps = modules(folder)
    for name, _ in steps:
        if name not in MODULE_KINDS:
            raise FileError(folder, f"the encoder needs the module {name!r:.100}, which is not loaded here: {ADVICE}")
    if [MODULE_KINDS[name] for name, _ in steps[:2]] != ["Transformer", "Pooling"]:
        raise FileError(folder, "the encoder's modules should begin with a transformer and its pooling")
    if read_json(folder / "config_sentence_transformers.json").get("model_type") not in (None, "SentenceTransformer"):
        raise FileError(folder, "this is another kind of model than a sentence encoder")
    for name, place in steps:
        if MODULE_KINDS[name] == "Transformer":
            _check_transformer(place)
        elif MODULE_KINDS[name] == "Dense":
            _check_dense(place)


def _check_transformer(folder: Path) -> None:
    config = read_json(folder / "config.json")
    if not config:
        raise FileError(folder, "there is no config.json: name a folder that SentenceTransformer.save wrote")
    _check_weights(folder)
    if not matching(folder, (TOKENISER, *VOCABULARIES)):
        raise FileError(folder, f"the encoder has no {TOKENISER}: save its tokeniser in the same folder")
    refused = _refused_in_config(config)
    if (folder / "adapter_config.json").exists():
        refused.append("adapter_config.json")
    for path in folder.glob("sentence_*_config.json"):
        for key, value in read_json(path).items():
            if value and key not in FREE_SETTINGS and value != FIXED_SETTINGS.get(key):
                refused.append(key)
    if refused:
        raise FileError(folder, f"the encoder's {abridged(list(map(repr, refused)))} could load other code: {ADVICE}")


def _refused_in_config(config: dict[str, object]) -> list[str]:
    refused = []
    for key, value in config.items():
        names_kernel = "_implementation" in key and "/" in str(value)
        if names_kernel or (value and key in ("auto_map", "quantization_config", "transformers_weights")):
            refused.append(key)
        elif isinstance(value, dict):
            refused += _refused_in_config(value)
    return refused


def _check_dense(folder: Path) -> None:
    _check_weights(folder)
    activation = read_json(folder / "config.json").get("activation_function")
    if activation and not str(activation).startswith(("torch.nn.modules.activation.", "torch.nn.modules.linear.")):
        raise FileError(folder, f"the encoder's activation {activation!r:.100} could load other code: {ADVICE}")


def _check_weights(folder: Path) -> None:
    weights = {path.name for path in matching(folder, WEIGHTS)}
    shards = read_json(folder / "model.safetensors.index.json").get("weight_map")
    needed = set(map(str, shards.values())) if isinstance(shards, dict) and shards else {"model.safetensors"}
    if not needed <= weights:
        raise FileError(
            folder,
            "the encoder has no model.safetensors, and pickled weights are not loaded: "
            "if you trust it, save it again with SentenceTransformer.save",
        )

"""The files in a model's folder."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from svmsle.errors import FileError

WEIGHTS = ("model.safetensors", "model-*.safetensors", "model.safetensors.index.json")
SETTINGS = (
    "modules.json",
    "config.json",
    "config_sentence_transformers.json",
    "sentence_*_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
)
TOKENISER = "tokenizer.json"
# What a tokeniser is built from when that file is absent.
VOCABULARIES = ("vocab.txt", "vocab.json", "merges.txt", "bpe.codes", "*.model")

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
    "sentence_transformers.models.StaticEmbedding": "Static",
    "sentence_transformers.sentence_transformer.modules.static_embedding.StaticEmbedding": "Static",
}


class Module(NamedTuple):
    """A step of a model. Its `kind` is a value of `MODULE_KINDS`, or else "class" and the name that it gives."""

    kind: str
    place: Path


def read_json(path: Path, kind: type = dict) -> Any:
    """A file's object or list. An absent file has an empty one."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return kind()
    except (OSError, ValueError) as error:
        raise FileError(path, f"the encoder's settings cannot be read ({error})") from error
    if not isinstance(content, kind):
        raise FileError(path, f"the encoder's settings should be a {kind.__name__}, not a {type(content).__name__}")
    return content


def modules(folder: Path) -> list[Module]:
    """A plain transformers model lists none, and gets the usual two. Nor do the first of model2vec's list any."""
    listing = folder / "modules.json"
    steps = []
    for entry in read_json(listing, list):
        match entry:
            case {"type": str(kind), "path": str(path)} if (folder / path).is_relative_to(folder) and ".." not in path:
                steps.append(Module(MODULE_KINDS.get(kind, f"class {kind}"), folder / path))
            case _:
                raise FileError(listing, "each module should have a type, and a path inside the encoder's folder")
    if steps:
        return steps
    config = read_json(folder / "config.json")
    if config.get("model_type") == "model2vec":
        return [Module("Static", folder), *([Module("Normalize", folder)] if config.get("normalize") else [])]
    return [Module("Transformer", folder), Module("Pooling", folder)]


def transformer_settings(place: Path) -> dict[str, Any]:
    """What sentence-transformers saves beside a transformer, under a name that has varied."""
    return {
        key: value for path in sorted(place.glob("sentence_*_config.json")) for key, value in read_json(path).items()
    }


def weight_files(place: Path) -> set[str]:
    """The names of the files that should hold a module's weights."""
    shards = read_json(place / "model.safetensors.index.json").get("weight_map")
    return set(map(str, shards.values())) if isinstance(shards, dict) and shards else {"model.safetensors"}


def matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern)]


def deciding_files(folder: Path) -> list[Path]:
    """The files that the vectors depend on."""
    files = set(matching(folder, SETTINGS))
    for _, place in modules(folder):
        files.update(matching(place, WEIGHTS + SETTINGS))
        files.update(matching(place, (TOKENISER,)) or matching(place, VOCABULARIES))
    return sorted(files)

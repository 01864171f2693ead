"""The files in a model's folder."""

import json
from pathlib import Path
from typing import Any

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


def modules(folder: Path) -> list[tuple[str, Path]]:
    """The class and the folder of each step. A plain transformers model lists none, and gets the usual two."""
    listing = folder / "modules.json"
    steps = []
    for entry in read_json(listing, list):
        match entry:
            case {"type": str(kind), "path": str(path)} if (folder / path).is_relative_to(folder) and ".." not in path:
                steps.append((kind, folder / path))
            case _:
                raise FileError(listing, "each module should have a type, and a path inside the encoder's folder")
    return steps or [(f"sentence_transformers.models.{kind}", folder) for kind in ("Transformer", "Pooling")]


def matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern)]


def deciding_files(folder: Path) -> list[Path]:
    """The files that the vectors depend on."""
    files = set(matching(folder, SETTINGS))
    for _, place in modules(folder):
        files.update(matching(place, WEIGHTS + SETTINGS))
        files.update(matching(place, (TOKENISER,)) or matching(place, VOCABULARIES))
    return sorted(files)

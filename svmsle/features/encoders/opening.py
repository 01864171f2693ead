"""From a user's choice, or a saved description, to an encoder."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from svmsle.errors import InputError
from svmsle.features.encoders import hub
from svmsle.features.encoders.changes import Changes
from svmsle.features.encoders.custom import CustomEncoder, Encodes
from svmsle.features.encoders.encoder import Encoder
from svmsle.features.encoders.identity import Identity, fingerprint_of
from svmsle.features.encoders.networks.choosing import precision_and_depth
from svmsle.features.encoders.prefixes import prefix_for
from svmsle.features.encoders.pretrained import PretrainedEncoder
from svmsle.features.encoders.safety import check_folder
from svmsle.formats.npz import Arrays

EncoderChoice = bool | str | os.PathLike[str] | Encodes

ENGLISH_MODEL = "intfloat/e5-small-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def open_encoder(choice: EncoderChoice, language: str) -> Encoder:
    """Open the default model for the language (True), a hub name, a folder, or an object with `encode(sentences)`.

    A model that is not on this machine is downloaded.
    """
    if choice is True:
        return _open_pretrained(ENGLISH_MODEL if language == "en" else MULTILINGUAL_MODEL)
    if isinstance(choice, str | os.PathLike):
        if choice:
            return _open_pretrained(choice)
    elif isinstance(choice, Encodes) and not isinstance(choice, type):
        return CustomEncoder(choice)
    raise InputError(
        f"encoder must be True, a model's name, a folder or an object with encode(sentences), but is {choice!r:.60}"
    )


def reopen_encoder(description: Mapping[str, Any], arrays: Arrays | None = None) -> Encoder:
    """The encoder that gave this description and state. Its model is looked for, and checked, at first use."""
    identity = Identity.from_description(description)
    if "tuned" in description:
        changes = Changes.restored(arrays or {})
        if changes.digest != description["tuned"]:
            raise InputError("the tuned weights are not those that the model records")
        identity = identity._replace(changes=changes)
    return PretrainedEncoder(identity)


def _open_pretrained(choice: str | os.PathLike[str]) -> Encoder:
    path = os.path.expanduser(choice)
    if os.path.isdir(path):
        name = os.path.abspath(path)
        folder, revision = Path(name), None
    elif isinstance(choice, str) and hub.is_name(choice):
        name = choice if "/" in choice else f"sentence-transformers/{choice}"
        folder = hub.snapshot(name)
        revision = folder.name
    else:
        raise InputError(f"the encoder {path!r} is neither a folder nor a model's name such as {ENGLISH_MODEL}")
    check_folder(folder)
    precision, depth = precision_and_depth(folder)
    return PretrainedEncoder(
        Identity(name, revision, fingerprint_of(folder), prefix_for(name, folder), precision, depth)
    )

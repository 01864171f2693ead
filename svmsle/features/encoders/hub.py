"""Get a model's files from the Hugging Face hub, going to the network only for what this machine lacks."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from svmsle.errors import InputError
from svmsle.features.encoders.folder import SETTINGS, TOKENISER, VOCABULARIES, WEIGHTS, matching
from svmsle.formats.files import damage_in

PATIENCE_SECONDS = 5
# People set these to years, to mean no limit, and the HTTP library overflows on a wait of over 24 days.
_TIMEOUTS = ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT")
_LONGEST_TIMEOUT = 24 * 60 * 60
REFUSALS = {
    401: "the hub wants a valid token (401): renew HF_TOKEN or your login, drop both for a public model",
    403: "access is forbidden (403): let HF_TOKEN read the model, allow the hub in your proxy or firewall",
    429: "the hub is limiting your requests (429): wait a few minutes, set HF_TOKEN for a higher limit",
}

_NAMES = (*WEIGHTS, *SETTINGS, TOKENISER, *VOCABULARIES)
# Modules have folders such as 1_Pooling. Other folders hold the same model for other runtimes.
WANTED = [*_NAMES, *(f"[0-9]_*/{name}" for name in _NAMES)]
UNWANTED = ["[!0-9]*/*"]


def is_name(text: str) -> bool:
    return re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", text, re.ASCII) is not None


def snapshot(name: str, revision: str | None = None) -> Path:
    """The folder of a model, which is named after its commit. If the revision is gone, it is that of the latest."""
    from huggingface_hub import errors

    try:
        return _on_disk(name, revision) or _download(name, revision)
    except errors.RevisionNotFoundError as error:
        if revision is None:
            raise InputError(f"the encoder {name!r} has no main branch on the hub") from error
        return snapshot(name)
    except errors.GatedRepoError as error:
        raise InputError(f"the encoder {name!r} is gated: accept its terms on the hub and set HF_TOKEN") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"the encoder {name!r} is neither a folder nor a model on the Hugging Face hub: "
            "check the name, and set HF_TOKEN if the model is private"
        ) from error
    except Exception as error:  # The hub's client lets through the errors of whichever HTTP library it uses.
        raise InputError(
            f"the encoder {name!r} is not on this machine and could not be downloaded{_cause_and_remedy(error)}, "
            "or name a folder that holds the model"
        ) from error


def _cause_and_remedy(error: Exception) -> str:
    from huggingface_hub.errors import HfHubHTTPError

    # A refusal of one of the files is wrapped in an error that blames the connection.
    for failure in error, error.__cause__:
        if isinstance(failure, HfHubHTTPError) and failure.response.status_code in REFUSALS:
            return f", as {REFUSALS[failure.response.status_code]}"
    return f" ({damage_in(error)[:120]}): check the name and run once with a network"


def _on_disk(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import errors, get_cached_repo_tree

    try:
        folder = _fetch(name, revision, local_files_only=True)
    except errors.LocalEntryNotFoundError:
        return None
    try:
        get_cached_repo_tree(name, revision=folder.name)
    except errors.CachedRepoTreeNotFoundError:
        # Without the list of files nothing has checked the copy, and another program may have taken only a part.
        if not (matching(folder, WEIGHTS) and (folder / "modules.json").exists()):
            return None
    return folder


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import model_info

    with _quiet(), _client_settings():
        # A download retries, with time limits that the environment can lift. This one request does neither.
        model_info(name, revision=revision, timeout=PATIENCE_SECONDS)
        logging.getLogger("svmsle.downloads").warning("downloading the encoder %s, on this first use only", name)
        return _fetch(name, revision, local_files_only=False)


def _fetch(name: str, revision: str | None, local_files_only: bool) -> Path:
    from huggingface_hub import snapshot_download

    folder = snapshot_download(
        name, revision=revision, allow_patterns=WANTED, ignore_patterns=UNWANTED, local_files_only=local_files_only
    )
    return Path(folder)


@contextmanager
def _client_settings() -> Iterator[None]:
    """By default the client reports its transfers and its surroundings. Its variables are read only on import."""
    from huggingface_hub import constants

    settings = {name: min(getattr(constants, name), _LONGEST_TIMEOUT) for name in _TIMEOUTS}
    settings["HF_HUB_DISABLE_TELEMETRY"] = True
    before = {name: getattr(constants, name) for name in settings}
    vars(constants).update(settings)
    try:
        yield
    finally:
        vars(constants).update(before)


@contextmanager
def _quiet() -> Iterator[None]:
    from huggingface_hub.utils import disable_progress_bars

    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with disable_progress_bars():
            yield
    finally:
        logger.setLevel(level)

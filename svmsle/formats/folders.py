"""Find and read the files of a folder of documents."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from svmsle.errors import FileError, abridged
from svmsle.formats.decoding import decode, warn_of_guess
from svmsle.formats.detection import format_by_name

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r"}


def files_in(folder: Path) -> list[str]:
    """Paths within the folder, in order, without hidden and system files."""

    def is_wanted(name: str) -> bool:
        return not name.startswith((".", "~$")) and not name.endswith("~") and name.lower() not in _SYSTEM_FILES

    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        subfolders[:] = filter(is_wanted, subfolders)
        steps = Path(parent).relative_to(folder).parts
        files += [(*steps, name) for name in names if is_wanted(name)]
    return ["/".join(steps) for steps in sorted(files)]


def class_of(file: str) -> str | None:
    """A file's label is the name of the top subfolder that it is in, if any."""
    return file.partition("/")[0] if "/" in file else None


def check_class_folders(folder: Path, files: list[str]) -> None:
    if files and not any(map(class_of, files)):
        raise FileError(
            folder,
            f"has no class folders, only files ({abridged(files, 3)}); put each document in a folder named after its "
            "class or, to read one document to a line, join the files into one and start each line with its label, "
            "as in: __label__pos Works well.",
        )


def refuse_tables(folder: Path, files: list[str]) -> None:
    """Read as one document, a table's rows and labels would run together."""
    documents = list(filter(class_of, files)) or files
    if documents and all(map(format_by_name, documents)):
        raise FileError(
            folder,
            f"holds tables ({abridged(documents, 3)}) and not documents; name one of them, or join them into one",
        )


def read_files(folder: Path, files: list[str], encoding: str | None) -> Iterator[tuple[str, str]]:
    """Each file with its text."""
    has_classes = any(map(class_of, files))
    guessed = []
    for file in files:
        path = os.path.join(folder, file)
        with open(path, "rb", buffering=0) as opened:
            content = opened.read()
        try:
            text, is_guess = decode(path, content, encoding)
        except FileError:
            if class_of(file) or not has_classes:
                raise
            warnings.warn(f"{path} is beside the class folders and is not text, so it is left out", stacklevel=2)
            continue
        if is_guess:
            guessed.append(file)
        yield file, text
    if guessed:
        warn_of_guess(f"{folder}: {abridged(guessed, 3)}")

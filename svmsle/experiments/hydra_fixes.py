"""What Hydra 1.3 needs to run everywhere, and to speak of a bad file or argument in one line."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigSource

from svmsle.errors import FileError, InputError

_read_header = ConfigSource._get_header_dict


def _header(text: str) -> dict[str, str | None]:
    """Hydra overlooks a `@package` line that follows a byte order mark, and refuses one with a tab."""
    return _read_header(text.removeprefix("\ufeff").replace("\t", " "))


def _accept_any_help(*_: Any) -> None:
    """From Python 3.14 argparse checks that help is a string, and one of Hydra's is an object that prints as one."""


@contextmanager
def mended_hydra() -> Iterator[None]:
    ConfigSource._get_header_dict = staticmethod(_header)  # type: ignore[method-assign, assignment]
    if sys.version_info >= (3, 14):
        argparse.ArgumentParser._check_help = _accept_any_help
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, where it would print them and exit.
    try:
        yield
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark is not None
        has_tab = "\\t" in str(error.problem)
        cause = "has a tab, which YAML does not allow; use spaces" if has_tab else f"is not YAML: {error.problem}"
        raise FileError(error.problem_mark.name, cause, error.problem_mark.line + 1) from error
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise InputError(f"a config file is not UTF-8 text; save it as that ({_first_line(error)})") from error
    except HydraException as error:
        raise InputError(_explained(error)) from error


def _explained(error: HydraException) -> str:
    cause = _first_line(error.__cause__) if error.__cause__ else ""
    message = " ".join(str(error).split())
    if "Key 'experiment' not in" in message:
        return "an experiment file must start with the line '# @package _global_'"
    return f"{message} ({cause})" if cause and cause not in message else message


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]

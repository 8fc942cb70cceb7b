"""The wording of the report and the export, in one language."""

from functools import cache
from importlib.resources import files

import yaml

from psi_core.errors import InputError

_LANGUAGES = ("en", "zh")


def asset(name: str) -> str:
    return (files("psi_core.report") / "assets" / name).read_text(encoding="utf-8")


@cache
def words(language: str) -> dict[str, str]:
    if language not in _LANGUAGES:
        raise InputError(f"No report in '{language}'. Use {' or '.join(_LANGUAGES)}.")
    return {key: pair[_LANGUAGES.index(language)] for key, pair in yaml.safe_load(asset("words.yaml")).items()}

"""Reads the YAML file: decoding, ${ENV} expansion, and errors that name the place."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from psi_core.config.project import ProjectConfig
from psi_core.decoding import read_text
from psi_core.errors import InputError
from psi_core.redaction import protect, redact

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)(?::-([^}]*))?\}")
_SHORTEST_HIDDEN_VALUE = 8
# Only the console needs it, and says so itself.
_CONSOLE_PASSWORD = ("ui", "password")
_MAX_BYTES = 10_000_000
_SETTINGS_EXPECTED = "expected `key: value` settings here, each with a half-width colon and a space after it."
# pydantic's own words for these name Python's types.
_WRONG_SHAPE = {
    "model_type": _SETTINGS_EXPECTED,
    "dict_type": _SETTINGS_EXPECTED,
    "list_type": "expected a list here, like [a, b].",
    "missing": "this setting is required.",
}


class ConfigError(InputError):
    """Settings are wrong. Each of `places` is the keys and positions that lead to one."""

    def __init__(self, reason: str, places: Sequence[tuple[Any, ...]] = ()) -> None:
        super().__init__(reason)
        self.places = places


class _Loader(yaml.CSafeLoader):
    """Types only what cannot be misread, so that a factor `no` and a password `0123` stay text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag not in self.yaml_constructors:
            # The library would quote the tag, which is most often a password that starts with '!'.
            raise yaml.MarkedYAMLError(problem="a value that starts with ! needs quotes", problem_mark=node.start_mark)
        # Built depth first, so that an anchor that holds itself is refused.
        return super().construct_object(node, deep=True)


for _tag, _pattern in [
    ("null", "~|null|"),
    ("bool", "true|false|True|False"),
    ("int", "0|-?[1-9][0-9]*"),
    ("merge", "<<"),
]:
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def load[P: ProjectConfig](path: Path, model: type[P]) -> P:
    return validate(path, model, read_settings(path))


def load_for_reading(path: Path) -> ProjectConfig:
    """Only what reading the history needs, so that an analyst does without warehouse and channel secrets."""
    return validate_for_reading(path, read_settings(path))


def validate_for_reading(path: Path, settings: dict[str, Any]) -> ProjectConfig:
    data = {key: value for key, value in settings.items() if key in ProjectConfig.model_fields}
    return validate(path, ProjectConfig, data, optional=("source",))


def read_settings(path: Path) -> dict[str, Any]:
    return _parse(path, _read_text(path))


def read_intact_settings(path: Path) -> dict[str, Any]:
    """Of a file that is not valid YAML, the top-level settings that are, and the channels above the error."""
    settings: dict[str, Any] = {}
    for block in re.split(r"(?m)^(?=\w+:)", _read_text(path)):
        lines = block.splitlines(keepends=True)
        ends = range(len(lines), 0, -1) if block.startswith("channels:") else [len(lines)]
        for end in ends:
            with suppress(InputError):
                settings |= _parse(path, "".join(lines[:end]))
                break
    return settings


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no config file {path}. Name another, or draft one with `psi-monitor init`.")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over {_MAX_BYTES:,} bytes, too large for a config.")
    try:
        return read_text(path)
    except UnicodeError:
        raise InputError(f"{path} is not readable text. Save it as UTF-8.") from None


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        data = yaml.load(text, _Loader)
    # The last three come from a tag such as !!int on what is no such value.
    except (yaml.YAMLError, ValueError, AttributeError, KeyError) as error:
        # The library's own message quotes the line, which may hold a password.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "not valid YAML")
        raise InputError(
            f"{path}, line {mark.line + 1 if mark else 1}: {problem}. Indent with spaces, not tabs, use "
            "half-width colons and commas, and put ${NAME}, passwords and Windows paths in 'single quotes'."
        ) from None
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold `key: value` settings, such as `monitors:`.")
    return data


def validate[P: ProjectConfig](path: Path, model: type[P], data: dict[str, Any], optional: tuple[str, ...] = ()) -> P:
    """Under the `optional` keys, a variable may be unset."""
    unset: list[tuple[tuple[Any, ...], str]] = []
    filled = _expand(data, (), unset)
    problems = [
        (place, f"the environment variable {name} is not set.")
        for place, name in unset
        if not set(place) & set(optional) and place != _CONSOLE_PASSWORD
    ]
    try:
        project = model.model_validate(filled, context={"folder": path.absolute().parent, "file": str(path.resolve())})
    except ValidationError as error:
        explained = {_place(place) for place, _ in problems}
        for detail in error.errors(include_input=False):
            # A channel's type stands in the location, but not in the file.
            place = tuple(p for i, p in enumerate(detail["loc"]) if (i, detail["loc"][0]) != (2, "channels"))
            if _place(place) not in explained:
                problem = _WRONG_SHAPE.get(detail["type"], detail["msg"])
                problems.append((place, problem.removeprefix("Value error, ")))
    if problems:
        error_lines = [f"{path.name}: {_place(place)}: {redact(problem)}" for place, problem in problems]
        raise ConfigError("\n".join(error_lines), [place for place, _ in problems])
    return project


def _place(parts: tuple[Any, ...]) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".") or "top level"


def expanded(data: Any) -> Any:
    """With the variables that are set filled in."""
    return _expand(data, (), [])


def _expand(data: Any, place: tuple[Any, ...], unset: list[tuple[tuple[Any, ...], str]]) -> Any:
    if isinstance(data, dict):
        return {key: _expand(value, (*place, key), unset) for key, value in data.items()}
    if isinstance(data, list):
        return [_expand(value, (*place, i), unset) for i, value in enumerate(data)]

    def value_of(match: re.Match[str]) -> str:
        escaped, name, default = match.groups()
        if escaped:
            return match[0][1:]
        value = os.environ.get(name)
        if value and len(value) >= _SHORTEST_HIDDEN_VALUE:
            # It may be a secret wherever it stands, in a query too.
            protect(value, f"${{{name}}}")
        if value is None and default is None:
            unset.append((place, name))
            return match[0]
        return value or default or ""

    return _VARIABLE.sub(value_of, data) if isinstance(data, str) else data

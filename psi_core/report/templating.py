"""The templates' environment, which the report, the console and the pack share."""

import base64
import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import get_args

import jinja2

from psi_core.explain import sentences
from psi_core.stats.severity import SEVERITIES
from psi_core.verdicts.verdict import Verdict
from psi_core.wording import Language, say, shown_label, worded
from psi_core.wording.catalogue import section
from psi_core.wording.formats import FORMATS

ASSETS = Path(__file__).with_name("assets")


def _script_hash(script: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _words(language: Language) -> dict[str, str]:
    """The texts that need no plural form, and the names of the heat map's states. Scripts get these too."""
    terms = {name: f"term.verdict.{name}" for name in get_args(Verdict)}
    terms |= {name: f"term.severity.{name}" for name in SEVERITIES}
    terms["replaced"] = "term.state.rebaselined"
    shared = {name: say(key, language).capitalize() for name, key in terms.items()}
    return section("report", language) | shared | {"sentence_gap": say("term.sentence_gap", language)}


def environment(language: Language, *folders: Path) -> jinja2.Environment:
    """Finds templates in `folders`, then in assets/. `say` takes a key without a dot from report.yaml."""
    loader = jinja2.FileSystemLoader([*folders, ASSETS])
    made = jinja2.Environment(
        loader=loader,
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= FORMATS
    made.filters["worded"] = lambda text: worded(text, language)
    made.filters["label"] = lambda label: shown_label(label, language)
    made.filters["sentence_case"] = lambda text: text[:1].upper() + text[1:]
    made.filters["script_hash"] = _script_hash
    made.globals |= {
        "language": language,
        "release": version("psi-monitor"),
        "assets": cache(lambda *names: "\n".join(loader.get_source(made, name)[0] for name in names)),
        "sentences": sentences,
        "words": _words(language),
        "say": lambda key, **values: say(key if "." in key else f"report.{key}", language, **values),
    }
    return made

"""The factors that are one model's, which has rows, a baseline or bins of its own. Each is named model::input."""

from collections.abc import Sequence

from psi_core.config.models import ModelConfig
from psi_core.config.source import SourceConfig
from psi_core.limits import MAX_NAME_LENGTH

OWNED = "::"


def own_name(model: ModelConfig, factor: str) -> str:
    return f"{model.name}{OWNED}{factor}"


def originals(models: Sequence[ModelConfig]) -> dict[str, str]:
    """For each name that a model's own factor can have, the factor that it takes its column and settings from."""
    return {own_name(model, name): name for model in models for name in (model.score, *model.inputs)}


def with_own_names(models: Sequence[ModelConfig]) -> tuple[ModelConfig, ...]:
    """The models, with the names that their scores and inputs are monitored under.

    Models with the same rows and baseline share a factor, which is named after the first of them to use it.
    A score keeps its plain name unless other rows have taken that.
    """
    taken = {name for model in models if not model.is_apart for name in (model.score, *model.inputs)}
    given: dict[tuple[object, ...], str] = {}

    def name_for(model: ModelConfig, factor: str) -> str:
        keeps_name = factor == model.score and factor not in taken
        key = model.where, repr(model.baseline), factor
        name = given.setdefault(key, factor if keeps_name else own_name(model, factor))
        taken.add(name)
        if len(name) > MAX_NAME_LENGTH:
            raise ValueError(f"'{name}' is over {MAX_NAME_LENGTH} characters. Shorten the model's name.")
        return name

    renamed = []
    for model in models:
        names = {name: name for name in (model.score, *model.inputs)}
        if model.is_apart:
            names = {name: name_for(model, name) for name in names}
        changes = {
            "score": names[model.score],
            "factors": [names[name] for name in model.inputs],
            "points": {names.get(name, name): points for name, points in model.points.items()},
            "importance": {names.get(name, name): weight for name, weight in model.importance.items()},
        }
        renamed.append(model.model_copy(update=changes))
    return tuple(renamed)


def narrowed_config[S: SourceConfig](source: S, where: str) -> S:
    # The line breaks keep a comment in one condition from swallowing the next.
    both = " AND ".join(f"(\n{condition}\n)" for condition in (source.where, where) if condition)
    return source.model_copy(update={"where": both})

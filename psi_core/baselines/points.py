"""A scorecard's points for each bin of a baseline version."""

from psi_core.config.project import Monitor
from psi_core.errors import InputError, did_you_mean
from psi_core.history.baselines import UNNAMED_MODEL, BaselineVersion


def points_by_model(monitor: Monitor, version: BaselineVersion) -> dict[str, list[float]]:
    """Imported points, overridden by those in the config. A bin that the config leaves out has 0 here."""
    points, labels = dict(version.points), [b.label for b in version.binning.bins]
    if len(monitor.models) == 1 and UNNAMED_MODEL in points:
        points = {monitor.models[0].name: points.pop(UNNAMED_MODEL)} | points
    for model in monitor.models:
        if given := model.points.get(version.factor):
            by_label = {_own_label(label, labels, model.name, version.factor): n for label, n in given.items()}
            points[model.name] = [by_label.get(label, 0.0) for label in labels]
    return points


def bins_without_points(monitor: Monitor, version: BaselineVersion) -> dict[str, list[int]]:
    """For each model whose points are in the config, the positions of the bins that it leaves out."""
    labels, left_out = [b.label for b in version.binning.bins], {}
    for model in monitor.models:
        if given := model.points.get(version.factor):
            own = {_own_label(label, labels, model.name, version.factor) for label in given}
            left_out[model.name] = [at for at, label in enumerate(labels) if label not in own]
    return left_out


def _own_label(given: str, labels: list[str], model: str, factor: str) -> str:
    own = given if given in labels else {_as_typed(label): label for label in labels}.get(_as_typed(given))
    if own is None:
        raise InputError(
            f"Model {model} has points for '{given}', which is no bin of {factor}."
            f"{did_you_mean(given, labels)} Its bins: {', '.join(labels)}."
        )
    return own


def _as_typed(label: str) -> str:
    """A label as a plain keyboard writes it."""
    return label.translate({ord("–"): "-", ord("−"): "-", ord("≥"): ">=", ord("≤"): "<=", ord(" "): None})

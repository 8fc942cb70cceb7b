"""Whether a monitor's source still holds the rows that its history was counted from."""

from psi_core.baselines.create import watched_versions
from psi_core.baselines.fingerprints import mismatch
from psi_core.baselines.samples import open_source
from psi_core.config.project import Monitor
from psi_core.errors import InputError, PsiError
from psi_core.hashing import short_hash
from psi_core.history.database import History
from psi_core.history.owners import read_owner, refuse_monitor, take_monitor
from psi_core.history.periods import read_row_counts
from psi_core.runs.verifying import count_again
from psi_core.wording import phrase

_PERIODS_COMPARED = 7
_CONNECTION_SETTINGS = {"url", "file", "connect_args", "timeout", "retries"}


def source_key(monitor: Monitor) -> str:
    """A hash of the settings that choose the rows and their periods. No password goes into it."""
    config, source = monitor.config, monitor.config.source
    place = source.url.get_secret_value().rpartition("@")[2].partition("?")[0] if source.url else source.path
    settings = source.model_dump(mode="json", exclude=_CONNECTION_SETTINGS, exclude_defaults=True)
    if config.baseline and not config.baseline.source:
        # It chooses the baseline's rows too, so a change to it already asks for a refit.
        settings.pop("where", None)
    return short_hash(config.date_column, place, sorted(settings.items()))


def claim(monitor: Monitor, history: History) -> None:
    """Records that the stored monitor is this config's, or raises if the config now means other rows."""
    owner, key = read_owner(history, monitor.name), source_key(monitor)
    try:
        is_same = owner.source in (None, key) or _gives_stored_counts(monitor, history)
    except PsiError:
        if owner.config_file != monitor.config_file:
            refuse_monitor(history, monitor.name, monitor.config_file)
        raise
    take_monitor(history, monitor, key if is_same else owner.source)


def adopt(monitor: Monitor, history: History) -> None:
    """The user says that the history is to go on with this source, whatever it holds."""
    with history.monitor_lock(monitor.name):
        before, key = read_owner(history, monitor.name), source_key(monitor)
        take_monitor(history, monitor, key)
        if before.config_file not in (None, monitor.config_file) and before.source != key:
            # That config's rows are no longer the ones that are watched, so its `status` must not say ok.
            refuse_monitor(history, monitor.name, str(before.config_file))


def _gives_stored_counts(monitor: Monitor, history: History) -> bool:
    """False if it has no rows to tell by. Raises if most of the latest periods count differently."""
    stored_rows = read_row_counts(history, monitor)
    periods = sorted(period for period, rows in stored_rows.items() if rows)[-_PERIODS_COMPARED:]
    if not periods:
        return True
    versions = [v[-1] for v in watched_versions(monitor, history).values() if not mismatch(monitor, v[-1])]
    with open_source(monitor) as source:
        rows, changed = count_again(monitor, history, source, versions, periods)
    filled = [period for period in periods if rows[period]]
    unlike = [period for period in filled if period in changed or rows[period] != stored_rows[period]]
    # A few may differ by rows that came late.
    if 2 * len(unlike) > len(filled):
        raise InputError(phrase("guard.source_changed", period=unlike[-1]))
    return bool(filled)

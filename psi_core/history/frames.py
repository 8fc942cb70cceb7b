"""The history as a DataFrame."""

from pathlib import Path

import pandas as pd

from psi_core.config.loading import load_for_reading
from psi_core.errors import InputError, did_you_mean
from psi_core.history.baselines import stored_monitors
from psi_core.history.database import History
from psi_core.history.results import Selection
from psi_core.history.tables import results


def read_history(
    where: str | Path = "psi.yaml", monitor: str | None = None, *, all_versions: bool = False
) -> pd.DataFrame:
    """The rows of psi_history. `where` is a config file, or the URL of the history database."""
    url = str(where) if "://" in str(where) else load_for_reading(Path(where)).history.get_secret_value()
    measures = [column for column in results.c if not column.primary_key]
    with History(url, create=False) as history:
        known = stored_monitors(history)
        if monitor and monitor not in known:
            raise InputError(f"The history has no monitor '{monitor}'.{did_you_mean(monitor, known)}")
        rows = [
            {"monitor": name, **row._asdict()}
            for name in ([monitor] if monitor else known)
            for row in Selection(name, all_versions=all_versions).read(history, *measures)
        ]
    frame = pd.DataFrame(rows, columns=results.c.keys())
    return frame.assign(period_start=pd.to_datetime(frame["period_start"]))

"""Every table of the history database, as the newest migration leaves it."""

import sqlalchemy as sa
from sqlalchemy import Column, Date, Double, Integer

from psi_core.history.types import DOCUMENT, LONG_TEXT, Instant, exact_text

metadata = sa.MetaData()
NAME, WORD = exact_text(128), exact_text(32)


def _table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(name, metadata, *parts, mysql_charset="utf8mb4")


monitors = _table(
    "psi_monitors",
    Column("monitor", NAME, primary_key=True),
    Column("left_out", DOCUMENT),
    # Catching up never goes back before this period.
    Column("first_period", Date),
    # The latest period that alerting has judged.
    Column("alert_cursor", Date),
    # A hash of the settings that chose its rows, and the config that last ran it.
    Column("source", WORD),
    Column("config_file", LONG_TEXT),
    # Configs that have a monitor of the same name on other data.
    Column("refused_files", DOCUMENT),
)

baselines = _table(
    "psi_baselines",
    Column("monitor", NAME, primary_key=True),
    Column("factor", NAME, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("fingerprint", WORD, nullable=False),
    Column("period_length", WORD, nullable=False),
    Column("timezone", NAME, nullable=False),
    Column("effective_from", Date),
    Column("origin", WORD, nullable=False),
    Column("sample", LONG_TEXT, nullable=False),
    Column("reason", LONG_TEXT, nullable=False),
    Column("author", LONG_TEXT, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("binning", DOCUMENT, nullable=False),
    Column("counts", DOCUMENT, nullable=False),
    Column("segments", DOCUMENT, nullable=False),
    Column("points", DOCUMENT, nullable=False),
    # `sample` in English is for SQL; this is the same as data, for readers in any language.
    Column("sample_phrase", DOCUMENT),
)

baseline_periods = _table(
    "psi_baseline_periods",
    Column("monitor", NAME, primary_key=True),
    Column("factor", NAME, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("periods", DOCUMENT, nullable=False),
)

periods = _table(
    "psi_periods",
    Column("monitor", NAME, primary_key=True),
    Column("period_length", WORD, primary_key=True),
    Column("period_start", Date, primary_key=True),
    Column("row_count", sa.BigInteger, nullable=False),
    Column("plan", WORD, nullable=False),
    Column("failures", DOCUMENT, nullable=False),
    Column("counted_at", Instant, nullable=False),
    Column("pending", Integer, nullable=False),
    Column("alert_state", WORD),
    # The breaches that alerting has dealt with, so that a recount or a new setting shows which are new.
    Column("heard", DOCUMENT),
)

result_periods = _table(
    "psi_result_periods",
    Column("id", Integer, primary_key=True),
    Column("monitor", NAME, nullable=False),
    Column("period_start", Date, nullable=False),
    Column("period_length", WORD, nullable=False),
    sa.Index("psi_result_periods_by_start", "monitor", "period_start", "period_length", unique=True),
)

result_series = _table(
    "psi_result_series",
    Column("id", Integer, primary_key=True),
    Column("monitor", NAME, nullable=False),
    Column("period_length", WORD, nullable=False),
    Column("factor", NAME, nullable=False),
    Column("segment_column", NAME, nullable=False),
    Column("segment_value", NAME, nullable=False),
    Column("comparison", WORD, nullable=False),
    Column("baseline_version", Integer, nullable=False),
    Column("empty_bin_rule", NAME, nullable=False),
    Column("thresholds", NAME, nullable=False),
    Column("baseline_counts", LONG_TEXT, nullable=False),
    sa.Index("psi_result_series_by_factor", "monitor", "factor", "segment_column", "segment_value"),
)

result_values = _table(
    "psi_result_values",
    Column("period_id", Integer, primary_key=True, autoincrement=False),
    Column("series_id", Integer, primary_key=True, autoincrement=False),
    Column("psi", Double, nullable=False),
    # From 0 for stable.
    Column("severity", sa.SmallInteger, nullable=False),
    Column("p_value", Double, nullable=False),
    Column("row_count", sa.BigInteger, nullable=False),
    Column("top_bin", LONG_TEXT),
    Column("top_bin_share", Double, nullable=False),
    # NULL where the series has them.
    Column("reference_counts", LONG_TEXT),
    Column("current_counts", LONG_TEXT, nullable=False),
    Column("missing_count", sa.BigInteger, nullable=False),
    Column("below_range", sa.BigInteger, nullable=False),
    Column("above_range", sa.BigInteger, nullable=False),
    Column("approved_count", sa.BigInteger, nullable=False),
    Column("other_values", LONG_TEXT),
)

# The view that joins those three. Results are read through it, by users too.
results = sa.table(
    "psi_history",
    *map(sa.column, ("monitor", "period_length")),
    sa.column("period_start", Date),
    *map(sa.column, ("factor", "segment_column", "segment_value", "comparison", "baseline_version")),
    *map(sa.column, ("psi", "severity", "p_value", "row_count", "missing_rate", "top_bin", "top_bin_share")),
    *map(sa.column, ("baseline_counts", "current_counts", "missing_count", "below_range", "above_range")),
    *map(sa.column, ("approved_count", "other_values", "empty_bin_rule", "thresholds")),
)

replaced = _table(
    "psi_replaced",
    Column("monitor", NAME, primary_key=True),
    Column("period_length", WORD, primary_key=True),
    Column("period_start", Date, primary_key=True),
    # Rises with each replacement of the period's counts.
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("factor", NAME, primary_key=True),
    Column("baseline_version", Integer, nullable=False),
    Column("row_count", sa.BigInteger, nullable=False),
    Column("replaced_at", Instant, nullable=False),
    Column("counts", DOCUMENT, nullable=False),
)

approvals = _table(
    "psi_approvals",
    Column("monitor", NAME, primary_key=True),
    Column("factor", NAME, primary_key=True),
    Column("period_length", WORD, primary_key=True),
    Column("period_start", Date, primary_key=True),
    Column("baseline_version", Integer, primary_key=True, autoincrement=False),
    Column("plan", WORD, nullable=False),
    Column("counts", DOCUMENT, nullable=False),
)

outcomes = _table(
    "psi_outcomes",
    Column("monitor", NAME, primary_key=True),
    Column("outcome", NAME, primary_key=True),
    Column("cohort_length", WORD, primary_key=True),
    Column("cohort_start", Date, primary_key=True),
    Column("factor", NAME, primary_key=True),
    Column("baseline_version", Integer, primary_key=True, autoincrement=False),
    Column("plan", WORD, nullable=False),
    Column("mature", sa.Boolean, nullable=False),
    Column("settled", sa.Boolean, nullable=False),
    Column("changed_on", Date),
    Column("counts", DOCUMENT),
    Column("segments", DOCUMENT, nullable=False),
)

runs = _table(
    "psi_runs",
    Column("id", Integer, primary_key=True),
    Column("monitor", NAME, nullable=False),
    Column("kind", WORD, nullable=False),
    Column("release_version", WORD, nullable=False),
    Column("config_hash", WORD, nullable=False),
    Column("started_at", Instant, nullable=False),
    Column("finished_at", Instant),
    Column("outcome", WORD, nullable=False),
    Column("error", LONG_TEXT),
    Column("statements", LONG_TEXT),
    # Likewise, `error` as data.
    Column("failures", DOCUMENT),
    sa.Index("psi_runs_by_monitor", "monitor", "id"),
)

incidents = _table(
    "psi_incidents",
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("monitor", NAME, nullable=False),
    Column("factor", NAME, nullable=False),
    Column("segment_column", NAME, nullable=False),
    Column("segment_value", NAME, nullable=False),
    Column("kind", WORD, nullable=False),
    Column("status", WORD, nullable=False),
    Column("severity", WORD, nullable=False),
    Column("first_period", Date, nullable=False),
    Column("last_period", Date, nullable=False),
    Column("state", DOCUMENT, nullable=False),
    sa.Index("psi_incidents_by_status", "status", "monitor"),
)

alert_log = _table(
    "psi_alert_log",
    Column("id", Integer, primary_key=True),
    Column("incident", Integer),
    Column("logged_at", Instant, nullable=False),
    Column("author", LONG_TEXT, nullable=False),
    Column("action", WORD, nullable=False),
    Column("note", LONG_TEXT, nullable=False),
    # For a line without an incident: those of the config that wrote it.
    Column("monitors", DOCUMENT),
    # `note` in English is for SQL; this is the same as data.
    Column("terms", DOCUMENT),
)

silences = _table(
    "psi_silences",
    Column("id", Integer, primary_key=True),
    Column("monitor", NAME),
    Column("factor", NAME),
    Column("ends_at", Instant, nullable=False),
    Column("reason", LONG_TEXT, nullable=False),
    Column("author", LONG_TEXT, nullable=False),
    Column("starts_at", Instant),
    Column("kind", WORD),
    # Those of the config that set it, since other configs may share the history.
    Column("monitors", DOCUMENT),
)

outbox = _table(
    "psi_outbox",
    Column("id", Integer, primary_key=True),
    Column("channel", NAME, nullable=False),
    Column("digest", DOCUMENT, nullable=False),
    Column("status", WORD, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("sent_at", Instant),
    Column("attempts", Integer, nullable=False),
    Column("error", LONG_TEXT),
    Column("remaining", DOCUMENT),
    sa.Index("psi_outbox_by_status", "status"),
)

# Small facts by name: when the last reminder went out, a robot's recent sends.
marks = _table(
    "psi_marks",
    Column("name", NAME, primary_key=True),
    Column("value", DOCUMENT, nullable=False),
)

"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Column, Date, Double, Integer

from psi_core.history.types import DOCUMENT, LONG_TEXT, Instant, exact_text

revision = "0001"
down_revision = None
NAME, WORD = exact_text(128), exact_text(32)


# MySQL commits each statement, so an interrupted upgrade must be able to start again.
def _create(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(name, *columns, if_not_exists=True, mysql_charset="utf8mb4")


def _create_index(name: str, table: str, columns: list[str]) -> None:
    if name not in {index["name"] for index in sa.inspect(op.get_bind()).get_indexes(table)}:
        op.create_index(name, table, columns)


def upgrade() -> None:
    _create(
        "psi_monitors",
        Column("monitor", NAME, primary_key=True),
        Column("left_out", DOCUMENT),
        Column("first_period", Date),
        Column("alert_cursor", Date),
    )
    _create(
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
    )
    _create(
        "psi_periods",
        Column("monitor", NAME, primary_key=True),
        Column("period_length", WORD, primary_key=True),
        Column("period_start", Date, primary_key=True),
        Column("row_count", sa.BigInteger, nullable=False),
        Column("plan", WORD, nullable=False),
        Column("failures", DOCUMENT, nullable=False),
        Column("counted_at", Instant, nullable=False),
        Column("pending", Integer, nullable=False),
        Column("verdict", WORD),
    )
    _create(
        "psi_history",
        Column("monitor", NAME, primary_key=True),
        Column("period_length", WORD, primary_key=True),
        Column("period_start", Date, primary_key=True),
        Column("factor", NAME, primary_key=True),
        Column("segment_column", NAME, primary_key=True),
        Column("segment_value", NAME, primary_key=True),
        Column("comparison", WORD, primary_key=True),
        Column("baseline_version", Integer, primary_key=True, autoincrement=False),
        Column("psi", Double, nullable=False),
        Column("severity", WORD, nullable=False),
        Column("p_value", Double, nullable=False),
        Column("row_count", sa.BigInteger, nullable=False),
        Column("missing_rate", Double, nullable=False),
        Column("top_bin", LONG_TEXT),
        Column("top_bin_share", Double, nullable=False),
        Column("baseline_counts", LONG_TEXT, nullable=False),
        Column("current_counts", LONG_TEXT, nullable=False),
        Column("missing_count", sa.BigInteger, nullable=False),
        Column("below_range", sa.BigInteger, nullable=False),
        Column("above_range", sa.BigInteger, nullable=False),
        Column("approved_count", sa.BigInteger, nullable=False),
        Column("other_values", LONG_TEXT),
        Column("empty_bin_rule", NAME, nullable=False),
        Column("thresholds", NAME, nullable=False),
    )
    _create(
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
    )
    _create(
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
    )
    _create(
        "psi_alert_log",
        Column("id", Integer, primary_key=True),
        Column("incident", Integer),
        Column("logged_at", Instant, nullable=False),
        Column("author", LONG_TEXT, nullable=False),
        Column("action", WORD, nullable=False),
        Column("note", LONG_TEXT, nullable=False),
    )
    _create(
        "psi_silences",
        Column("id", Integer, primary_key=True),
        Column("monitor", NAME),
        Column("factor", NAME),
        Column("ends_at", Instant, nullable=False),
        Column("reason", LONG_TEXT, nullable=False),
        Column("author", LONG_TEXT, nullable=False),
    )
    _create(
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
    )
    _create(
        "psi_marks",
        Column("name", NAME, primary_key=True),
        Column("value", DOCUMENT, nullable=False),
    )
    _create_index("psi_history_by_factor", "psi_history", ["monitor", "factor", "segment_column", "period_start"])
    _create_index("psi_runs_by_monitor", "psi_runs", ["monitor", "id"])
    _create_index("psi_incidents_by_status", "psi_incidents", ["status", "monitor"])
    _create_index("psi_outbox_by_status", "psi_outbox", ["status"])

"""Stores once what the rows of psi_history repeat, and puts a view with the same columns in the table's place."""

import sqlalchemy as sa
from alembic import op

from psi_core.history.types import LONG_TEXT, exact_text

revision = "0007"
down_revision = "0006"

_SERIES = (
    "monitor",
    "period_length",
    "factor",
    "segment_column",
    "segment_value",
    "comparison",
    "baseline_version",
    "empty_bin_rule",
    "thresholds",
)
_SHARED_COUNTS = "CASE WHEN h.comparison = 'baseline' THEN REPLACE(h.baseline_counts, ' ', '') ELSE '' END"
_COPY = [
    """INSERT INTO psi_result_periods (monitor, period_start, period_length)
    SELECT DISTINCT monitor, period_start, period_length FROM psi_history ORDER BY 1, 2""",
    f"""INSERT INTO psi_result_series ({", ".join(_SERIES)}, baseline_counts)
    SELECT DISTINCT {", ".join(_SERIES)}, {_SHARED_COUNTS} FROM psi_history h ORDER BY 1, 2, 3, 4, 5""",
    f"""INSERT INTO psi_result_values
    SELECT p.id, s.id, h.psi,
        CASE h.severity WHEN 'stable' THEN 0 WHEN 'slight' THEN 1 WHEN 'moderate' THEN 2 ELSE 3 END,
        h.p_value, h.row_count, h.top_bin, h.top_bin_share,
        CASE WHEN h.comparison <> 'baseline' THEN REPLACE(h.baseline_counts, ' ', '') END,
        REPLACE(h.current_counts, ' ', ''),
        h.missing_count, h.below_range, h.above_range, h.approved_count, h.other_values
    FROM psi_history h
    JOIN psi_result_periods p
        ON p.monitor = h.monitor AND p.period_start = h.period_start AND p.period_length = h.period_length
    JOIN psi_result_series s
        ON {" AND ".join(f"s.{name} = h.{name}" for name in _SERIES)} AND s.baseline_counts = {_SHARED_COUNTS}
    ORDER BY 1, 2""",
]
_SEVERITY = "CASE v.severity WHEN 0 THEN 'stable' WHEN 1 THEN 'slight' WHEN 2 THEN 'moderate' ELSE 'severe' END"
# SQLite has no statistics to plan by. CROSS JOIN makes it keep this order, which finds each value by its whole key.
_VIEW = """CREATE VIEW psi_history AS
    SELECT p.monitor, p.period_length, p.period_start, s.factor, s.segment_column, s.segment_value, s.comparison,
        s.baseline_version, v.psi, {severity} AS severity, v.p_value, v.row_count,
        CAST(v.missing_count AS {double}) / v.row_count AS missing_rate, v.top_bin, v.top_bin_share,
        REPLACE(COALESCE(v.reference_counts, s.baseline_counts), ',', ', ') AS baseline_counts,
        REPLACE(v.current_counts, ',', ', ') AS current_counts,
        v.missing_count, v.below_range, v.above_range, v.approved_count, v.other_values, s.empty_bin_rule, s.thresholds
    FROM psi_result_periods p CROSS JOIN psi_result_series s CROSS JOIN psi_result_values v
    WHERE s.monitor = p.monitor AND s.period_length = p.period_length AND v.period_id = p.id AND v.series_id = s.id"""
# PostgreSQL ties grants and users' own views to the table itself. This gives the statements that make them again.
_ATTACHED = """
    SELECT 'GRANT SELECT ON psi_history TO ' || COALESCE(NULLIF(a.grantee, 0)::regrole::text, 'PUBLIC')
    FROM pg_class c, aclexplode(c.relacl) a WHERE c.oid = 'psi_history'::regclass AND a.privilege_type = 'SELECT'
    UNION
    SELECT 'CREATE OR REPLACE VIEW ' || c.oid::regclass::text
        || COALESCE(' WITH (' || array_to_string(c.reloptions, ', ') || ')', '') || ' AS ' || pg_get_viewdef(c.oid)
    FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class c ON c.oid = r.ev_class
    WHERE d.refobjid = 'psi_history'::regclass AND d.classid = 'pg_rewrite'::regclass AND c.relkind = 'v'"""


def upgrade() -> None:
    """MySQL commits each change of schema, so an interrupted upgrade must be able to start again."""
    connection = op.get_bind()
    if "psi_history" in sa.inspect(connection).get_view_names():
        return
    is_table = "psi_history" in sa.inspect(connection).get_table_names()
    if is_table:
        _create_tables()
        for statement in _COPY:
            op.execute(statement)
    if connection.dialect.name == "postgresql":
        attached = connection.exec_driver_sql(_ATTACHED).scalars().all()
        op.rename_table("psi_history", "psi_history_0006")
        op.execute(_VIEW.format(severity=f"CAST({_SEVERITY} AS VARCHAR(32))", double="DOUBLE PRECISION"))
        for statement in attached:
            connection.execution_options(no_parameters=True).exec_driver_sql(statement)
        op.drop_table("psi_history_0006")
    else:
        op.drop_table("psi_history", if_exists=True)
        op.execute(_VIEW.format(severity=_SEVERITY, double="DOUBLE"))


def _create_tables() -> None:
    name, word = exact_text(128), exact_text(32)
    for table in ("psi_result_values", "psi_result_series", "psi_result_periods"):
        op.drop_table(table, if_exists=True)
    op.create_table(
        "psi_result_periods",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("monitor", name, nullable=False),
        sa.Column("period_start", sa.Date, nullable=False),
        sa.Column("period_length", word, nullable=False),
        sa.Index("psi_result_periods_by_start", "monitor", "period_start", "period_length", unique=True),
        mysql_charset="utf8mb4",
    )
    op.create_table(
        "psi_result_series",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("monitor", name, nullable=False),
        sa.Column("period_length", word, nullable=False),
        sa.Column("factor", name, nullable=False),
        sa.Column("segment_column", name, nullable=False),
        sa.Column("segment_value", name, nullable=False),
        sa.Column("comparison", word, nullable=False),
        sa.Column("baseline_version", sa.Integer, nullable=False),
        sa.Column("empty_bin_rule", name, nullable=False),
        sa.Column("thresholds", name, nullable=False),
        sa.Column("baseline_counts", LONG_TEXT, nullable=False),
        sa.Index("psi_result_series_by_factor", "monitor", "factor", "segment_column", "segment_value"),
        mysql_charset="utf8mb4",
    )
    op.create_table(
        "psi_result_values",
        sa.Column("period_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("series_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("psi", sa.Double, nullable=False),
        sa.Column("severity", sa.SmallInteger, nullable=False),
        sa.Column("p_value", sa.Double, nullable=False),
        sa.Column("row_count", sa.BigInteger, nullable=False),
        sa.Column("top_bin", LONG_TEXT),
        sa.Column("top_bin_share", sa.Double, nullable=False),
        sa.Column("reference_counts", LONG_TEXT),
        sa.Column("current_counts", LONG_TEXT, nullable=False),
        sa.Column("missing_count", sa.BigInteger, nullable=False),
        sa.Column("below_range", sa.BigInteger, nullable=False),
        sa.Column("above_range", sa.BigInteger, nullable=False),
        sa.Column("approved_count", sa.BigInteger, nullable=False),
        sa.Column("other_values", LONG_TEXT),
        mysql_charset="utf8mb4",
        sqlite_with_rowid=False,
    )

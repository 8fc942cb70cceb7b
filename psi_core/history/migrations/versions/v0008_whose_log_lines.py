"""Adds to the alert log the monitors that a line without an incident is about."""

import sqlalchemy as sa
from alembic import op

from psi_core.history.types import DOCUMENT

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    if "monitors" not in {column["name"] for column in sa.inspect(op.get_bind()).get_columns("psi_alert_log")}:
        op.add_column("psi_alert_log", sa.Column("monitors", DOCUMENT))

"""Prefect's settings as this product needs them. Call it before Prefect is imported."""

import os

_ANALYTICS = "PREFECT_SERVER_ANALYTICS_ENABLED"


def apply_defaults() -> None:
    """The user's own environment wins."""
    if os.environ.setdefault(_ANALYTICS, "false").lower() in ("false", "0"):
        os.environ.setdefault("DO_NOT_TRACK", "1")
        os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
    # With no server configured, a temporary one on loopback serves the run. A busy machine starts it slowly.
    os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_ENABLED", "true")
    os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "120")

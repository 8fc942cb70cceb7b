import os

import pytest


def absent(reason):
    """Skip a test whose server or browser is not installed. CI installs them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"{reason}; CI must install it", pytrace=False)
    pytest.skip(reason)

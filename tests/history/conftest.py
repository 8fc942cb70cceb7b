import pytest

from tests.support.installation import history_url, site

__all__ = ["history_url", "site"]


@pytest.fixture
def anywhere(site, history_url):
    """An installation with its history in each of the three databases."""
    site.settings["history"] = history_url
    return site

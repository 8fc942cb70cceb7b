"""Every notice links to its incident in the console, in its channel's language."""

import json
import re

import pytest

from alerts.outbox.digests import digest_for
from alerts.settings import AlertConfig
from psi_core.config.project import ReportConfig
from tests.support.installation import site  # noqa: F401

MONITOR = {"name": "m", "source": {"file": "rows.csv"}, "date_column": "dt"}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_notice_carries_its_link_on_every_channel(service, send, digest, now, language):
    channels = {"team": service.config | {"language": language}}
    ui = {"url": "https://psi.example.com/risk_1/"}
    config = AlertConfig.model_validate({"monitors": [MONITOR], "channels": channels, "ui": ui})
    made = digest_for(config, "team", "alert", digest.notices[:2], now)
    send(service, made)
    (sent,) = service.accepted
    texts = [sent.part("plain"), sent.part("html")] if service.type == "email" else [json.dumps(sent.json)]
    for text in texts:
        linked = re.findall(rf"https://psi\.example\.com/risk_1/incident\?lang={language}&(?:amp;)?id=(\d+)", text)
        assert set(map(int, linked)) == {notice.incident for notice in digest.notices[:2]}


@pytest.mark.parametrize("path", ["psi", "psi/", "psi/index.html"])
def test_another_languages_report_is_beside_the_index(path):
    report = ReportConfig(folder="out", url=f"https://example.com/{path}?key=1")
    assert report.url_of("index.html") == f"https://example.com/{path}?key=1"
    assert report.url_of("index.zh.html") == "https://example.com/psi/index.zh.html?key=1"


def test_a_channel_in_another_language_links_to_a_report_in_it(site):  # noqa: F811
    site.settings["channels"]["hook"] |= {"language": "zh"}
    site.settings["report"] = {"folder": "out", "url": "https://example.com/psi/"}
    site.load(10, older=15)
    site.run(10)
    assert site.digests[0]["report_url"] == "https://example.com/psi/index.zh.html"
    assert "3 个因子中有 1 个需要关注" in (site.folder / "out" / "index.zh.html").read_text("utf-8")
    assert "1 of 3 factors" in (site.folder / "out" / "index.html").read_text("utf-8")

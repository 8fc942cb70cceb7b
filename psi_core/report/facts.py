"""What lies behind an incident that has no PSI to show: the figures and the cause in its latest notice."""

from collections.abc import Mapping
from typing import Any

from psi_core.history.database import History
from psi_core.history.incidents import read_documents
from psi_core.wording import Text, phrase, phrases


def read_facts(history: History, monitor: str) -> dict[int, Text]:
    """By the number of each open incident that has any."""
    notices = [document.get("notified", {}).get("notice") for document in read_documents(history, monitor)]
    facts = {notice["incident"]: _facts(notice) for notice in notices if notice}
    return {number: text for number, text in facts.items() if text}


def _facts(notice: Mapping[str, Any]) -> Text | None:
    rows, usual = notice.get("rows"), notice.get("usual_rows")
    if notice["kind"] == "volume" and rows is not None and usual:
        key = "report.volume_high" if rows > usual else "report.volume_low"
        counted = phrase("term.count.row", count=rows)
        return phrase(key, period=notice["period"], rows=counted, share=rows / usual, usual=usual)
    return phrases.from_json(notice["error"]) if notice.get("error") else None

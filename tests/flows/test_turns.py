"""Monitors share a digest while they are on time, and no more than a few count at once when they are not."""

import math
from collections import Counter
from threading import Event, current_thread

import pytest

from flows.turns import Turn, Turns
from psi_core.errors import HistoryError
from psi_core.runs.monitor_run import MonitorRun


@pytest.fixture(autouse=True)
def _quick_looks(monkeypatch):
    monkeypatch.setattr("flows.turns._SECONDS_BETWEEN_LOOKS", 0.01)


def test_monitors_that_are_on_time_count_in_the_calling_thread_and_share_a_digest():
    names, threads, digests = [f"m{number}" for number in range(20)], set(), []

    def count(name):
        threads.add(current_thread())
        return MonitorRun(name)

    Turns([Turn(name, "", math.inf) for name in names], count, digests.append).take()
    assert (threads, digests) == ({current_thread()}, [list(map(MonitorRun, names))])


def test_a_server_that_hangs_gets_four_monitors_at_a_time_and_holds_up_no_other_server():
    turns = [Turn(f"hung {number}", "a", 0) for number in range(18)]
    turns += [Turn("loans", "b", math.inf), Turn("cards", "b", math.inf)]
    recovered, begun, digests = Event(), [], []

    def count(name):
        begun.append(name)
        assert not name.startswith("hung") or recovered.wait(60)
        return MonitorRun(name)

    def alert(runs):
        digests.append(([run.monitor for run in runs], len(begun)))
        recovered.set()

    Turns(turns, count, alert).take()
    assert digests[0] == (["loans", "cards"], 4 + 2)
    assert Counter(name for names, _ in digests for name in names) == Counter(turn.monitor for turn in turns)


def test_an_error_in_a_spare_thread_reaches_the_caller():
    failed = Event()

    def count(name):
        if name == "slow":
            assert failed.wait(60)
            return MonitorRun(name)
        failed.set()
        raise HistoryError("lost")

    with pytest.raises(HistoryError, match="lost"):
        Turns([Turn("slow", "", 0), Turn("other", "", math.inf)], count, lambda _: None).take()

import pytest

from tests.support.installation import day

LAST = 90
DAYS = "SELECT COUNT(DISTINCT period_start) FROM psi_history WHERE segment_column {} ''"


@pytest.fixture
def aged(anywhere):
    """Days 10 to 90 are stored, with a segment column, and the first run was for day 10."""
    anywhere.monitor |= {"segments": ["channel"], "factors": ["age"], "recheck": 3}
    anywhere.load(*range(10, LAST + 2))
    anywhere.run(10)
    assert anywhere.cli("backfill", "--direct", "--start", day(11), "--end", day(LAST - 1), after=LAST).status == 0
    anywhere.run(LAST)
    return anywhere


def stored_days(site):
    return site.read(DAYS.format("="))[0][0], site.read(DAYS.format("<>"))[0][0]


def test_segments_go_first_then_whole_periods_and_runs_go_on_without_a_gap(aged):
    totals = aged.results("--totals")
    ran = aged.cli("prune", "--before", day(20), after=LAST)
    assert (ran.status, stored_days(aged)) == (0, (81, 71))
    assert f"results before {day(20)}" in ran.out
    assert aged.results("--totals") == totals

    assert aged.cli("prune", "--before", day(15), "--all", after=LAST).status == 0
    assert stored_days(aged) == (76, 71)
    assert aged.cli("status", after=LAST).status == 0
    assert aged.run(LAST + 1).problems == []
    assert stored_days(aged) == (77, 72)

    assert aged.cli("backfill", "--direct", "--start", day(10), "--end", day(14), after=LAST).status == 0
    assert aged.results("--totals", "--end", day(LAST)) == totals

    # What alerting still learns from is kept, whatever day is asked for: 62 periods before the 3 that are rechecked.
    ran = aged.cli("prune", "--before", day(LAST), "--all", after=LAST)
    assert stored_days(aged) == (66, 66)
    assert f"Periods from {day(LAST + 1 - 65)} on are kept" in ran.out

import pytest

from tests.support.installation import day

LAST = 130
DAYS = "SELECT COUNT(DISTINCT period_start) FROM psi_history WHERE segment_column {} ''"


@pytest.fixture
def aged(anywhere):
    """Days 10 to 130 are stored, with a segment column, and the first run was for day 10."""
    anywhere.monitor |= {"segments": ["channel"], "factors": ["age"], "recheck": 3}
    anywhere.load(*range(10, LAST + 2), rows=100)
    anywhere.run(10)
    assert anywhere.cli("backfill", "--direct", "--start", day(11), "--end", day(LAST - 1), after=LAST).status == 0
    anywhere.run(LAST)
    return anywhere


def stored_days(site):
    return site.read(DAYS.format("="))[0][0], site.read(DAYS.format("<>"))[0][0]


def test_segments_go_first_then_whole_periods_and_runs_go_on_without_a_gap(aged):
    totals = aged.results("--totals")
    ran = aged.cli("prune", "--before", "2026-03-01", after=LAST)
    assert (ran.status, stored_days(aged)) == (0, (121, 72))
    assert "results before 2026-03-01" in ran.out
    assert aged.results("--totals") == totals

    # February stays whole, so its PSI does not change.
    february = aged.cli("diff", "baseline", "2026-02", "--json").json
    assert aged.cli("prune", "--before", "2026-02-15", "--all", after=LAST).status == 0
    assert stored_days(aged) == (100, 72)
    assert aged.cli("diff", "baseline", "2026-02", "--json").json == february
    assert aged.cli("status", after=LAST).status == 0
    assert aged.run(LAST + 1).problems == []
    assert stored_days(aged) == (101, 73)

    assert aged.cli("backfill", "--direct", "--start", day(10), "--end", day(30), after=LAST).status == 0
    assert aged.results("--totals", "--end", day(LAST)) == totals

    # Whatever day is asked for, alerting keeps 62 periods before the 3 that are rechecked. That is from 8 March.
    ran = aged.cli("prune", "--before", day(LAST), "--all", after=LAST)
    assert stored_days(aged) == (73, 73)
    assert "Periods from 2026-03-01 on are kept" in ran.out

"""Plays a warehouse's life against the real pipeline: every breach is accounted for, and no history is lost.

For a long run: PSI_LIVES=500 pytest tests/alerts/test_warehouse_life.py
"""

import os
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from alerts.outbox import delivery
from psi_core.runs.planning import Request
from psi_monitor import Project
from tests.alerts.conftest import Lender
from tests.support.services import Answer, FakeWebhook

ROWS = 600
NEWS = ("opened", "escalated", "moved", "passed")
shifts = st.sampled_from([0, 0, 0.45, 0.8])
days_back = st.integers(0, 9)
faults = st.sampled_from(["column", "outage", "channel", "route", "other data"])


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.hook = self.stack.enter_context(FakeWebhook())
        self.lender = Lender(folder, self.hook, factors=("age", "income"), rows=ROWS)
        self.stack.enter_context(patch.object(delivery, "deliver", partial(delivery.deliver, clock=self.lender.clock)))
        self.project = Project(folder / "psi.yaml", clock=lambda: self.lender.now)
        # The model: what is wrong now, what has ever been done, and what the history held after the last step.
        self.today, self.faults, self.done, self.stored = 3, set(), set(), {}
        self.may_shrink, self.has_just_run, self.last_run = set(), False, 0

    def teardown(self):
        self.stack.close()

    @initialize(usual_variation=st.booleans(), after=st.sampled_from([1, 1, 2]))
    def begin(self, usual_variation, after):
        lender = self.lender
        lender.monitor["alerts"] = {"usual_variation": usual_variation, "after": after}
        lender.monitor["source"]["retries"] = 0
        self.done |= {"after"} if after > 1 else set()
        for day in range(self.today + 1):
            lender.load(day)
        lender.run(1)
        self.run()

    # The warehouse. It is changed under its own name, whatever the config's view of it lacks.

    def day(self, back):
        return max(self.today - back, 1)

    def change(self, statement, back):
        self.lender.sql(statement.format(day=f"dt = '{self.lender.date(self.day(back))}'"))
        self.has_just_run = False

    @rule(
        shift=shifts,
        rows=st.sampled_from([ROWS, ROWS, ROWS, 420, 200, 30, 0]),
        days=st.integers(1, 4),
        runs=st.booleans(),
    )
    def days_pass(self, shift, rows, days, runs):
        for _ in range(days):
            self.today += 1
            if rows:
                self.lender.load(self.today, rows=rows, age=shift)
            if runs:
                self.run()
                self.check()
        self.has_just_run &= runs

    @rule(back=days_back, shift=st.sampled_from([0, 2.5]))
    def rows_come_late(self, back, shift):
        date, values = str(self.lender.date(self.day(back))), self.lender.values
        rows = zip([date] * 250, values(shift, rows=250), values(rows=250), strict=True)
        self.lender.sql("INSERT INTO loans VALUES (?, 'app', ?, ?)", rows)
        self.has_just_run = False

    @rule(back=days_back)
    def a_day_is_doubled(self, back):
        self.change("INSERT INTO loans SELECT * FROM loans WHERE {day}", back)

    @rule(back=days_back, shift=shifts)
    def a_day_is_reloaded(self, back, shift):
        self.lender.load(self.day(back), age=shift)
        self.may_shrink.add(self.lender.date(self.day(back)))
        self.has_just_run = False

    @rule(back=days_back, every=st.sampled_from([2, 40]))
    def a_day_is_updated_in_place(self, back, every):
        self.change(f"UPDATE loans SET age = NULL WHERE {{day}} AND rowid % {every} = 0", back)

    @rule(back=days_back)
    def old_rows_are_purged(self, back):
        self.lender.sql(f"DELETE FROM loans WHERE dt < '{self.lender.date(self.day(back))}' AND rowid % 100 > 0")

    # The config, and what it depends on.

    @rule(fault=faults)
    def something_breaks_or_is_mended(self, fault):
        self.faults ^= {fault}
        self.done.add(fault)
        lender = self.lender
        self.hook.always = Answer(503) if "channel" in self.faults else None
        lender.settings["routes"] = [{"channels": ["hook"], "factors": ["aeg"]}] * ("route" in self.faults)
        lender.sql("DROP VIEW IF EXISTS seen")
        if "outage" not in self.faults:
            lender.sql(f"CREATE VIEW seen AS SELECT dt, income{', age' * ('column' not in self.faults)} FROM loans")
        source = (
            "SELECT dt, -income - 1 AS income, age FROM seen" if "other data" in self.faults else "SELECT * FROM seen"
        )
        lender.monitor["source"] = {"url": "sqlite:///warehouse.db", "query": source, "retries": 0}
        self.has_just_run = False

    @rule(moderate=st.sampled_from([0.1, 0.3]))
    def the_threshold_changes(self, moderate):
        self.lender.monitor["thresholds"] = {"moderate": moderate, "severe": moderate * 2.5}
        self.done.add("settings")
        self.has_just_run = False

    @rule(days=st.integers(1, 5))
    def someone_silences(self, days):
        self.project.silence(duration=f"{days}d", reason="test")
        self.done.add("silence")

    # The pipeline.

    @rule()
    def run(self):
        self.lender.run(self.today)
        problems = self.lender.summary.problems
        self.has_just_run = True
        assert "unforeseen" not in repr(self.lender.summary.failures + self.lender.summary.monitors)
        is_new_day, self.last_run = self.last_run < self.today, self.today
        if "outage" in self.faults or ("column" in self.faults and is_new_day):
            assert problems
            assert not self.project.status().healthy

    @precondition(lambda self: self.today > 4)
    @rule(back=st.integers(0, 20), notify=st.booleans())
    def someone_backfills(self, back, notify):
        lender = self.lender
        lender.run(self.today, Request("backfill", lender.date(self.day(back)), lender.date(self.today), notify=notify))
        self.done |= set() if notify else {"backfill"}
        self.last_run = self.today
        self.has_just_run = False

    @invariant()
    def check(self):
        assert self.lender.config
        entries = self.project.results(totals=True)
        self.every_breach_is_accounted_for(entries)
        self.no_history_is_lost(entries)
        # A run cannot see what became of a column that its source no longer shows.
        if self.has_just_run and not self.lender.summary.problems and "column" not in self.faults:
            self.recent_counts_are_those_of_the_warehouse(entries)

    def recent_counts_are_those_of_the_warehouse(self, entries):
        with closing(sqlite3.connect(self.lender.folder / "warehouse.db")) as warehouse:
            query = "SELECT dt, COUNT(*), COUNT(*) - COUNT(age) FROM loans GROUP BY dt"
            missing = {(day, rows): nulls for day, rows, nulls in warehouse.execute(query)}
        for result in (entry.result for entry in entries):
            if result.factor == "age" and result.period >= self.lender.date(self.today - 7):
                # A purged day keeps its stored counts.
                assert missing.get((str(result.period), result.rows)) in (None, result.current.missing), result.period

    def every_breach_is_accounted_for(self, entries):
        digests = [request.json["data"] for request in self.hook.accepted] + [m.digest for m in self.project.unsent()]
        told = {n["incident"] for digest in digests for n in digest["notices"] if n["event"] in NEWS}
        causes = {"silenced": "silence", "no_route": "route", "backfilled": "backfill", "too_brief": "after"}
        for entry in entries:
            result = entry.result
            if result.psi > 0.4 and result.rows >= ROWS and not self.lender.monitor["alerts"]["usual_variation"]:
                assert entry.alert or entry.verdict == "waiting_for_rows", result.period
            if entry.alert == "notified":
                assert entry.incident.id in told, (result.period, entry.incident)
            elif entry.alert == "unreported":
                assert not self.has_just_run, result.period
                assert not self.project.status().healthy
            elif entry.alert == "earlier_settings":
                # A thin period is judged with those before it, which a backfill may have changed since.
                assert "settings" in self.done or ("backfill" in self.done and result.rows < ROWS), result.period
            elif entry.alert:
                assert causes[entry.alert] in self.done, (result.period, entry.alert)
        if self.project.unsent():
            assert not self.project.status().healthy

    def no_history_is_lost(self, entries):
        now = {(e.result.period, e.result.factor): e.result.current for e in entries}
        kept = {(replaced.period, replaced.rows) for replaced in self.project.replaced()}
        for (period, factor), before in self.stored.items():
            counts = now[period, factor]
            if counts != before:
                assert period in {kept_period for kept_period, _ in kept}
                assert factor == "age" or (period, before.rows) in kept
                assert counts.rows >= 0.8 * before.rows or period in self.may_shrink, (period, before.rows, counts.rows)
                assert not ("other data" in self.faults and factor == "income"), period
        self.stored = now


TestLife = Life.TestCase
TestLife.settings = settings(
    max_examples=int(os.environ.get("PSI_LIVES", "10")), stateful_step_count=25, suppress_health_check=list(HealthCheck)
)

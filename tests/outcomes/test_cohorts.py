"""Labels arrive late, change in place, and are purged with their rows."""

from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from psi_core.errors import InputError
from psi_core.outcomes import cohorts, counting
from tests.outcomes.conftest import applicants
from tests.support.installation import day
from tests.support.reshaping import as_json, as_long

FEBRUARY = date(2026, 2, 1)


@pytest.fixture
def lender(lender):
    lender.rows = applicants(160, 100)
    lender.monitor["baseline"]["end"] = "2026-01-31"
    lender.monitor["outcomes"] = [{"name": "fpd7", "column": "bad", "matures": "10d"}]
    lender.monitor["catch_up"] = 1
    return lender


def february(lender, after):
    (line,) = lender.at(after).outcomes("score", start=FEBRUARY, end=FEBRUARY).rows()
    return line


def test_a_cohort_is_marked_until_its_last_day_is_mature(lender):
    lender.change("bad", "n > 35", np.nan)
    lender.run(45)
    line = february(lender, 45)
    assert (line["mature"], line["verdict"], line["rows"], line["known"]) == (False, "unripe", 1500, 500)
    assert line["expected_bad_rate"] == pytest.approx(line["baseline_bad_rate"], abs=0.01)
    assert line["unexplained"] is None
    lender.run(66)
    assert not february(lender, 66)["mature"]
    lender.run(67)
    assert (february(lender, 67)["mature"], february(lender, 67)["verdict"]) == (True, "waiting_for_outcomes")


def test_an_unripe_baseline_predicts_nothing(lender):
    lender.run(35)
    assert february(lender, 35)["expected_bad_rate"] is None


def test_cohorts_are_counted_again_until_they_settle_and_then_only_on_request(lender, history_url):
    lender.settings["history"] = history_url
    lender.model["cutoff"] = 600
    lender.run(40, 70)
    lender.change("bad", "n == 40", 1)
    lender.run(95)
    bads = lender.rows.query("31 <= n < 59").bad.sum()
    assert february(lender, 95)["bads"] == bads
    lender.run(100)
    assert not february(lender, 100)["settled"]
    lender.run(110)
    assert february(lender, 110)["settled"]
    lender.change("bad", "n == 40", 0)
    lender.run(111)
    assert february(lender, 111)["bads"] == bads
    lender.at(111).backfill(day(40), day(40))
    assert february(lender, 111)["bads"] == bads - 100


def test_a_cohort_is_counted_in_full_only_when_it_has_changed(lender, monkeypatch):
    lender.run(40, 62)
    counted, count = [], cohorts.count_rows
    for module in (cohorts, counting):
        monkeypatch.setattr(module, "count_rows", lambda *given: counted.extend(given[1].cohorts) or count(*given))
    lender.run(63)
    assert [first for first, _ in counted] == [date(2026, 3, 1)]
    lender.change("bad", "n == 5", 1)
    lender.run(63)
    assert february(lender, 63)["baseline_bad_rate"] == pytest.approx(lender.rows.query("n < 31").bad.mean())


def test_two_labels_that_are_swapped_are_found_by_the_next_run(lender):
    lender.run(40, 70)
    before, day_40 = february(lender, 70), lender.rows.query("n == 40")
    lender.rows.loc[[day_40.query("bad == 1").score.idxmin(), day_40.query("bad == 0").score.idxmax()], "bad"] = [0, 1]
    lender.run(71)
    assert february(lender, 71)["bads"] == before["bads"]
    assert february(lender, 71)["auc"] < before["auc"]


@pytest.mark.parametrize(("quiet", "last", "state"), [(65, 67, "mature"), (95, 98, "settled")])
def test_a_cohort_is_counted_in_full_when_it_matures_and_before_it_settles(lender, quiet, last, state):
    lender.monitor["segments"] = ["product"]
    lender.run(40, 62, quiet)
    lender.change("product", "n == 40", "cash")
    lender.run(last)
    total, _, cash = lender.at(last).outcomes("score", start=FEBRUARY, end=FEBRUARY).rows()
    assert total[state]
    assert cash["rows"] == len(lender.rows.query("31 <= n < 59 and product == 'cash'"))


def test_another_definition_of_bad_is_counted_again(lender):
    lender.run(40, 110, 111)
    before = february(lender, 111)
    lender.monitor["outcomes"][0] |= {"bad": [0], "good": [True]}
    lender.run(112)
    after = february(lender, 112)
    assert after["bad_rate"] == pytest.approx(1 - before["bad_rate"])
    assert after["baseline_auc"] == pytest.approx(1 - before["baseline_auc"])


def test_a_purge_takes_neither_the_cohorts_nor_the_baselines_counts(lender):
    lender.run(40, 70)
    before = february(lender, 70)
    lender.rows = lender.rows.query("n > 50")
    lender.run(71)
    lender.at(71).backfill(day(55), day(55))
    assert february(lender, 71) == before


def test_duplicates_that_are_taken_out_leave_their_cohort(lender):
    clean = lender.rows
    lender.rows = clean.loc[[*clean.index, *clean.query("n == 58").index]]
    lender.at(60).backfill(FEBRUARY, day(59))
    assert february(lender, 60)["rows"] == 2900
    lender.rows = clean
    lender.run(61)
    assert february(lender, 61)["rows"] == 2800
    assert february(lender, 61)["bads"] == clean.query("31 <= n < 59").bad.sum()


def test_a_backfill_of_purged_days_does_not_pass_for_a_correction(lender):
    lender.run(58, 70)
    before = february(lender, 70)
    lender.rows = lender.rows.query("n > 40")
    lender.at(70).backfill(FEBRUARY, day(58))
    assert february(lender, 70) == before


def test_a_refit_does_not_replace_a_purged_cohort_with_its_remains(lender):
    lender.run(40, 70)
    before = february(lender, 70)
    lender.rows = lender.rows.query("n > 50")
    lender.monitor["baseline"] = {"start": str(day(59)), "end": str(day(69))}
    lender.at(70).fit_baseline()
    lender.run(71)
    assert february(lender, 71) == before


def test_features_in_json_have_outcomes_on_a_models_own_rows(lender):
    lender.model["where"] = "product = 'cash'"
    lender.run(40, 70)
    expected = february(lender, 70)
    features = ["age", "debt", "income", "score"]
    documents = lender.rows[features].to_json(orient="records", lines=True).splitlines()
    lender.rows = lender.rows.drop(columns=features).assign(features=documents)
    lender.monitor["source"]["json"] = "features"
    lender.settings["history"] = "sqlite:///json.db"
    lender.run(40, 70)
    assert february(lender, 70) == pytest.approx(expected)


def test_a_segment_keeps_its_outcomes_when_its_column_changes_type(lender):
    lender.rows["repeat"] = (lender.rows.id % 2).astype(int)
    lender.monitor["segments"] = ["repeat"]
    lender.run(69)

    def february():
        rows = lender.at(69).outcomes("score", start=FEBRUARY, end=FEBRUARY).rows()
        return {row["segment"]: (row["known"], row["bads"], round(row["auc"], 9)) for row in rows}

    lender.at(69).backfill("2026-02-01", "2026-02-01")
    as_numbers = february()
    lender.rows["repeat"] = lender.rows["repeat"].astype(bool)
    assert lender.at(69).backfill("2026-02-01", "2026-02-01", force=True).ok
    assert set(as_numbers) == {"", "repeat=0", "repeat=1"}
    assert february() == as_numbers


@pytest.mark.parametrize("has_model", [True, False])
def test_an_explanation_quotes_the_verdicts_of_the_whole_cohort(lender, has_model):
    lender.settings["models"] = lender.settings["models"] if has_model else []
    lender.change("debt", "n > 30", lambda debt: -debt)
    project = lender.at(69)
    project.backfill("2026-02-01", "2026-02-28")
    whole = {j.result.factor: j for j in project.outcomes(totals=True)}
    assert whole["debt"].has_problem
    for factor, judgement in whole.items():
        (quoted,) = project.explain(factor).explanation.outcomes
        assert (quoted.verdict, quoted.check_results) == (judgement.verdict, judgement.check_results)


def test_erasing_a_segment_column_takes_its_outcomes_too(lender):
    lender.monitor["segments"] = ["product"]
    lender.run(40)
    assert {j.result.segment.key for j in lender.at(40).outcomes()} == {"", "auto", "cash"}
    del lender.monitor["segments"]
    lender.at(40).erase("product")
    assert {j.result.segment.key for j in lender.at(40).outcomes()} == {""}


def test_refusals_alone_explain_nothing(lender):
    lender.change("bad", "score < 590 and luck > 0.3", np.nan)
    lender.run(40, 70)
    line = february(lender, 70)
    assert line["known"] == lender.rows.query("31 <= n < 59").bad.count() < line["rows"]
    assert line["expected_bad_rate"] > line["baseline_bad_rate"] + 0.01
    assert line["explained_by_drift"] == pytest.approx(0, abs=0.004)
    assert line["verdict"] == "holds"


def test_labels_in_a_csv_join_rows_in_parquet_whose_keys_are_text(lender):
    lender.rows[["id", "bad"]].query("id % 2 == 0").to_csv(lender.folder / "labels.csv", index=False)
    expected = lender.rows.query("31 <= n < 59 and id % 2 == 0").bad
    lender.rows = lender.rows.drop(columns="bad").astype({"id": str})
    lender.monitor["outcomes"][0]["source"] = {"file": "labels.csv", "key": "id"}
    lender.run(40, 70)
    assert (february(lender, 70)["known"], february(lender, 70)["bads"]) == (len(expected), expected.sum())


def test_a_modelling_sample_gives_the_baseline_its_outcomes(lender):
    sample = applicants(1, 5000, seed=9).drop(columns=["dt", "product"]).rename(columns={"bad": "target"})
    sample.to_csv(lender.folder / "train.csv", index=False)
    lender.monitor["baseline"] = {"source": {"file": "train.csv", "rename": {"target": "bad"}}}
    lender.model["decision"] = {"column": "product", "approved": ["cash", "auto"]}
    lender.run(40)
    assert february(lender, 40)["baseline_bad_rate"] == pytest.approx(sample.target.mean())


def test_a_missing_label_column_fails_the_outcome_and_not_the_drift(lender):
    lender.monitor["outcomes"][0]["column"] = "bda"
    assert "no column 'bda'" in lender.at(40).check().problems[0]
    assert "outcome fpd7: The source has no column 'bda'" in lender.at(40).run().problems[0]
    assert len(lender.at(40).results()) == 4


def test_the_label_is_not_taken_for_a_factor(lender):
    del lender.monitor["factors"]
    lender.run(40)
    assert "bad" not in {entry.result.factor for entry in lender.at(40).results()}


def test_the_command_shows_bands_and_their_inversions(lender):
    lender.monitor["factors"]["score"] = {"edges": [580, 620, 660]}
    lender.change("bad", "n >= 31 and score >= 660 and luck < 0.3", 1)
    lender.run(40, 70)
    options = ("outcomes", "--factor", "score", "--start", "2026-02-10", "--end", "2026-02-11")
    (line,) = lender.cli(*options, "--json", after=70).json
    assert (line["model"], line["segment"], line["cohort"]) == ("a-card", None, "2026-02-01")
    assert [b["label"] for b in line["bins"] if b["inversion"]] == ["620–660"]
    assert line["auc_low"] < line["auc"] == pytest.approx((line["gini"] + 1) / 2)
    assert f"{line['auc']:.3f}" in lender.cli(*options, after=70).out
    assert lender.cli(*options, "--bins", after=70).out.count("inversion") == 1


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"matures": 37}, "whole days"),
        ({"bad": [0]}, "both good and bad"),
        ({"source": {"key": "id"}}, "one of `table`"),
    ],
)
def test_bad_settings_are_refused(lender, settings, problem):
    lender.monitor["outcomes"][0] |= settings
    with pytest.raises(InputError, match=problem):
        lender.at(40).check()


@pytest.mark.parametrize("reshape", [as_json, as_long])
@pytest.mark.parametrize("kept", [["id", "n", "dt"], ["n", "dt"]], ids=["the key is a column", "the key is a feature"])
def test_outcomes_are_counted_on_features_in_json_or_a_long_table(lender, reshape, kept):
    lender.rows[["id", "bad"]].to_csv(lender.folder / "labels.csv", index=False)
    expected = lender.rows.query("31 <= n < 59").bad
    rows, settings = reshape(pa.Table.from_pandas(lender.rows.drop(columns="bad")), kept)
    lender.rows = rows.to_pandas()
    lender.monitor["source"] |= settings
    lender.monitor["outcomes"][0]["source"] = {"file": "labels.csv", "key": "id"}
    lender.run(40, 70)
    assert (february(lender, 70)["known"], february(lender, 70)["bads"]) == (len(expected), expected.sum())
    assert february(lender, 70)["auc"] > 0.6


def labels_in(lender, name, rows):
    rows[["id", "bad"]].to_csv(lender.folder / name, index=False)
    lender.monitor["outcomes"][0]["source"] = {"file": name, "key": "id"}


def test_settled_cohorts_are_counted_again_when_the_labels_come_from_elsewhere(lender):
    labels_in(lender, "first.csv", lender.rows)
    lender.run(40, 70, 110)
    before = february(lender, 110)
    assert before["settled"]
    lender.change("bad", "luck < 0.1", 1)
    labels_in(lender, "second.csv", lender.rows)
    lender.run(111)
    line = february(lender, 111)
    assert line["bads"] == lender.rows.query("31 <= n < 59").bad.sum() > before["bads"]
    assert line["baseline_bad_rate"] == pytest.approx(lender.rows.query("n < 31").bad.mean())


def test_a_backfill_keeps_outcomes_whose_labels_were_purged(lender):
    labels_in(lender, "labels.csv", lender.rows)
    lender.run(40, 70, 110)
    before = february(lender, 110)
    labels_in(lender, "labels.csv", lender.rows.query("n >= 45"))
    lender.at(110).backfill(day(40), day(40))
    assert february(lender, 110) == before
    labels_in(lender, "labels.csv", lender.rows.query("n >= 90"))
    lender.at(110).backfill(day(40), day(40))
    assert february(lender, 110) == before
    lender.at(110).backfill(day(40), day(40), force=True)
    assert february(lender, 110)["known"] == 0


def test_a_model_is_not_judged_or_shown_before_its_launch(lender):
    lender.rows = applicants(85, 600)
    lender.change("score", "n < 59", np.nan)
    lender.model["baseline"] = {"start": "2026-03-01", "end": "2026-03-10"}
    lender.at(84).backfill(FEBRUARY, day(83))
    assert lender.run(84) == []
    assert [line["cohort"] for line in lender.at(84).outcomes("score").rows()] == ["2026-03-01"]
    assert "a-card" not in lender.at(84).pack("2026-02", lender.folder / "pack.html").read_text("utf-8")


@pytest.mark.parametrize("has_label_file", [False, True])
def test_a_refused_applicant_has_no_outcome_whatever_its_label(lender, has_label_file):
    lender.rows["decision"] = np.where(lender.rows.id % 3, "PASS", "REJECT")
    lender.change("bad", "decision == 'REJECT'", 0)
    lender.change("decision", "id % 30 == 1", None)
    booked = lender.rows[lender.rows.decision != "REJECT"]
    if has_label_file:
        lender.rows[["id", "bad"]].to_csv(lender.folder / "labels.csv", index=False)
        lender.rows = lender.rows.drop(columns="bad")
        lender.monitor["outcomes"][0]["source"] = {"file": "labels.csv", "key": "id"}
    lender.run(40, 70)
    lender.model["decision"] = {"column": "decision", "approved": ["PASS"]}
    lender.run(71)
    line, cohort, baseline = february(lender, 71), booked.query("31 <= n < 59").bad, booked.query("n < 31").bad
    assert (line["rows"], line["known"], line["bads"]) == (2800, len(cohort), cohort.sum())
    assert line["baseline_bad_rate"] == pytest.approx(baseline.mean())
    assert f"{3100 - len(baseline):,} not known" in "".join(lender.at(71).check().notes)

"""What outcomes add to alerts, explanations, the report and the export."""

import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alerts.rendering import Templates
from tests.outcomes.conftest import applicants
from tests.support.installation import day

# The mornings on which the cohorts of February, March and April mature.
FEBRUARY, MARCH, APRIL = 67, 98, 128
IN_FEBRUARY = "31 <= n < 59"


@pytest.fixture
def lender(lender):
    lender.rows = applicants(130, 400)
    lender.monitor["baseline"]["end"] = "2026-01-31"
    lender.monitor["outcomes"] = [{"name": "fpd7", "column": "bad", "matures": "10d"}]
    lender.monitor["catch_up"] = 1
    lender.model["owner"] = "policy"
    return lender


def news(notices):
    return sorted((notice.event, notice.kind, notice.factor) for notice in notices)


def fraud(lender, rows):
    """Bads that the score cannot see, while no applicant looks any different."""
    lender.change("bad", f"{rows} and luck < 0.12", 1)


def scramble(lender, column, rows):
    chosen = lender.rows.eval(rows)
    lender.rows.loc[chosen, column] = np.random.default_rng(0).permutation(lender.rows.loc[chosen, column])


def test_a_model_that_holds_is_quiet(lender):
    assert lender.run(45, FEBRUARY, MARCH, APRIL) == []
    assert {j.verdict for j in lender.at(APRIL).outcomes("score", end="2026-04-30")} == {"holds"}


def test_a_model_that_fails_under_a_stable_psi_has_one_incident_until_a_cohort_is_sound(lender):
    scramble(lender, "score", "31 <= n < 90")
    assert lender.run(45, FEBRUARY - 1) == []
    (notice,) = lender.run(FEBRUARY)
    assert (notice.kind, notice.severity, notice.since) == ("ranking", "severe", date(2026, 2, 1))
    assert (notice.factor, notice.models, notice.owners) == ("score", ("a-card",), ("policy",))
    assert {entry.verdict for entry in lender.at(FEBRUARY).results("score")} == {"stable"}
    text = lender.hook.accepted[-1].json["data"]["text"]
    assert "Severe: ranking decayed" in text
    assert "On fpd7 in the cohort of 2026-02-01, score has an AUC of 0." in text
    assert lender.run(FEBRUARY + 1, MARCH) == []
    assert news(lender.run(APRIL)) == [("resolved", "ranking", "score")]
    assert lender.run(APRIL + 1) == []


def test_a_first_run_reports_a_problem_from_where_it_began_and_not_one_that_is_over(lender):
    scramble(lender, "debt", IN_FEBRUARY)
    lender.change("age", "31 <= n < 90", lambda age: 80 - age)
    for number in (45, 75):
        lender.at(MARCH).backfill(day(number), day(number))
    (notice,) = lender.run(MARCH)
    assert (notice.event, notice.factor, notice.since, notice.period) == ("opened", "age", day(31), day(59))


def test_a_bad_rate_is_split_and_is_corrected_with_its_labels(lender):
    true = lender.rows.bad.copy()
    fraud(lender, IN_FEBRUARY)
    lender.settings["language"] = "zh"
    assert ("opened", "bad_rate", "score") in news(lender.run(45, FEBRUARY))
    text = lender.hook.accepted[-1].json["data"]["text"]
    (line,) = lender.at(FEBRUARY).outcomes("score", start="2026-02-01", end="2026-02-01").rows()
    assert f"坏账率为 {line['bad_rate']:.1%}" in text
    assert f"其余 +{100 * line['unexplained']:.1f} 个百分点无法由漂移解释" in text
    lender.rows["bad"] = true
    assert {notice.event for notice in lender.run(FEBRUARY + 1)} == {"corrected"}


def test_without_a_model_the_bad_rate_is_the_monitors(lender):
    lender.settings["models"] = []
    lender.change("bad", f"{IN_FEBRUARY} and luck < 0.7", 0)
    (notice,) = lender.run(45, FEBRUARY)
    assert (notice.problem, notice.severity, notice.factor) == ("bad_rate_low", "slight", None)


def test_an_important_factor_that_collapses_alerts_and_an_idle_one_does_not(lender):
    scramble(lender, "debt", IN_FEBRUARY)
    scramble(lender, "income", IN_FEBRUARY)
    lender.change("age", IN_FEBRUARY, lambda age: 80 - age)
    problems = {notice.factor: notice.problem for notice in lender.run(45, FEBRUARY)}
    assert problems == {"debt": "iv_collapsed", "age": "bins_reversed"}


def test_an_accepted_incident_is_quiet_until_its_review_or_until_it_gets_worse(lender):
    lender.change("bad", "31 <= n and luck < (700 - score) / 2400", 1)
    fraud(lender, "90 <= n")
    assert [(n.kind, n.severity) for n in lender.run(45, FEBRUARY)] == [("bad_rate", "moderate")]
    (incident,) = lender.at(FEBRUARY).accept("bad_rate", until=day(MARCH + 3), note="a riskier product")
    assert (incident.state, lender.run(MARCH)) == ("accepted", [])
    assert len(lender.hook.accepted) == 1
    assert news(lender.run(MARCH + 2)) == [("review", "bad_rate", "score")]
    assert "Due for review" in lender.hook.accepted[-1].json["data"]["text"]
    lender.at(MARCH + 2).accept("bad_rate", until=day(300), note="still so")
    assert ("escalated", "bad_rate", "score") in news(lender.run(APRIL))


def test_a_replay_gives_the_notices_of_outcomes_that_runs_sent(lender):
    def gist(notices):
        return [(n.period, n.event, n.kind, n.factor, n.severity, n.since, str(n.evidence)) for n in notices]

    scramble(lender, "score", "31 <= n < 90")
    sent = lender.run(45, FEBRUARY, MARCH, APRIL)
    assert gist(lender.at(APRIL).replay()) == gist(sent) != []
    assert gist(lender.at(APRIL).replay(end=day(FEBRUARY))) == gist(sent[:1])
    assert lender.at(APRIL).replay(end=day(FEBRUARY - 1)) == []
    assert "ranking decay" in lender.cli("alerts", "replay", after=APRIL).out


def test_an_incident_can_be_acknowledged_and_ends_with_its_outcome(lender):
    scramble(lender, "score", IN_FEBRUARY)
    lender.run(45, FEBRUARY)
    (incident,) = lender.at(FEBRUARY).acknowledge("score", note="known")
    assert (incident.outcome, incident.state) == ("fpd7", "acknowledged")
    assert "ranking decay (fpd7)" in lender.cli("alerts", "list", after=FEBRUARY).out
    del lender.monitor["outcomes"]
    assert news(lender.run(FEBRUARY + 1)) == [("retired", "ranking", "score")]


def test_a_refit_ends_the_incident(lender):
    scramble(lender, "score", "n >= 31")
    lender.run(45, FEBRUARY)
    lender.monitor["baseline"] = {"start": "2026-02-01", "end": "2026-02-28"}
    lender.at(FEBRUARY).fit_baseline()
    assert news(lender.run(FEBRUARY + 1)) == [("rebaselined", "ranking", "score")]


def test_labels_that_cannot_be_counted_are_an_incident(lender):
    whole = lender.rows
    lender.run(45)
    lender.rows = whole.drop(columns="bad")
    assert news(lender.at(46).run().summary.notices) == [("opened", "outcome_failed", None)]
    assert "fpd7 is not being counted" in lender.hook.accepted[-1].json["data"]["text"]
    assert lender.at(47).run().summary.notices == []
    lender.rows = whole
    assert news(lender.run(48)) == [("resolved", "outcome_failed", None)]


def test_before_any_label_the_digest_is_ordered_by_expected_harm(lender):
    lender.change("bad", "n > 31", np.nan)
    lender.change("income", "n == 45", lambda income: income * 2)
    lender.change("debt", "n == 45", lambda debt: debt + 0.6)
    lender.change("age", "n == 45", lambda age: age + 12)
    lender.run(45)
    data = lender.hook.accepted[-1].json["data"]
    assert [notice["factor"] for notice in data["notices"]] == ["debt", "income", "age"]
    before, now = lender.rows.query("n < 31"), lender.rows.query("n == 45")
    edges = [-np.inf, *before.debt.quantile(np.arange(1, 10) / 10), np.inf]
    rates = before.bad.groupby(pd.cut(before.debt, edges, labels=False)).mean()
    expected = rates[pd.cut(now.debt, edges, labels=False)].mean()
    assert data["notices"][0]["expected"]["current_rate"] == pytest.approx(expected)
    said = f"Expected bad rate {before.bad.mean():.1%} → {expected:.1%} (fpd7; an estimate)"
    assert said in data["text"]
    assert said in repr(lender.at(45).explain("debt"))


def test_a_tree_models_alert_names_its_drifting_inputs_by_weight(lender):
    del lender.monitor["outcomes"]
    lender.model |= {"factors": [], "importance": {"age": 10, "debt": 30, "income": 60}}
    lender.change("score", "n == 45", lambda score: score - 45)
    lender.change("debt", "n == 45", lambda debt: debt + 0.8)
    lender.change("age", "n == 45", lambda age: age + 15)
    lender.run(45)
    notices = lender.hook.accepted[-1].json["data"]["notices"]
    assert [notice["factor"] for notice in notices] == ["score", "debt", "age"]
    assert notices[0]["why"].startswith("Inputs that have shifted, by their importance: debt (weight 30%, PSI 0.")
    assert "age (weight 10%" in notices[0]["why"]
    assert "income" not in notices[0]["why"]


def test_an_input_that_drifts_for_champion_and_challenger_is_reported_once(lender):
    lender.settings["models"].append({"name": "b", "score": "luck", "factors": ["age"], "where": "product = 'cash'"})
    lender.change("age", "n == 45", lambda age: age + 15)
    lender.run(45)
    (notice,) = lender.hook.accepted[-1].json["data"]["notices"]
    assert (notice["factor"], sorted(notice["models"])) == ("age", ["a-card", "b"])


@pytest.mark.parametrize("language", ["en", "zh"])
def test_explain_the_report_and_the_workbook_show_the_same_figures(lender, language):
    scramble(lender, "score", IN_FEBRUARY)
    lender.settings["language"] = language
    project = lender.at(FEBRUARY)
    project.backfill("2026-02-27", "2026-03-08")
    (line,) = project.outcomes("score", start="2026-02-01", end="2026-02-01").rows()
    page = project.report(lender.folder / "report.html").read_text("utf-8")
    assert f"{line['ks']:.3f}" in repr(project.explain("score"))
    assert project.explain("score").to_dict()["outcomes"][0]["verdict"] == line["verdict"] == "ranking_decayed"
    assert f"{line['auc_low']:.3f}–{line['auc_high']:.3f}" in page
    assert ("The outcomes need attention" if language == "en" else "贷后表现需要关注") in page
    sheets = list(pd.read_excel(project.export(lender.folder / "out.xlsx"), None, engine="openpyxl").values())
    figures, bins = sheets[-3:-1]
    assert line["auc"] == pytest.approx(figures["auc" if language == "en" else "AUC"].dropna().iloc[0])
    assert bins["bads" if language == "en" else "坏样本"].sum() == project.outcomes().to_frame().bads.sum()


def test_the_macros_of_the_first_release_still_pass_check(tmp_path):
    for name in ("words.en.j2", "words.zh.j2"):
        shutil.copy(Path(__file__).parents[1] / "alerts" / "releases" / name, tmp_path)
    assert Templates(tmp_path).problems() == []


def test_a_score_that_ranks_backwards_is_warned_of_and_its_decay_is_still_caught(lender):
    lender.rows["score"] = 1200 - lender.rows.score
    scramble(lender, "score", "59 <= n < 90")
    assert "score ranks fpd7 backwards" in lender.cli("run", "--direct", after=45).err
    assert lender.run(FEBRUARY) == []
    assert news(lender.run(MARCH)) == [("opened", "ranking", "score")]


def test_an_incident_is_corrected_once_its_cohort_holds_even_near_the_limit(lender):
    true = lender.rows.bad.copy()
    fraud(lender, IN_FEBRUARY)
    lender.run(45)
    assert ("opened", "bad_rate", "score") in news(lender.run(FEBRUARY))
    lender.rows["bad"] = true
    lender.change("bad", f"{IN_FEBRUARY} and score < 580 and luck < 0.07", 1)
    notices = lender.run(FEBRUARY + 1)
    (judgement,) = lender.at(FEBRUARY + 1).outcomes("score", start=day(31), end=day(31))
    assert judgement.verdict == "holds"
    assert not next(checked for checked in judgement.check_results if checked.check == "bad_rate").is_calm
    assert ("corrected", "bad_rate", "score") in news(notices)
    assert lender.run(FEBRUARY + 2) == []

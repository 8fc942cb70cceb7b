import pytest

from tests.support.installation import BASELINE_DAYS, day


def explained(site, *options):
    ran = site.cli("explain", "age", *options)
    assert ran.status == 0, ran.err
    return ran.json if "--json" in options else ran.out


def test_a_change_in_one_segment_is_pinned_on_it(site):
    site.monitor["segments"] = ["product", "channel"]
    site.load(10, rows=2000)
    site.sql(f"UPDATE loans SET age = age + 15 WHERE channel = 'app' AND dt = '{day(10)}'")
    site.run(10)
    first = explained(site).splitlines()[1]
    assert "is a change within channel=app" in first
    assert [notice["why"] for notice in site.digests[0]["notices"] if notice["factor"] == "age"] == [first]


def test_segments_that_together_make_much_of_a_drift_are_not_called_stable(site):
    site.monitor["segments"] = ["channel"]
    site.load(*range(BASELINE_DAYS), rows=1000)
    site.load(10, rows=12_000, older=1.7, channels=("app", "app", "app", "app", "app", "branch"))
    site.sql("UPDATE loans SET age = age + 8 WHERE channel = 'app'")
    site.run(10)
    result = explained(site, "--json")
    cause = result["causes"]["channel"]
    assert max(part["psi"] for part in cause["segments"]) < 0.05
    assert cause["within"] > 0.35 * result["psi"]
    assert "channel=branch shrinking from 50% to 17% of rows." in explained(site)


@pytest.mark.parametrize("channel", ["agent", None])
def test_a_new_or_null_segment_is_all_mix(site, channel):
    site.monitor["segments"] = ["channel"]
    site.load(10, rows=3000, channels=("app", "branch", channel))
    site.sql("UPDATE loans SET age = 20 WHERE channel IS ?", (channel,))
    site.run(10)
    top = explained(site, "--json")["causes"]["channel"]["segments"][0]
    assert (top["segment"], top["within"], top["baseline_share"]) == ({"channel": channel}, 0, 0)
    assert f"channel={channel or '(missing)'} growing from 0% to 33%" in explained(site)


def test_the_parts_still_sum_to_the_psi_with_a_pooled_tail(site):
    site.monitor["segments"] = ["channel"]
    site.load(*range(BASELINE_DAYS), channels=[f"shop {n}" for n in range(70)])
    site.load(10, older=5, channels=[f"shop {n}" for n in range(30, 120)])
    site.run(10)
    result = explained(site, "--json")
    cause = result["causes"]["channel"]
    assert {"channel": "(other)"} in [part["segment"] for part in cause["segments"]]
    assert len(cause["segments"]) <= 52
    assert cause["mix"] + cause["within"] == pytest.approx(result["psi"])


def test_a_segment_from_the_baselines_pooled_tail_did_not_grow_from_nothing(site):
    site.monitor["segments"] = ["channel"]
    site.load(*range(BASELINE_DAYS), channels=[*(f"shop {n}" for n in list(range(40)) * 2), "tail"])
    site.load(10, rows=3000, channels=[*(f"shop {n}" for n in range(40)), *["tail"] * 20])
    site.sql(f"UPDATE loans SET age = 20 WHERE channel = 'tail' AND dt = '{day(10)}'")
    site.run(10)
    assert "channel=tail, which was rare or absent before, growing to 33%" in explained(site)


def test_an_old_result_is_explained_though_the_points_are_for_newer_bins(site):
    site.load(10, 11, older=10)
    site.run(10)
    site.monitor["factors"]["age"] = {"edges": [45]}
    points = {"age": {"<45": 0, ">=45": 10}}
    site.settings["models"] = [{"name": "m", "score": "income", "factors": ["age"], "points": points}]
    site.cli("baseline", "fit", "--direct", "--effective", day(11))
    site.run(11)
    old, new = (explained(site, "--json", "--date", day(number)) for number in (10, 11))
    assert (old["baseline_version"], old["score_impact"]) == (1, None)
    assert new["score_impact"] == pytest.approx(
        10 * (new["bins"][1]["current_share"] - new["bins"][1]["baseline_share"])
    )


@pytest.mark.parametrize(("points", "impact"), [({}, None), ({"(missing)": 20}, -10)])
def test_rows_that_move_to_a_bin_without_points_give_no_score_impact(site, points, impact):
    site.monitor["factors"]["age"] = {"edges": [45]}
    points = {"age": {"<45": 30, ">=45": 30} | points}
    site.settings["models"] = [{"name": "m", "score": "income", "factors": ["age"], "points": points}]
    site.load(10)
    site.sql(f"UPDATE loans SET age = NULL WHERE dt = '{day(10)}'")
    site.run(10)
    assert explained(site, "--json")["score_impact"] == pytest.approx(impact)


def test_check_names_the_baselines_bins_that_have_no_points(site):
    site.monitor["factors"]["age"] = {"edges": [45]}
    site.settings["models"] = [{"name": "m", "score": "income", "factors": ["age"], "points": {"age": {">=45": 10}}}]
    ran = site.cli("check", after=9)
    assert (ran.status, "m has no points for <45 of age" in ran.out + ran.err) == (0, True)


def test_points_imported_before_the_model_was_named_rank_its_factors(site):
    (site.folder / "card.csv").write_text("factor,bin,points\nage,<40,0\nage,>=40,10\n")
    site.cli("baseline", "import", site.folder / "card.csv")
    site.settings["models"] = [{"name": "m", "score": "income"}]
    site.load(10, older=10)
    site.run(10)
    (driver,) = site.cli("explain", "income", "--json").json["score_drivers"]
    assert driver == {"factor": "age", "score_impact": explained(site, "--json")["score_impacts"]["m"]}


def test_a_factor_of_several_monitors_needs_one_named(site):
    site.settings["monitors"].append(site.monitor | {"name": "cards"})
    site.run(9)
    assert "--monitor: loans, cards" in site.cli("explain", "age").err
    assert explained(site, "--json", "-m", "cards")["monitor"] == "cards"

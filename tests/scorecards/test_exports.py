"""Real exports, against the bins and points that the tools themselves gave. See make_exports.py."""

import json
from pathlib import Path

import pytest

from psi_core.config.source import FileOptions
from psi_core.errors import InputError
from psi_core.scorecards import read_scorecard
from psi_core.stats.columns import as_column
from psi_core.stats.counting import count

EXPORTS = Path(__file__).parent / "exports"


def read(*patterns):
    return read_scorecard([path for pattern in patterns for path in sorted(EXPORTS.glob(pattern))])


def labels(factor):
    return [b.label for b in factor.binning.bins]


def edited(tmp_path, name, old, new):
    text = (EXPORTS / name).read_text("utf-8")
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new), "utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("tool", "patterns", "scored"),
    [
        ("toad", ["toad_bins.json"], False),
        ("toad", ["toad_card.json"], True),
        ("toad", ["toad_card.json", "toad_bins.json"], True),
        ("toad", ["toad_bins.json", "toad_card.csv"], True),
        ("scorecardpy", ["scorecardpy_bins.csv"], False),
        ("scorecardpy", ["scorecardpy_card.csv"], True),
        ("scorecardpy", ["scorecardpy_*.csv"], True),
        ("optbinning", ["optbinning_?.json"], False),
        ("optbinning", ["optbinning_summary.csv", "optbinning_?.json"], True),
        ("optbinning", ["optbinning_?.json", "optbinning_detailed.csv"], True),
        ("variants", ["variants_?.json"], False),
    ],
)
def test_values_get_the_bin_and_points_that_the_tool_gives(tool, patterns, scored):
    factors = read(*patterns)
    answers = [json.loads(line) for line in (EXPORTS / f"{tool}_answers.jsonl").read_text("utf-8").splitlines()]
    assert set(factors) == {name for name, *_ in answers}
    pairs = set()
    for name, value, theirs, points in answers:
        # scorecard_ply overlooks the special values that woebin counted apart; we follow the table.
        if tool == "scorecardpy" and name == "收入" and value in (-999, -888):
            continue
        # toad's own loader splits this category at its comma too.
        if patterns == ["toad_card.json"] and value == "Washington, DC":
            continue
        factor = factors[name]
        ours = count(factor.binning, as_column([value])).bins.index(1)
        assert (factor.points is not None) == scored
        if scored:
            # toad rounds the points that it exports.
            assert factor.points[ours] == pytest.approx(points or 0, abs=0.005), (name, value)
        if theirs is not None:
            pairs.add((name, ours, theirs))
    assert len(pairs) == len({(n, ours) for n, ours, _ in pairs}) == len({(n, t) for n, _, t in pairs})


def test_scorecardpy_counts_become_the_baseline():
    factors = read("scorecardpy_*.csv")
    income, age = factors["收入"], factors["age"]
    assert labels(income)[3:] == ["≥6800", "=−999", "=−888", "(missing)", "(invalid)"]
    assert income.counts.bins == (511, 1005, 857, 240, 112, 118, 157, 0)
    assert income.counts.missing == 157
    assert income.points == (-40, -14, 27, 110, 0, -2, -1, 0)
    assert labels(age) == ["<26", "26–37", "≥37, (missing)", "(invalid)"]
    assert [b.kind for b in age.binning.bins] == ["range", "range", "group", "invalid"]


def test_optbinning_counts_follow_bins_then_special_then_missing():
    factors = read("optbinning_?.json")
    assert {factor.counts.rows for factor in [*factors.values(), *read("variants_?.json").values()]} == {3000}
    assert factors["收入"].counts.bins == (471, 1029, 849, 264, 230, 157, 0)
    city = factors["城市"]
    assert labels(city)[4:] == ["007, 拉萨", "other", "(other)", "(missing)"]
    assert (city.counts.bins[4:], city.counts.missing) == ((48, 411, 0, 190), 190)


def test_optbinning_table_alone_is_refused_for_its_rounded_edges():
    with pytest.raises(InputError, match=r"rounded edges.*to_json"):
        read("optbinning_summary.csv")


@pytest.mark.parametrize(
    ("others", "name", "old", "new", "message"),
    [
        ("toad_bins.json", "toad_card.json", "40.5", "41.5", "'age': its bins differ"),
        ("toad_card.json", "toad_card.csv", "70.25", "71", "'age': its points differ"),
        ("scorecardpy_bins.csv", "scorecardpy_card.csv", "北京", "天津", "'城市': its bins differ"),
        ("optbinning_?.json", "optbinning_summary.csv", "43.50", "43.51", "'age': row 2 .* does not match"),
        (
            "optbinning_?.json",
            "optbinning_summary.csv",
            "'深圳'",
            "'天津'",
            "'城市': row 21 .* does not match",
        ),
        ("optbinning_?.json", "optbinning_detailed.csv", ",1049,", ",1050,", "'age': its counts differ"),
    ],
)
def test_files_that_disagree_are_refused(tmp_path, others, name, old, new, message):
    with pytest.raises(InputError, match=message):
        read_scorecard([*EXPORTS.glob(others), edited(tmp_path, name, old, new)])


@pytest.mark.parametrize(("encoding", "given"), [("utf-8-sig", None), ("utf-16", None), ("gbk", "gbk")])
def test_json_loads_as_windows_saves_it(tmp_path, encoding, given):
    path = tmp_path / "bins.txt"
    path.write_text((EXPORTS / "toad_bins.json").read_text("utf-8"), encoding)
    assert read_scorecard([path], FileOptions(encoding=given)) == read("toad_bins.json")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("[]", ["(present), (missing)", "(invalid)"]),
        ("[-Infinity, 5, 5, Infinity]", ["<5, (missing)", "≥5", "(invalid)"]),
        ("[-1, 5]", ["<−1", "−1 to 5, (missing)", "≥5", "(invalid)"]),
        ('["[-inf ~ 5.0)", "[5.0 ~ inf)", "nan"]', ["<5", "≥5", "(missing)", "(invalid)"]),
        ('[["a", "None"], ["b"]]', ["a, None, (missing)", "b", "(other)"]),
        ('[["None"], ["nan"]]', ["None", "(other)", "(missing)"]),
        ('[["True"], ["2.0", 3.0]]', ["True, 1", "2.0, 3, 2", "(other)", "(missing)"]),
    ],
)
def test_toad_rules_written_by_hand(tmp_path, rule, expected):
    (tmp_path / "bins.json").write_text(f'{{"x": {rule}}}')
    assert labels(read_scorecard([tmp_path / "bins.json"])["x"]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x": [1, 2', "not valid JSON"),
        ("{}", "holds no bins"),
        ("[1]", "not as toad"),
        ('{"x": 3}', "at 'x'"),
        ('{"x": ["1", "5", NaN]}', "at 'x'"),
        ('{"x": [1], "x": [2]}', "'x' is listed twice"),
        ('{"x": [5, 1]}', "factor 'x'.*empty range"),
        ('{"x": [NaN, 1]}', "factor 'x'.*empty range"),
        ('{"x": [["a"], ["a"]]}', "both hold 'a'"),
        (json.dumps({"x": list(range(200))}), "limit is 200 bins"),
        (json.dumps({f"x{i}": [] for i in range(5001)}), "5,000 factors"),
        ((EXPORTS / "optbinning_0.json").read_text().replace('"age"', '""'), '"name" is empty'),
        ((EXPORTS / "optbinning_3.json").read_text().replace("1.5", "NaN"), "at 'splits'"),
        ((EXPORTS / "optbinning_0.json").read_text().replace("36.5, ", ""), "5 bins but 6 counts"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_json_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "bins.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_scorecard([tmp_path / "bins.json"])

"""No person's data is stored or sent."""

import csv
import json
import random
from unittest.mock import patch

import numpy as np
import pyarrow.csv
import pytest

from psi_core import fit
from psi_core.errors import InputError
from psi_core.history import tables
from psi_core.personal import _passes_luhn
from psi_core.redaction import describe
from psi_core.stats.columns import as_column
from psi_core.stats.identifying import is_identifying, mentions_person
from psi_core.wording import phrase
from tests.support.installation import day, history_url

__all__ = ["history_url"]
rng = random.Random(3)


def digits(count):
    return "".join(rng.choices("0123456789", k=count))


def card():
    start = f"6222{digits(14)}"
    return next(start + last for last in "0123456789" if _passes_luhn(start + last))


KINDS = {
    "phone": lambda: f"13{digits(9)}",
    "phone as a number": lambda: int(f"15{digits(9)}"),
    "foreign phone": lambda: f"+44 7{digits(3)} {digits(6)}",
    "id card": lambda: f"110105{rng.randint(1960, 2004)}0{rng.randint(1, 9)}1{digits(4)}{rng.choice('123X')}",
    "id card as a number": lambda: float(f"110105{rng.randint(1960, 2004)}0{rng.randint(1, 9)}1{digits(5)}"),
    "bank card": card,
    "bank card as a number": lambda: float(card()),
    "email": lambda: f"u{digits(6)}@example.com",
    "chinese name": lambda: rng.choice("王李张刘陈欧") + "".join(rng.choices("伟芳娜敏静丽强磊军洋", k=2)),
    "latin name": lambda: " ".join("".join(rng.choices("aeioulmnrst", k=6)).title() for _ in range(2)),
}
CITIES = "北京 上海 张家口 马鞍山 金华 黄山 石家庄 武汉 郑州 苏州 成都 西安 南京 杭州 长沙 福州 唐山 白银 周口"


@pytest.mark.parametrize("kind", KINDS)
def test_a_column_is_recognised_by_its_values_however_sparse(kind):
    assert is_identifying("x1", as_column([KINDS[kind]() if n % 10 < 3 else None for n in range(300)]))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("city_name", CITIES.split() * 20),
        ("income_vnd", np.random.default_rng(1).lognormal(23, 1, 2000).round().tolist()),
        ("months_on_phone", list(range(400))),
        ("limit_on_card", [n * 100_000 for n in range(10, 400)]),
        ("phone", [f"Model {n}" for n in range(80)] * 5),
        ("epoch", [1_767_225_600_000 + n * 7919 for n in range(400)]),
    ],
)
def test_ordinary_columns_are_not(name, values):
    assert not is_identifying(name, as_column(values))


@pytest.mark.parametrize("kind", KINDS)
def test_a_baseline_in_memory_keeps_none_of_their_values(kind):
    values = [KINDS[kind]() if n % 10 < 3 else None for n in range(300)]
    table = {"x1": values, "age": list(range(300))}
    assert fit(table).left_out == {"x1": "values that identify people"}
    listed = fit(table, ["x1"])
    assert [b.kind for b in listed.factors["x1"][0].bins] == ["present", "missing"]
    assert listed.factors["x1"][0].extent is None
    assert listed.compare({"x1": values[:150] + [None] * 150})["x1"].severity == "moderate"


def test_an_id_of_numbers_in_memory_is_left_out_unless_listed():
    table = {"loan_id": list(range(300)), "product_id": [1, 2, 3] * 100}
    assert (list(fit(table).factors), list(fit(table, ["loan_id"]).factors)) == (["product_id"], ["loan_id"])


def test_a_stray_phone_in_memory_is_counted_and_not_named():
    before, now = (["app", "web"] * 100 + [f"call {phone}"] * n for phone, n in [(13800138000, 20), (13900139000, 90)])
    baseline = fit({"remark": before})
    result = baseline.compare({"remark": now})["remark"]
    assert (result.baseline.bins, result.current.bins) == ((100, 100, 20, 0), (100, 100, 90, 0))
    assert "call" not in baseline.to_json() + json.dumps(result.to_dict())


def test_no_column_of_real_loans_is_taken_for_personal(real_data):
    loans = pyarrow.csv.read_csv(real_data / "lendingclub.csv.gz")
    assert [name for name in loans.column_names if is_identifying(name, as_column(loans[name]))] == []


@pytest.fixture
def people(site):
    """Three columns of people's values, which are all 70% NULL at first, and full on day 11."""
    site.load(10, 11)
    site.values = []
    for column, kind in {"sfz": "id card", "contact": "email", "tel": "phone as a number"}.items():
        site.sql(f"ALTER TABLE loans ADD {column} {'INTEGER' if column == 'tel' else 'TEXT'}")
        rows = [(KINDS[kind](), row) for row in range(1, 3601) if row % 10 < 3 or row > 3300]
        site.sql(f"UPDATE loans SET {column} = ? WHERE rowid = ?", *rows)
        site.values += [str(value) for value, _ in rows]
    del site.monitor["factors"]
    return site


def leaks(site, *printed):
    for name in ("report.html", "export.csv"):
        assert site.cli(name.partition(".")[0], "--out", site.folder / name, after=11).status == 0
    files = [file for name in ("report.html", "export.csv", "history.db") if (file := site.folder / name).exists()]
    everything = "".join([*(file.read_bytes().decode(errors="ignore") for file in files), str(site.digests), *printed])
    return [value for value in site.values if value in everything]


def test_they_are_left_out_unless_listed(people):
    ran = people.cli("run", "--direct", after=11)
    assert {result["factor"] for result in people.results()} == {"age", "income", "product", "channel"}
    assert (ran.status, leaks(people, ran.err, ran.out)) == (0, [])


def test_listed_they_are_monitored_without_their_values(people):
    people.monitor["factors"] = {"sfz": {}, "contact": {"kind": "categorical"}, "tel": {"edges": [15.5e9]}}
    ran = people.cli("run", "--direct", after=11)
    assert [result["severity"] for result in people.results()] == ["severe"] * 3
    assert (ran.status, leaks(people, ran.err, ran.out)) == (0, [])


def test_they_are_no_segments_and_no_named_categories(people):
    people.values += (strays := [KINDS["phone"]() for _ in range(3)])
    for stray, rows in zip(strays, ("rowid < 20", "rowid > 3500", "rowid = 77"), strict=True):
        people.sql(f"UPDATE loans SET product = '{stray}', channel = '{stray}' WHERE {rows}")
    people.sql(f"UPDATE loans SET age = {strays[0]} WHERE rowid = 5")
    people.monitor["segments"] = ["channel", "contact"]
    ran = people.cli("run", "--direct", after=11)
    assert "segment contact: Its values identify people" in ran.err
    assert leaks(people, ran.err, ran.out) == []


def test_what_an_earlier_release_stored_is_set_aside_and_can_be_erased(people, history_url):
    people.settings["history"] = history_url
    people.monitor["segments"] = ["contact"]
    with patch("psi_core.personal._TELLING") as pattern:
        pattern.fullmatch.return_value = None
        people.monitor["factors"] = ["age", "contact"]
        people.sql("UPDATE loans SET contact = 'u' || (rowid % 5) || '0000@example.com'")
        people.values = [f"u{n}0000@example.com" for n in range(5)]
        people.run(10)
        people.sql("UPDATE loans SET contact = 'u10000@example.com' WHERE rowid % 2 AND rowid > 3000")
        people.cli("run", "--direct", "--date", day(10), after=10)
    assert len(leaks(people)) == 5
    people.monitor["segments"] = []
    assert "psi-monitor erase" in people.cli("check", after=11).err + people.cli("check", after=11).out
    assert "psi-monitor erase" in people.run(11).problems[0]
    assert people.cli("erase", "contact").status == 0
    people.hook.accepted.clear()
    assert people.run(11).problems == []
    stored = [people.read(f"SELECT * FROM {name}") for name in tables.metadata.tables]
    assert (leaks(people, str(stored)), list(people.rows_by_day())) == ([], [10, 11])
    assert people.cli("erase", "contcat").status == 2


def test_a_daily_file_without_a_header_gives_no_names(site):
    site.values = ["张伟", "13912345678"]
    site.monitor = site.settings["monitors"][0] = site.monitor | {"source": {"file": "day-*.csv"}, "factors": None}
    for number in range(12):
        with (site.folder / f"day-{number:02}.csv").open("w", newline="", encoding="utf-8") as file:
            rows = [[day(number), *site.values, 20 + n % 40] for n in range(100)]
            csv.writer(file).writerows([["dt", "who", "tel", "age"]] * (number < 11) + rows)
        if number == 10:
            site.monitor["exclude"] = ["who"]
            site.run(10)
    ran = site.cli("run", "--direct", after=11)
    assert "has no header" in ran.err
    assert leaks(site, ran.err) == []


@pytest.mark.parametrize(
    "said",
    [
        'invalid input syntax for type integer: "Ann O\'Neill"',
        "Conversion Error: Could not convert string 'Ann O'Neill' to INT32",
        "(1292, \"Truncated incorrect DOUBLE value: 'Ann Neill'\")",
        "Cannot cast 'Ann Neill' to INT",
        "Bad int64 value: Ann Neill",
        "JSON path error near 'Ann Neill'",
        "no match for neill@example.com",
    ],
)
def test_a_cell_that_a_database_quotes_is_taken_out(said):
    assert "neill" not in describe(Exception(said)).lower()
    assert describe(Exception(said))[:10] == said[:10]


def test_a_cell_of_our_own_errors_shows_only_its_shape():
    assert "'xx 99/99'" in describe(InputError(phrase("error.dates_do_not_sort", column="dt", cell="张三 31/01")))


def test_a_database_error_that_quotes_a_cell_leaves_it_nowhere(site):
    site.load(10, 11)
    site.values = ["Ann Neill"]
    query = "SELECT dt, age, income, iif(channel = 'app', product, json_extract('{}', channel)) AS product FROM loans"
    site.sql("UPDATE loans SET channel = 'app'")
    site.monitor["source"] = {"url": site.monitor["source"]["url"], "query": query, "retries": 0}
    site.run(10)
    site.sql(f"UPDATE loans SET channel = 'Ann Neill' WHERE dt = '{day(11)}'")
    ran = site.cli("--debug", "run", "--direct", after=11)
    assert (ran.status, "JSON path" in ran.err, leaks(site, ran.err)) == (1, True, [])


def test_an_erased_segment_column_is_gone_from_other_factors_incidents(site):
    site.monitor |= {"segments": ["channel"], "factors": ["age", "income"]}
    site.load(*range(11), rows=1000)
    officer = "UPDATE loans SET channel = 'Ann Neill', age = age + 30, income = income * 5 WHERE"
    site.sql(f"{officer} rowid % 20 = 0 OR (dt = '{day(10)}' AND rowid % 2 = 0)")
    site.run(10)
    assert "Ann Neill" in str(site.read("SELECT state FROM psi_incidents"))
    site.monitor["segments"] = []
    assert site.cli("erase", "channel").status == 0
    assert b"Ann Neill" not in (site.folder / "history.db").read_bytes()
    assert site.run(10).problems == []
    assert [incident["factor"] for incident in site.cli("alerts", "list", "--json", after=10).json] == ["age", "income"]


def test_they_are_not_named_amid_other_words(site):
    site.load(10, 11)
    site.values = [KINDS[kind]() for kind in ("phone", "id card", "bank card", "email")]
    for value, rows in zip(
        site.values, ("rowid < 40", "rowid > 3500", "rowid % 90 = 1", "rowid % 90 = 2"), strict=True
    ):
        site.sql(f"UPDATE loans SET channel = '请联系{value}。' WHERE {rows}")
    site.monitor |= {"factors": {"age": {}, "channel": {}}, "segments": ["channel"]}
    ran = site.cli("run", "--direct", after=11)
    assert (ran.status, leaks(site, ran.err, ran.out)) == (0, [])


@pytest.mark.parametrize("value", ["0.13812345678", "13812345678.5", "a13812345678f", "活动20260105", "v1.2.3"])
def test_codes_and_fractions_mention_nobody(value):
    assert not mentions_person(value)


@pytest.mark.parametrize("value", ["回电 138 1234 5678", "Call 138-1234-5678.", "user_13812345678", "a@example.com, b"])
def test_remarks_may_mention_somebody(value):
    assert mentions_person(value)


@pytest.mark.parametrize(
    ("values", "named"), [(["张芳", "李建国", "kiosk"], {"kiosk"}), (["高端", "kiosk"], {"高端", "kiosk"})]
)
def test_names_that_slip_into_an_ordinary_column_are_counted_and_not_named(site, values, named):
    site.monitor["factors"] = {"channel": {}}
    site.load(10, channels=values)
    site.run(10)
    (stored,) = site.results()
    in_memory = fit({"channel": ["app", "branch"] * 100}).compare({"channel": values * 100})["channel"]
    assert set(stored["other_values"]) == set(in_memory.to_dict()["other_values"]) == named
    assert site.news == [("opened", "drift", "channel")]
    assert "张芳" not in json.dumps(site.digests, ensure_ascii=False)

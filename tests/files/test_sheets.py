import csv
import gzip
import io
import random
from datetime import date, datetime

import pytest
import xlsxwriter

from psi_core.errors import InputError
from psi_core.files import sheets

CLEAN = "日期,age,渠道\n2026-01-05,30,线上\n2026-01-06,,门店\n2026-01-07,41,线上\n"
ROWS = {
    "日期": [date(2026, 1, day) for day in (5, 6, 7)],
    "age": [30, None, 41],
    "渠道": ["线上", "门店", "线上"],
}
FORMS = {
    "clean": CLEAN,
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be")},
    **{f"delimiter {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ")},
    "totals": CLEAN + "合计,71,\n",
    "totals further right": CLEAN + ",Total:,3\n",
    "notes": CLEAN + "\nSource: risk, January\n3 rows\n",
    "padded notes": CLEAN + "Grand Total,71,\n,,\n注：不含撤单,,\n制表人,,\n",
    "spaced totals": CLEAN + "合  计,71,\n",
    "signatures": CLEAN + "制表人：张三,,审核人：李四\n",
    "row count": CLEAN + "(3 rows)\n",
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "sep lines": "sep=;\nsep=;\n" + CLEAN.replace(",", ";"),
    "title": "Report, January\n\n" + CLEAN,
    "padded title": "月报,,\n导出时间：,2026-02-01,\n,,\n" + CLEAN,
    "units": CLEAN.replace("\n", "\n,岁,-\n", 1),
    "units in brackets": CLEAN.replace("\n", "\n(yyyy-mm-dd),[years],\n", 1),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "spaces in names": CLEAN.replace("age", " age\u3000"),
    "joined exports": CLEAN.replace("2026-01-07", "\ufeff日期,age,渠道\n2026-01-07"),
    "pandas index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_gives_the_clean_rows(read, form):
    assert read(FORMS[form], date_column="日期") == ROWS


def test_forms_combine(read):
    rng = random.Random(3)
    for _ in range(30):
        above = rng.choices(["\n", "Report\n", '"Two\nlines"\n', '5" disks\n', ",,\n", "x\r"], k=rng.randint(0, 3))
        text = ("".join(above) + CLEAN).replace(",", rng.choice(",;\t")).replace("\n", rng.choice(["\n", "\r\n"]))
        saved = text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "gb18030", "utf-16"]))
        assert read(gzip.compress(saved), file="rows.txt.gz") == ROWS, saved


@pytest.mark.parametrize("title", ["", "某某银行\n单位：元\n"])
@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize("text", ["1 Main St, Springfield, IL", "1,2,3,4,5", "R1;R2;R3", "a|b|c", '5" 屏,\n再联系'])
def test_other_delimiters_within_a_cell_are_text(read, title, mark, text):
    saved = io.StringIO()
    csv.writer(saved, delimiter=mark).writerows([["note", "x"], *[[text, "0,25" if mark == ";" else 0.25]] * 60])
    assert read(title + saved.getvalue()) == {"note": [text] * 60, "x": [0.25] * 60}


def test_chinese_far_below_the_header_is_decoded(read, monkeypatch):
    monkeypatch.setattr(sheets, "_BLOCK_BYTES", 20_000)
    text = "a,b\n" + f"1,{'x' * 100}\n" * 3000 + "2,北京\n"
    assert read(text.encode("gbk"))["b"][-1] == "北京"


def test_spaces_between_columns_are_named_and_read_with_the_option(read):
    text = CLEAN.replace(",,", ',"",').replace(",", " ")
    with pytest.raises(InputError, match=r"spaces or another sign between its columns\. Set `delimiter`"):
        read(text)
    assert read(text, delimiter=" ", date_column="日期") == ROWS


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [("男", "gbk"), ("未评级", "gbk"), ("München", "cp1252"), ("a£b", "utf-8"), ("±x°", "utf-8"), ("x", "utf-16-le")],
)
def test_a_few_letters_among_numbers_are_decoded(read, cell, encoding):
    assert set(read(("a,b\n" + f"1.5,{cell}\n2,{cell}\n" * 300).encode(encoding))["b"]) == {cell}


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "gbk") for word in ("男", "年龄", "未评级", "逾期", "A级 B级 C级 D级 E级 F级 G级 H级")),
        *((word, "cp1252") for word in ("Größe", "Düsseldorf", "Córdoba", "marié", "O’Brien")),
        *((word, "utf-8") for word in ("Leoš", "Москва", "é")),
    ],
)
def test_english_values_do_not_hide_the_one_other_word(read, word, encoding):
    rows = "debt consolidation,RENT\n" * 300
    assert list(read(f"purpose,{word}\n{rows}".encode(encoding))) == ["purpose", word]
    assert read(f"purpose,home\n{rows}car,{word}\n".encode(encoding))["home"][-1] == word


def test_bytes_that_are_both_gbk_and_utf8_are_utf8_without_the_option(read):
    assert read("a,b\n1,α\n".encode())["b"] == ["α"]
    assert read("a,b\n1,未知\n".encode("gbk"), encoding="gbk")["b"] == ["未知"]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_late_byte_of_another_encoding_is_an_error(read, encoding):
    with pytest.raises(InputError, match=r"is not all .*`encoding`"):
        read(("a,b\n" + "1,北京\n" * 300).encode(encoding) + b"2,\xff\n")


@pytest.mark.parametrize("title", ["", "Rules, January\n\n"])
@pytest.mark.parametrize(
    "cells", [["R1;R2", "R1", "R1;R2;R3"], ["a|b", "b|c"], ["x\ty", *"abcdef"], ["Elm Rd, York", "Main St, Troy, NY"]]
)
def test_one_column_may_hold_delimiters(read, title, cells):
    assert read(f"{title}hits\n" + "\n".join(cells * 10)) == {"hits": cells * 10}


def test_one_column_of_sentences_is_read_with_the_option(read):
    assert read("why it failed\nno answer at all\n", delimiter=",") == {"why it failed": ["no answer at all"]}


@pytest.mark.parametrize("title", ["", "Report, January\n\n"])
@pytest.mark.parametrize("mark", ";\t")
def test_commas_in_names_and_numbers_are_no_delimiters(read, title, mark):
    text = "Income, EUR;Debt, EUR\n1200,5;300,25\n900,75;1,5\n".replace(";", mark)
    assert read(title + text) == {"Income, EUR": [1200.5, 900.75], "Debt, EUR": [300.25, 1.5]}


@pytest.mark.parametrize("form", ["clean", "gbk", "utf-16", "notes", "blank rows", "joined exports"])
def test_blocks_of_any_size_give_the_same_rows(read, monkeypatch, form):
    monkeypatch.setattr(sheets, "_BLOCK_BYTES", 2_000)
    monkeypatch.setattr(sheets, "_BLOCK_CELLS", 300)
    saved = FORMS[form] if isinstance(FORMS[form], str) else CLEAN
    more = "".join(f"2026-01-04,{n},线上{n % 2}\n" for n in range(900))
    saved = saved.replace("2026-01-05", more + "2026-01-05").encode(form if form in ("gbk", "utf-16") else "utf-8")
    rows = read(saved, date_column="日期")
    assert rows["age"] == [*range(900), *ROWS["age"]]


def test_a_column_that_turns_to_text_in_a_later_block_keeps_its_spelling(column, monkeypatch):
    monkeypatch.setattr(sheets, "_BLOCK_BYTES", 2_000)
    cells = ["1.10"] * 900 + ["1.10.2"] * 900
    assert column(cells, separator=",") == cells


def test_options_override_detection(read):
    assert read("a~b\n1~台北\n".encode("big5"), encoding="big5", delimiter="~") == {"a": [1], "b": ["台北"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("a\t,b\n1\t,2\n3\t,4\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\nx;y,1\nz;w,2\n", {"a": ["x;y", "z;w"], "b": [1, 2]}),
        ('a,b\r\n"x\ny",1\r\n', {"a": ["x\ny"], "b": [1]}),
        (f"a, {'b' * 3000};c\n1,5;2\n2,5;3\n", {f"a, {'b' * 3000}": [1.5, 2.5], "c": [2, 3]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a,b\n北京\0,1\n", {"a": ["北京\0"], "b": [1]}),
        ("name,2025\nx,y\n", {"name": ["x"], "2025": ["y"]}),
        ("x\n1\n\n2\n\n\n", {"x": [1, None, 2]}),
        ('x\n1\n""\n', {"x": [1, None]}),
        ("x\n\nA\nB\n", {"x": [None, "A", "B"]}),
        ("x\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        ("city\nNew York\nLos Angeles\n", {"city": ["New York", "Los Angeles"]}),
        ("monthly income\n1\n2\n", {"monthly income": [1, 2]}),
        ("a,b\nTotal,1\nx,2\ny,\n", {"a": ["Total", "x", "y"], "b": [1, 2, None]}),
        ("x\n1\n2\n\n注：不含撤单\n", {"x": [1, 2]}),
        ("x\nA\n\nB\n", {"x": ["A", None, "B"]}),
        ("a,b\n新客,1\n注册用户,\n", {"a": ["新客", "注册用户"], "b": [1, None]}),
        ('a,b\n"(0,5]",1\n"(5,9]",\n', {"a": ["(0,5]", "(5,9]"], "b": [1, None]}),
        ("Title\n\nx\n1\n", {"x": [1]}),
        ("Title, 2026\n\nx\n1\n", {"x": [1]}),
        ("x\n$\n1\n", {"x": [1]}),
        ("a,b\nEUR,\nUSD,1\n", {"a": ["EUR", "USD"], "b": [None, 1]}),
        ("a,b\n,ERR\nx,1\n", {"a": [None, "x"], "b": ["ERR", "1"]}),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_small_tables_keep_their_shape(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3\n4,5\n", "line 3: 1 cells"),
        ("a,b\n1,2\n\n3,4,5\n", "line 4: 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: 3 cells"),
        ("a,b,c\n1\n2\n3\n", "line 2: 1 cells"),
        ("a,b\n" + "1,2\n" * 5000 + "3\n", "line 5002"),
        ('a,b\n1,"x\n2,3\n', "line 2.*quotes"),
        ("a,b,A \n1,2,3\n", "duplicate column names: 'a', 'A '"),
        ("1,2\n3,4\n", "no header"),
        ("", "no header"),
        ("a,b,c\nA1,1,2\nA2,1\n", "line 3: 2 cells"),
        ("a,b\nx,1\nNote: late\ny,2\n", "line 3: 1 cells"),
        (b"PK\x03\x04 and no more", "Cannot read"),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_a_broken_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_exact_name_wins(read):
    assert read("Age,age\n1,2\n", columns=["age"]) == {"age": [2]}


def save_workbook(path, **tabs):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in tabs.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 1, 1, row)
    return path


def test_a_worksheet_keeps_the_types_of_its_cells(read, tmp_path):
    noon = datetime(2026, 1, 5, 12)
    rows = [
        ["Title"],
        [],
        ["dt", "x", "code", "ok"],
        [noon, 1.234, "007", True],
        ["2026/1/6", "1,5", "a\nb", False],
    ]
    path = save_workbook(tmp_path / "book.xlsx", notes=[["Read me"]], data=rows)
    assert read(path, date_column="dt") == {
        "dt": [noon, datetime(2026, 1, 6)],
        "x": [1.234, 1.5],
        "code": ["007", "a\nb"],
        "ok": [True, False],
    }


def test_several_tables_need_the_sheet_option(read, tmp_path):
    path = save_workbook(tmp_path / "book.xlsx", one=[["a", "b"], [1, 2]], two=[["a", "b"], [3, 4]])
    with pytest.raises(InputError, match=r"one, two.*`sheet`"):
        read(path)
    assert read(path, sheet="two") == {"a": [3], "b": [4]}


def test_cells_merged_down_a_column_share_their_value(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C2", "Title")
        sheet.write_column("B3", ["x", 1, 2, 3])
        sheet.write("C3", "channel")
        sheet.merge_range("C4:C5", "app")
    assert read(tmp_path / "book.xlsx") == {"x": [1, 2, 3], "channel": ["app", "app", None]}

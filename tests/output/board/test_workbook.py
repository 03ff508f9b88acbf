"""Appending to workbooks that XlsxWriter and LibreOffice wrote."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
import xlsxwriter

from tests.output.board.test_team_board import TASK, up_to
from tests.scripted import save_run

pytestmark = [
    pytest.mark.without_soundness,
    pytest.mark.filterwarnings("ignore:.*is not supported"),
]
SHEET, CHART = "xl/worksheets/sheet1.xml", "xl/charts/chart1.xml"
MODELS = [["a", 0.5, 60], ["b", 0.7, 50], ["c", 0.6, 40]]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, last in (("new", 8), ("other", 2)):
        save_run(folder / name, up_to(last), TASK, name)
    return folder


@pytest.fixture
def path(tmp_path):
    return tmp_path / "b.xlsx"


@pytest.fixture
def append(ctg, runs, path):
    def append(column="CTG", run="new", status=0):
        done = ctg("leaderboard", runs / run, "--append", path, "--column", f"{column}=sound_score")
        assert done.status == status, done.err
        return done.err

    return append


@contextmanager
def board(path, models=MODELS):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Board")
        for at, row in enumerate([["Model", "CTG", "MMLU"], *models]):
            sheet.write_row(at, 0, row)
        yield book, sheet


def add_table(sheet, area, *more, **options):
    columns = [{"header": name} for name in ("Model", "CTG", "MMLU")]
    if options.get("total_row"):
        columns[0]["total_string"] = "All"
        columns[1] |= {"total_function": "sum", "total_value": 1.8}
    sheet.add_table(area, {"name": "Models", "columns": [*columns, *more], **options})


def add_chart(book, sheet, place, *series):
    chart = book.add_chart({"type": "column"})
    for own in series:
        chart.add_series(own)
    sheet.insert_chart(place, chart)


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit(path, part, old, new):
    files = parts(path)
    files[part], count = re.subn(old.encode(), new.encode(), files.get(part, b""))
    assert count
    with ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)


def found(path, part, pattern):
    return re.findall(pattern, parts(path)[part].decode())


def values(path, sheet="Board", **options):
    return list(openpyxl.load_workbook(path, **options)[sheet].values)


def test_filling_a_cell_keeps_every_other_part_and_stored_result(append, path):
    with board(path, [*MODELS, ["new"]]) as (book, sheet):
        sheet.write_formula("C5", "=[1]Costs!B2", None, 42)
        sheet.insert_textbox("F2", "Ask Kim")
        sheet.write_comment("A2", "The baseline")
        book.add_worksheet("About").write_formula("A1", "=MAX(Board!B2:B4)", None, 0.7)
        book.set_custom_property("MSIP_Label_1_Name", "Internal")
    for part in ("customXml/item1.xml", "docMetadata/LabelInfo.xml", "xl/externalLinks/a.xml"):
        edit(path, part, "^", "<kept />")
    edit(path, "xl/workbook.xml", "<calcPr.*?>", "<extLst/>")
    before = parts(path)
    append()
    after = parts(path)
    assert list(after) == list(before)
    assert [name for name in before if before[name] != after[name]] == [SHEET, "xl/workbook.xml"]
    assert b'<calcPr fullCalcOnLoad="1"/><extLst/>' in after["xl/workbook.xml"]
    assert values(path, data_only=True)[4] == ("new", 0.8, 42)


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("=Board!B2*2", 99),
        ("=SUM(B2:B5)", 99),
        ("=SUM(Board!C:C,Models[MMLU],Others)", 99),
        ("=Models[[#This Row],[CTG]]", 99),
        ("=AVERAGE(Board!B2:B5)", pytest.approx(0.65)),
        ("=MAX(Board!A1:B5,Board!C4)", 40),
        ("=RANK(Board!B3,Board!$B$2:$B$5)", 2),
        ("=_xlfn.RANK.EQ(Board!B3,Board!B2:B5,1)", 3),
        ("=SUM(Board!B2:B5,1)", None),
        ("=SUM(Board!B2:B5,A2)", None),
        ("=SUM(Board!B2:B5)*2", None),
        ("=SUM(Board!$B:$B)", None),
        ("=SUM(Models[CTG])", None),
        ("=SUM(Ours)", None),
        ("=A2+1", None),
    ],
)
def test_no_stale_result_stays_and_no_other_is_lost(append, path, formula, result):
    with board(path, [*MODELS, ["new"]]) as (book, sheet):
        add_table(sheet, "A1:C5")
        book.define_name("Ours", "=Board!$B$2:$B$5")
        book.define_name("Others", "=Board!$C$2:$C$5")
        about = book.add_worksheet("About")
        about.write_formula("A2", "=Board!B5+1", None, 1)
        about.write_formula("A3", formula, None, 99)
    append()
    assert openpyxl.load_workbook(path, data_only=True)["About"]["A3"].value == result


@pytest.mark.parametrize(
    ("formula", "result"),
    [('=HYPERLINK(Z1&"new",Z2)', "new"), ('=HYPERLINK("http://localhost","new")', 0)],
)
def test_a_model_named_by_a_link_is_found_each_time(append, path, formula, result):
    with board(path) as (_, sheet):
        sheet.write_formula("A4", formula, None, result)
    append()
    append("Second")
    assert values(path)[3:] == [(formula, 0.8, 40, 0.8)]


def test_a_scale_that_formulas_give_is_still_seen_after_an_append(append, path):
    with board(path, [["a", 0.5]]) as (_, sheet):
        sheet.write_formula("C2", "=715/10", None, 71.5)
    append()
    assert values(path)[2] == ("new", 0.8, None)
    assert "holds 71.5" in append("MMLU", status=2)


def test_new_rows_join_the_table_above_its_totals_and_all_that_covered_it(append, path):
    with board(path) as (book, sheet):
        twice = {"header": "Twice", "formula": "=Models[@[CTG]]*2"}
        add_table(sheet, "A1:E5", {"header": "Rank"}, twice, total_row=True)
        for row in (2, 3, 4):
            sheet.write(f"D{row}", f"=RANK(B{row},B$2:B$4)")
        sheet.merge_range("A7:C7", "Higher is better")
        sheet.conditional_format("B2:B4", {"type": "formula", "criteria": "=B2=MAX(B$2:B$4)"})
        sheet.conditional_format("C2:C4", {"type": "data_bar", "bar_solid": True})
        sheet.data_validation("C2:C4", {"validate": "decimal", "criteria": ">", "value": 0})
        series = {"categories": "=Board!$A$2:$A$4", "values": "=Board!$B$2:$B$4"}
        add_chart(book, sheet, "A9", {"name": "=Board!$B$1", **series})
        book.define_name("Scores", "=Board!$B$2:$B$4")
        about = book.add_worksheet("About")
        about.write_row("A1", ["=AVERAGE(Board!B2:B4)", "=Board!B5", "=Board!B4", "=SUM(B2:B4)"])
        about.data_validation("A2", {"validate": "list", "source": "=Board!$A$2:$A$4"})
    append(run="")
    rows = values(path)
    assert [row[0] for row in rows[4:]] == ["new", "other", "All", None, "Higher is better"]
    assert [row[3] for row in rows[1:6]] == [f"=RANK(B{n},B$2:B$6)" for n in range(2, 7)]
    assert rows[5][4] == rows[1][4] == "=Models[[#This Row],[CTG]]*2"
    assert found(path, "xl/tables/table1.xml", ' ref="(.*?)"') == ["A1:E7", "A1:E6"]
    areas = found(path, SHEET, r'(?:ref="|sqref>)([\w:]+)')
    assert areas == ["A1:E9", "A9:C9", "B2:B6", "C2:C6", "C2:C6", "C2:C6"]
    assert found(path, SHEET, "<formula>(.*?)<") == ["B2=MAX(B$2:B$6)"]
    assert found(path, CHART, "<c:f>Board!(.*?)<") == ["$B$1", "$A$2:$A$6", "$B$2:$B$6"]
    assert found(path, "xl/drawings/drawing1.xml", "<xdr:row>(.*?)<") == ["10", "24"]
    assert found(path, "xl/workbook.xml", "Board!(.*?)<") == ["$B$2:$B$6"]
    assert values(path, "About") == [
        ("=AVERAGE(Board!B2:B6)", "=Board!B7", "=Board!B4", "=SUM(B2:B4)")
    ]
    assert found(path, "xl/worksheets/sheet2.xml", "<formula1>(.*?)<") == ["Board!$A$2:$A$6"]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["=SUM(B$2:B2)", "=SUM(B$2:B3)", "=SUM(B$2:B4)"], ["=SUM(B$2:B4)", "=SUM(B$2:B5)"]),
        ([None, "=SUM(B2:B3)", "=SUM(B3:B4)"], ["=SUM(B3:B4)", "=SUM(B4:B5)"]),
        ([f"=RANK(B{n},B$2:B$4)" for n in (2, 3, 4)], ["=RANK(B4,B$2:B$5)", "=RANK(B5,B$2:B$5)"]),
        ([f"=SUM(B{n}:C{n})" for n in (2, 3, 4)], ["=SUM(B4:C4)", "=SUM(B5:C5)"]),
        ([None, "=B3-B2", "=B4-B3"], ["=B4-B3", "=B5-B4"]),
        ([None, "=B3-B$2", "=B4-B$2"], ["=B4-B$2", "=B5-B$2"]),
        ([1, "=MAX(D$2:D2)+1", "=MAX(D$2:D3)+1"], ["=MAX(D$2:D3)+1", "=MAX(D$2:D4)+1"]),
        ([1, "=D2+1", "=D3+1"], ["=D3+1", "=D4+1"]),
        (["=Raw!B2", "=Raw!B3", "=Raw!B4"], ["=Raw!B4", None]),
    ],
)
def test_a_columns_formula_is_filled_down(append, path, column, expected):
    with board(path) as (_, sheet):
        sheet.write_column("D1", ["Own", *column])
    append()
    assert [row[3] for row in values(path)[3:]] == expected


def test_excels_shared_formulas_and_order_of_calculation(append, path):
    with board(path) as (_, sheet):
        sheet.write_column("D1", ["Rank", "=RANK(B2,B$2:B$4)", "=0", "=0"])
        sheet.write_row("A5", ["Best", "=MAX(B2:B4)", "=1"])
    edit(path, SHEET, "<f>RANK", '<f t="shared" si="0" ref="D2:D4">RANK')
    edit(path, SHEET, "<f>MAX", '<f t="shared" si="1" ref="B5:C5">MAX')
    edit(path, SHEET, r"<f>(\d)</f>", r'<f t="shared" si="\1"/>')
    edit(path, "xl/calcChain.xml", "^", '<calcChain><c r="B5" i="1"/></calcChain>')
    link = '<Relationship Id="c" Type="a/calcChain" Target="calcChain.xml"/>'
    edit(path, "xl/_rels/workbook.xml.rels", "(?=</Rel)", link)
    kind = '<Override PartName="/xl/calcChain.xml" ContentType="text/xml"/>'
    edit(path, "[Content_Types].xml", "(?=</Types)", kind)
    append()
    assert values(path)[3:] == [
        ("c", 0.6, 40, "=RANK(B4,B$2:B$5)"),
        ("new", 0.8, None, "=RANK(B5,B$2:B$5)"),
        ("Best", "=MAX(B2:B5)", "=MAX(C2:C5)", None),
    ]
    assert not any(b"calcChain" in data for data in parts(path).values())


def test_a_gap_above_the_average_stays_and_a_chosen_few_stay_chosen(append, path):
    with board(path) as (_, sheet):
        sheet.write_row("A6", ["Average", "=AVERAGE(B2:B4)", "=AVERAGE(C3:C4)"])
        sheet.autofilter("A1:C4")
    append("Added")
    assert values(path)[4:] == [
        ("new", None, None, 0.8),
        (None,) * 4,
        ("Average", "=AVERAGE(B2:B5)", "=AVERAGE(C3:C4)", None),
    ]
    assert found(path, SHEET, 'autoFilter ref="(.*?)"') == ["A1:D5"]
    assert found(path, "xl/workbook.xml", "Board!(.*?)<") == ["$A$1:$D$5"]


@pytest.mark.parametrize(
    ("below", "row"),
    [
        ([["Higher is better"]], 5),
        ([[], ["Costs", "USD"], ["a", 0.1]], 5),
        ([["Mean", "=AVERAGE(B2:B4)"], ["Human", 0.9]], 5),
        ([["Ensemble", "=AVERAGE(B2:B4)"], ["d", 0.9]], 7),
        ([["planned", None, "Kim"]], 6),
    ],
)
def test_a_new_row_stays_with_the_models(append, path, below, row):
    with board(path, MODELS + below):
        pass
    append()
    names = [cells[0] for cells in values(path)]
    assert names.pop(row - 1) == "new"
    assert names[4:] == [next(iter(cells), None) for cells in below]


def test_a_new_column_joins_the_table_and_its_header_stays_text(append, path):
    with board(path) as (_, sheet):
        add_table(sheet, "A1:C5", total_row=True)
        sheet.write("G1", "A note beside it")
    append("2027")
    sheet = openpyxl.load_workbook(path)["Board"]
    table = sheet.tables["Models"]
    assert (table.ref, table.autoFilter.ref, table.column_names[3:]) == ("A1:D6", "A1:D5", ["2027"])
    assert (sheet["D1"].value, sheet["D5"].value) == ("2027", 0.8)


def test_an_empty_table_gets_its_first_row(append, path):
    with board(path, []) as (_, sheet):
        add_table(sheet, "A1:C3", total_row=True)
    append(run="")
    assert [row[0] for row in values(path)] == ["Model", "new", "other", "All"]
    assert found(path, "xl/tables/table1.xml", ' ref="(.*?)"') == ["A1:C4", "A1:C3"]


def test_a_series_and_a_sparkline_for_each_model(append, path):
    with board(path) as (book, sheet):
        series = ({"name": f"=Board!$A${n}", "values": f"=Board!$B${n}:$C${n}"} for n in (2, 3, 4))
        add_chart(book, sheet, "F1", *series)
        sheet.write("D1", "Trend")
        sheet.add_sparkline("D4", {"range": "Board!B4:C4"})
    append()
    assert found(path, CHART, "<c:f>Board!(.*?)<")[4:] == ["$A$4", "$B$4:$C$4", "$A$5", "$B$5:$C$5"]
    assert found(path, CHART, 'c:idx val="(.)') == list("0123")
    assert found(path, SHEET, "<xm:\\w+>(.*?)<") == ["Board!B4:C4", "D4", "Board!B5:C5", "D5"]


def test_a_percent_sign_becomes_a_format(append, path):
    with board(path, [["a", "71.5%"]]):
        pass
    append()
    cell = openpyxl.load_workbook(path)["Board"]["B3"]
    assert (cell.value, cell.number_format) == (0.8, "0.00%")


def test_cells_need_not_state_their_places(append, path):
    with board(path) as (_, sheet):
        sheet.write_row("A5", ["Total", "=SUM(B2:B4)"])
    edit(path, SHEET, r' r="\w+"', "")
    append()
    assert values(path)[4:] == [("new", 0.8, None), ("Total", "=SUM(B2:B5)", None)]


@pytest.mark.parametrize(
    ("add", "cause"),
    [
        (lambda s: s.merge_range("F3:F6", "x"), "cut the merged cells F3:F6"),
        (lambda s: s.add_table("F3:G8"), "cut the table F3:G8"),
        (lambda s: (s.write_row("A6", ["d", 1]), s.write("B7", "=SUM(B6:B6)")), "several groups"),
        (lambda s: s.write_comment("A5", "x"), "comment in A5"),
        (lambda s: s.write("F9", '=SUM(INDIRECT("B2:B4"))'), "names its cells in text"),
        (lambda s: s.write("F9", "=SUM(Board:Raw!B2:B4)"), "several sheets"),
        (lambda s: s.write("F9", "=SUMPRODUCT(B2:B4,Raw!A1:A3)"), "only one would grow"),
        (lambda s: s.write_array_formula("F9:F11", "{=B2:B4*2}"), "fixed size"),
        (lambda s: s.write_formula("A3", "=Raw!A1", None, ""), "A3 has no stored result"),
    ],
)
def test_what_cannot_be_done_rightly_is_refused_with_the_row_to_paste(append, path, add, cause):
    with board(path) as (book, sheet):
        sheet.write_row("A5", ["Total", "=SUM(B2:B4)"])
        book.add_worksheet("Raw")
        add(sheet)
    before = path.read_bytes()
    message = append(status=2)
    assert cause in message
    assert message.endswith("\nModel\tCTG\tMMLU\nnew\t0.8000\n")
    assert path.read_bytes() == before


def attach(path, owner, kind, text):
    edit(path, "xl/added.xml", "^", text)
    link = f'<Relationship Id="x" Type="a/{kind}" Target="/xl/added.xml"/>'
    edit(path, owner, "(?=</Rel)", link)


def test_a_pivots_source_takes_in_the_row(append, path):
    with board(path):
        pass
    source = '<cache><worksheetSource ref="A1:C4" sheet="Board"/></cache>'
    attach(path, "xl/_rels/workbook.xml.rels", "pivotCacheDefinition", source)
    append()
    assert found(path, "xl/added.xml", 'ref="(.*?)"') == ["A1:C5"]


def test_what_others_control_is_refused(append, path):
    with board(path) as (_, sheet):
        add_table(sheet, "A1:C4")
    control = '<control fmlaRange="$A$2:$A$4"/>'
    attach(path, "xl/worksheets/_rels/sheet1.xml.rels", "ctrlProp", control)
    assert "A form control reads $A$2:$A$4" in append(status=2)
    edit(path, "xl/tables/table1.xml", "<table ", '<table tableType="queryTable" ')
    assert "A query fills" in append(status=2)
    attach(path, "_rels/.rels", "origin", "<signed/>")
    assert "digital signature" in append(status=2)


def test_a_column_is_refused_where_the_table_has_no_room(append, path):
    with board(path) as (_, sheet):
        add_table(sheet, "A1:C4")
        sheet.write("D3", "Ask Kim")
    assert '"Added" cannot join it' in append("Added", status=2)


def test_a_workbook_that_libreoffice_saved(append, path):
    shutil.copy(Path(__file__).with_name("libreoffice.xlsx"), path)
    before = parts(path)
    append(run="")
    assert [row[::3] for row in values(path, data_only=True)[1:]] == [
        *[("a", 4), ("b", 2), ("c", 3)],
        *[("new", 1), ("other", 5), ("All", None)],
    ]
    assert values(path)[5][3] == "=RANK(B6,B$2:B$6)"
    assert values(path, "About") == [("=AVERAGE(Board!B2:B6)",)]
    assert found(path, CHART, "<c:f>Board!(.*?)<") == ["$A$2:$A$6", "$B$2:$B$6"]
    for part in ("xl/styles.xml", "xl/sharedStrings.xml", "xl/drawings/drawing1.xml"):
        assert parts(path)[part] == before[part]


TOTAL = ["Total", "=SUM(B2:B4)"]
TASKS = [["Task", "Prompts"], *([f"t{n}", n] for n in range(1, 7))]


def columns_from_e(path, **options):
    return [row[4:] for row in values(path, **options)]


@pytest.mark.parametrize("in_tables", [False, True])
@pytest.mark.parametrize(
    ("top", "beside"),
    [
        (1, TASKS),
        (3, TASKS),
        (1, [*TASKS[:4], ["Sum", "=SUM(F2:F4)"]]),
        (1, [*TASKS[:3], ["Sum", "=SUM(F2:F3)"], [], ["Ask Kim"]]),
        (1, [["Step", "Loss"], *([n, f"=E{n}*2"] for n in range(2, 9))]),
        (1, [["To do"], *([f"job {n}"] for n in range(6))]),
    ],
)
def test_a_table_beside_the_board_stays_as_it_was(append, path, top, beside, in_tables):
    with board(path, [*MODELS, TOTAL]) as (_, sheet):
        if in_tables:
            add_table(sheet, "A1:C5", total_row=True)
            headers = [{"header": name} for name in beside[0]]
            sheet.add_table(
                top - 1, 4, top + len(beside) - 2, 3 + len(headers), {"columns": headers}
            )
        for at, row in enumerate(beside, top - 1):
            sheet.write_row(at, 4, row)
        sheet.write("A12", "Higher is better")
    before, stored = columns_from_e(path), columns_from_e(path, data_only=True)
    tables = parts(path).get("xl/tables/table2.xml")
    append(run="")
    assert [row[:2] for row in values(path)[3:6]] == [("c", 0.6), ("new", 0.8), ("other", 0.2)]
    assert values(path)[6][1] in ("=SUM(B2:B6)", "=SUBTOTAL(109,[CTG])")
    assert values(path)[13][0] == "Higher is better"
    assert (columns_from_e(path)[:12], columns_from_e(path, data_only=True)[:12]) == (
        before,
        stored,
    )
    assert parts(path).get("xl/tables/table2.xml") == tables
    assert "up to date" in append(run="")


def test_what_reads_or_covers_either_table_follows_it(append, path):
    with board(path, [*MODELS, TOTAL]) as (book, sheet):
        for at, row in enumerate(TASKS):
            sheet.write_row(at, 4, row)
        sheet.write_comment("F6", "Ask Kim")
        for place in ("A10", "F10"):
            add_chart(book, sheet, place, {"values": "=Board!$F$2:$F$7"})
        book.add_worksheet("About").write_row("A1", ["=Board!B5", "=Board!F5", "=SUM(Board!F2:F7)"])
    append("Added")
    append(run="other")
    assert values(path, "About") == [("=Board!B7", "=Board!F5", "=SUM(Board!F2:F7)")]
    assert found(path, CHART, "<c:f>Board!(.*?)<") == ["$F$2:$F$7"]
    assert found(path, "xl/drawings/drawing1.xml", "<xdr:row>(.*?)<") == ["11", "25", "9", "23"]
    assert [list(row[4:6]) for row in values(path)] == TASKS
    assert (values(path)[0][6:], values(path)[4][7]) == ((None, "Added"), 0.8)


def test_columns_after_an_empty_one_may_be_the_boards_own(append, path):
    with board(path, [*MODELS, TOTAL]) as (_, sheet):
        sheet.write_column("E1", ["GSM", 1, 2, 3, "=SUM(E2:E4)"])
        sheet.write_column("F1", ["Both", *(f"=B{n}+E{n}" for n in (2, 3, 4))])
    append()
    assert columns_from_e(path)[4:] == [(None, "=B5+E5"), ("=SUM(E2:E5)", None)]


@pytest.mark.parametrize(
    ("add", "cause"),
    [
        (lambda s: s.merge_range("A10:F10", "Notes"), "A10:F10 lies under both"),
        (lambda s: s.write_row("A10", list("abcdef")), "around D10 lie under both"),
        (lambda s: (s.write("E5", 0), s.write("F5", "=SUM(F2:F4)")), "F5 may be the board's"),
    ],
)
def test_what_both_tables_may_own_is_refused(append, path, add, cause):
    with board(path, [*MODELS, TOTAL]) as (_, sheet):
        for at, row in enumerate(TASKS):
            sheet.write_row(at, 4, row)
        add(sheet)
    before = path.read_bytes()
    assert cause in append(status=2)
    assert path.read_bytes() == before

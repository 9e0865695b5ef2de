"""Reading tables, and writing them back with new columns and nothing else changed."""

import csv
import datetime
import decimal
import io
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from restyle.corpora.table_base import Layout
from restyle.corpora.tables import open_table, read_records, table_format
from restyle.text.errors import InputError

SHEET = "xl/worksheets/sheet1.xml"


def extend(path, change=str.upper, **layout):
    """The bytes of the table with a column `new`, made from its column `text`."""
    table = open_table(path, path.name, table_format(path), ["text"], Layout(**layout))
    texts = (row.values["text"] for row in table.rows())
    stream = io.BytesIO()
    table.write(stream, {"new": str}, ([text and change(text)] for text in texts))
    return stream.getvalue()


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.csv", "id,text\n007,bad", "id,text,new\n007,bad,BAD"),
        ("a.csv", "ID;Text \r\n1,5;bad\r\n", "ID;Text ;new\r\n1,5;bad;BAD\r\n"),
        ("a.csv", '"id","text"\n"1","a"\n', '"id","text","new"\n"1","a","A"\n'),
        ("a.csv", 'id, text\n1, "a, b"\n', 'id, text, new\n1, "a, b","A, B"\n'),
        ("a.csv", 'text,n\n"a\r\n""b""",1\n', 'text,n,new\n"a\r\n""b""",1,"A\r\n""B"""\n'),
        ("a.csv", "n,text\n\n1,a\n,\n2\n", "n,text,new\n\n1,a,A\n,,\n2,,\n"),
        ("a.csv", "n,text\n1,a,\n", "n,text,,new\n1,a,,A\n"),
        ("a.csv", "Text\n\nn;text\n1;a\n", "Text\n\nn;text;new\n1;a;A\n"),
        ("a.csv", "Text,\nn,text\n1,a\n", "Text,\nn,text,new\n1,a,A\n"),
        ("a.csv", "sep=:\nn:text\n1:a\n", "sep=:\nn:text:new\n1:a:A\n"),
        ("a.csv", "text\nbad, sad\n", 'text;new\nbad, sad;"BAD, SAD"\n'),
        ("a.csv", "n,text\n1,text\n", "n,text,new\n1,text,TEXT\n"),
        ("a.tsv", 'text\tn\n"a" b\t1\n', 'text\tn\tnew\n"a" b\t1\t"A" B\n'),
        ("a.tsv", 'text\tn\n"a\t1\nb"\t2\n', 'text\tn\tnew\n"a\t1\t"A\nb"\t2\tB"\n'),
        ("a.tsv", 'text\tn\n"a\nb"\t2\n', 'text\tn\tnew\n"a\nb"\t2\t"A\nB"\n'),
        ("a.jsonl", '{"Text":"a","n":1.10}\r\n\n', '{"Text":"a","n":1.10,"new":"A"}\r\n\n'),
        ("a.jsonl", '{"text": "é"}\n{}', '{"text": "é", "new": "É"}\n{"new":null}'),
        ("a.jsonl", r'{"text":"\u00e9"}', r'{"text":"\u00e9","new":"\u00c9"}'),
        ("a.jsonl", r'{"text":"é\ud83d"}', r'{"text":"é\ud83d","new":"É\ud83d"}'),
    ],
)
def test_rows_only_gain_cells(tmp_path, name, before, after):
    assert extend(saved(tmp_path, name, before)).decode() == after


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encoding_is_kept(tmp_path, codec):
    path = saved(tmp_path, "a.csv", "n,text\r\n1,the café was cold\r\n".encode(codec))
    assert extend(path) == "n,text,new\r\n1,the café was cold,THE CAFÉ WAS COLD\r\n".encode(codec)


def test_rewrite_outside_the_encoding_is_refused(tmp_path):
    path = saved(tmp_path, "a.csv", "text\nthe café was cold\n".encode("cp1252"))
    with pytest.raises(InputError, match="save the input as UTF-8"):
        extend(path, lambda text: "суп")


@settings(deadline=None, max_examples=60)
@given(
    rows=st.lists(st.tuples(*[st.text(alphabet='ab,;\t"\r\n é')] * 2), max_size=5),
    delimiter=st.sampled_from(",;|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cells_survive(tmp_path_factory, rows, delimiter, quoting):
    rows = [["007", *row] for row in rows]
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([["n", "text", "x"], *rows])
    output = extend(saved(tmp_path_factory.getbasetemp(), "any.csv", text.getvalue())).decode()
    read = list(csv.reader(io.StringIO(output, newline=""), delimiter=delimiter))
    assert read[1:] == [[*row, row[1].upper()] for row in rows]


@pytest.mark.parametrize("delimiter", ";\t|")
def test_commas_in_a_very_long_cell_do_not_hide_the_delimiter(tmp_path, delimiter):
    text = "bad, sad and mad,\n" * 10_000
    path = saved(tmp_path, "a.csv", f'n{delimiter}text\n1{delimiter}"{text}"\n')
    assert list(read_records(path, ["text"])) == [{"n": "1", "text": text}]


def test_long_cells_are_whole(tmp_path):
    path = saved(tmp_path, "a.csv", f"n,text\n1,{'a' * 200_000}\n")
    assert len(next(read_records(path, ["text"]))["text"]) == 200_000


@pytest.mark.parametrize("rewrite", ["=1+1", "+a", "- bad", "@sum(1)", " =1", "\t=1"])
def test_rewrites_are_not_formulas_in_csv(tmp_path, rewrite):
    output = extend(saved(tmp_path, "a.csv", "n,text\n=2+2,a\n"), lambda text: rewrite)
    assert list(csv.reader(io.StringIO(output.decode())))[1] == ["=2+2", "a", f"'{rewrite}"]


def test_records_have_the_callers_spelling(tmp_path):
    path = saved(tmp_path, "a.CSV", "Export\n\nTEXT,Style,style\n\na,b,c\n")
    assert list(read_records(path, ["Text"])) == [{"Text": "a", "style": "b", "style_3": "c"}]


@pytest.mark.parametrize("delimiter", ";\t|")
def test_commas_in_the_cells_do_not_hide_the_delimiter(tmp_path, delimiter):
    content = "before;after\nWell, yes, I do.;Yes, I do.\n".replace(";", delimiter)
    path = saved(tmp_path, "a.csv", content)
    assert open_table(path, path.name, "csv", [], Layout()).names == ["before", "after"]


def test_a_text_in_one_column_is_not_taken_for_the_header(tmp_path):
    path = saved(tmp_path, "a.csv", "Text\nbad soup\nText; call back\nlast\n")
    with pytest.raises(InputError, match="line 1 or on line 3; give --header-row 1 or"):
        extend(path)
    texts = [record["text"] for record in read_records(path, ["text"], header_row=1)]
    assert texts == ["bad soup", "Text; call back", "last"]


def test_half_a_surrogate_pair_is_replaced_for_training_and_scoring(tmp_path):
    path = saved(tmp_path, "a.jsonl", r'{"text": "a\ud83d", "references": ["\ude00\ud83d\ude00"]}')
    assert list(read_records(path)) == [{"text": "a\ufffd", "references": ["\ufffd😀"]}]


def test_stated_layout_wins(tmp_path):
    path = saved(tmp_path, "a.csv", "column~text\ntext~n\na~1\n")
    records = read_records(path, ["text"], delimiter="~", header_row=2)
    assert list(records) == [{"text": "a", "n": "1"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "Title\nid;review\n1;a, b, c\n", "no column 'text', only 'id', 'review'"),
        ("a.csv", "n~text\n1~a\n", "only 'n~text' .*--delimiter"),
        ("a.csv", "text,text\na,b\n", "2 columns named 'text'"),
        ("a.csv", "n,text\n1,a\n2,b, c\n", "line 3 has 3 cells.*--delimiter"),
        ("a.csv", 'n,text\n1,"a\n2,b\n', "line 2 has a quote"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not valid JSON"),
        ("a.json", '[{"text": "a"}]', "line 1 is not an object"),
        ("a.jsonl", '{"body": "a"}', "no column 'text', only 'body'"),
        ("a.parquet", "n,text\n", "can't be read as Parquet"),
        ("a.xlsx", "n,text\n", "can't be read as a workbook"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_records(saved(tmp_path, name, content), ["text"]))


def test_parquet_keeps_types_and_metadata(tmp_path):
    count = 5_000  # More than one batch.
    columns = {
        "Text": pa.array([f"a{n}" if n % 7 else None for n in range(count)]).dictionary_encode(),
        "price": [decimal.Decimal("1.10")] * count,
        "when": pa.array(range(count), pa.timestamp("ns", "UTC")),
        "tags": [["x"]] * count,
    }
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table(columns, metadata={"by": "me"}), path, compression="zstd")
    output = pq.ParquetFile(io.BytesIO(extend(path)))
    table = output.read()
    assert table.drop_columns("new").to_pydict() == pq.read_table(path).to_pydict()
    assert table.drop_columns("new").schema.equals(pq.read_schema(path), check_metadata=True)
    assert table["new"].to_pylist() == [f"A{n}" if n % 7 else None for n in range(count)]
    assert output.metadata.row_group(0).column(0).compression == "ZSTD"


def test_parquet_keeps_its_footer_and_tells_spark_of_the_new_column(tmp_path):
    spark = "org.apache.spark.sql.parquet.row.metadata"
    field = {"name": "text", "type": "string", "nullable": True, "metadata": {"comment": "hi"}}
    table = pa.table({"text": ["bad"]}, metadata={"parquet.avro.schema": "{}"})
    with pq.ParquetWriter(tmp_path / "a.parquet", table.schema) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"by": "me", spark: json.dumps({"fields": [field]})})
    footer = pq.read_metadata(io.BytesIO(extend(tmp_path / "a.parquet"))).metadata
    assert set(footer) == {b"ARROW:schema", b"by", spark.encode()}
    assert footer[b"by"] == b"me"
    new = field | {"name": "new", "metadata": {}}
    assert json.loads(footer[spark.encode()]) == {"fields": [field, new]}


@pytest.mark.parametrize("in_utc", [True, False])
def test_parquet_times_stay_in_utc_or_local(tmp_path, in_utc):
    table = pa.table({"text": ["bad"], "at": [datetime.time(9, 30)]})
    pq.write_table(table, tmp_path / "a.parquet", write_time_adjusted_to_utc=in_utc)
    column = pq.ParquetFile(io.BytesIO(extend(tmp_path / "a.parquet"))).schema.column(1)
    assert json.loads(column.logical_type.to_json())["isAdjustedToUTC"] is in_utc


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Reviews"
    for row in [
        ["Our reviews"],
        [],
        ["id", "Text", "day"],
        ["007", "bad", datetime.date(2020, 1, 2)],
    ]:
        sheet.append(row)
    sheet["A6"], sheet["B6"], sheet["D6"] = 8, "sad", "=A6*2"
    sheet["B3"].font = Font(bold=True)
    sheet["E4"].font = sheet["H4"].font = Font(italic=True)
    sheet.column_dimensions["B"].width = 55
    chart = BarChart()
    chart.add_data(Reference(sheet, 1, 6))
    sheet.add_chart(chart, "K2")
    book.create_sheet("Notes")["A1"] = "bad"
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def edit_sheet(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    changed = change(parts[SHEET].decode()).encode()
    assert changed != parts[SHEET]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {SHEET: changed}).items():
            archive.writestr(name, content)


def test_workbook_changes_only_by_the_new_cells(workbook):
    # Excel stores a formula's result beside it, and openpyxl doesn't.
    edit_sheet(workbook, lambda xml: xml.replace("</f><v></v>", "</f><v>16</v>"))
    output = io.BytesIO(extend(workbook))
    with zipfile.ZipFile(workbook) as old, zipfile.ZipFile(output) as new:
        assert new.namelist() == old.namelist()
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [SHEET]
    before, after = (openpyxl.load_workbook(file)["Reviews"] for file in (workbook, output))
    for cell in (cell for row in before for cell in row if cell.column_letter != "E"):
        kept = after[cell.coordinate]
        assert (kept.value, kept.style_id) == (cell.value, cell.style_id)
    assert [cell.value for cell in after["E"]] == [None, None, "new", "BAD", None, "SAD"]
    assert after["E3"].font.bold and after["E4"].font.italic
    assert after.column_dimensions["B"].width == 55
    assert openpyxl.load_workbook(output, data_only=True)["Reviews"]["D6"].value == 16


@pytest.mark.parametrize("rewrite", ["=1+1", " <b> & \r\n", "a\x1b_x0041_", "#N/A"])
def test_workbook_text_stays_text(workbook, rewrite):
    cell = openpyxl.load_workbook(io.BytesIO(extend(workbook, lambda text: rewrite))).active["E4"]
    assert (unescape(cell.value), cell.data_type) == (rewrite, "s")


def test_workbook_with_prefixes_and_a_wrong_size(workbook):
    def change(xml):
        xml = xml.replace('ref="A1:H6"', 'ref="A1"').replace('xmlns="', 'xmlns:x="', 1)
        return xml.replace("<", "<x:").replace("<x:/", "</x:")

    edit_sheet(workbook, change)
    assert openpyxl.load_workbook(io.BytesIO(extend(workbook))).active["E6"].value == "SAD"


@pytest.mark.parametrize(("merged", "column"), [("C4:J4", "K"), ("C3:F3", "G"), ("A1:J1", "E")])
def test_new_cells_are_not_under_merged_ones(workbook, merged, column):
    book = openpyxl.load_workbook(workbook)
    book.active.merge_cells(merged)
    book.save(workbook)
    sheet = openpyxl.load_workbook(io.BytesIO(extend(workbook))).active
    assert [cell.value for cell in sheet[column]] == [None, None, "new", "BAD", None, "SAD"]


def test_shared_and_inline_strings_are_unescaped_once(workbook):
    escaped = "Due_x005F_x0020_Date_x000D_ x005F_"
    with zipfile.ZipFile(workbook) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>{escaped}</t></si></sst>'
    part = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", part)
    inline = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    cells = [inline("text"), '<c t="s"><v>0</v></c>', inline(escaped)]
    rows = "".join(f"<row>{cell}</row>" for cell in cells)
    parts[SHEET] = f'<worksheet xmlns="{SHEET_MAIN_NS}"><sheetData>{rows}</sheetData></worksheet>'
    with zipfile.ZipFile(workbook, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert list(read_records(workbook, ["text"])) == [{"text": "Due_x0020_Date\r x005F_"}] * 2


def test_workbook_cells_are_never_cut(workbook):
    with pytest.raises(InputError, match="row 4 is over Excel's 32,767"):
        extend(workbook, lambda text: "a" * 32_768)


def test_choosing_a_sheet(workbook):
    book = openpyxl.load_workbook(workbook)
    book["Notes"]["A1"], book["Notes"]["A2"] = "text", "mad"
    book.save(workbook)
    with pytest.raises(InputError, match="'Reviews', 'Notes'; choose with --sheet"):
        extend(workbook)
    with pytest.raises(InputError, match="no sheet 'Other'"):
        extend(workbook, sheet="Other")
    output = openpyxl.load_workbook(io.BytesIO(extend(workbook, sheet="notes")), read_only=True)
    assert list(output["Notes"].values) == [("text", "new"), ("mad", "MAD")]


def test_format_is_found_without_an_extension(tmp_path, workbook):
    pq.write_table(pa.table({"text": ["bad"]}), tmp_path / "p")
    others = [saved(tmp_path, "j", json.dumps({"text": "bad"})), saved(tmp_path, "c", "text\nbad")]
    for path in [tmp_path / "p", workbook.rename(tmp_path / "x"), *others]:
        assert next(read_records(path, ["text"]))["text"] == "bad"

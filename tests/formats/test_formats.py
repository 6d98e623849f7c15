"""A file as people save it gives the clean file's numbers, or a message that names the cause."""

import csv
import gzip
import io
import random
import zipfile

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import Project, counts, numbers, scores, table, tally_of

from imbgate.formats.cells import parse_number

KEYS = {"label": "fraud", "methods": ["naive"], "plot": False}


def claims(rows=200):
    rng = np.random.default_rng(1)
    base = table(rows, share=0.25)
    return pd.DataFrame(
        {
            "amount": (base.x1 * 900 + 4000).round(2),
            "city": rng.choice(["Zürich", "St. Gallen, SG", "Café £"], rows),
            "rate": (base.x2 / 10 + 0.5).round(3).mask(np.arange(rows) % 17 == 3),
            "fraud": np.where(base.label, "yes", "no"),
        }
    )


CLAIMS = claims()
CLEAN = CLAIMS.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines(keepends=True)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    result = Project(tmp_path_factory.mktemp("clean")).run(CLEAN, **KEYS)
    assert (result.features, result.classes) == (
        ["amount", "city", "rate"],
        CLAIMS.fraud.value_counts().to_dict(),
    )
    return numbers(result)


def saved(frame=CLAIMS, **options):
    return frame.to_csv(**{"index": False} | options)


def restyled(column, style):
    return CLAIMS.assign(**{column: CLAIMS[column].map(style, na_action="ignore")})


def european(amount):
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "tabs": saved(sep="\t"),
    "pipes": saved(sep="|"),
    "spaces": saved(sep=" ", na_rep="NA"),
    "semicolons and decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "a space after each comma": "\n".join(
        ", ".join(f'"{cell}"' if "," in cell else cell for cell in row)
        for row in csv.reader(io.StringIO(CLEAN))
    ),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "a sep line": "sep=;\n" + saved(sep=";"),
    "quoted line breaks": saved(restyled("city", lambda city: city.replace(" ", "\n"))),
    "backslashed quotes": saved(
        restyled("city", lambda city: f'the "{city}" area'),
        doublequote=False,
        escapechar="\\",
        quoting=csv.QUOTE_NONNUMERIC,
    ),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 50),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": saved(sep="\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzipped utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "a title": "Claims, first quarter\n\n" + CLEAN,
    "a padded title": "Claims,,,\n,,,\n" + CLEAN,
    "comments": "# exported on Monday, by hand\n# label: fraud\n" + CLEAN,
    "a comment line that ends unlike the rows": "# exported\n" + CLEAN.replace("\n", "\r\n"),
    "a title with an odd quote": 'Claims for 12" pipes\n' + CLEAN,
    "a header repeated in another case": HEADER + "".join(LINES[:90]) + HEADER.upper() + "".join(LINES[90:]),
    "a header after a hash": "# " + CLEAN,
    "group names above the header": "money,place,place,\n" + CLEAN,
    "empty rows": HEADER + "".join(LINES[:9]) + "\n   \n,,,\n" + "".join(LINES[9:]) + ",,,\n\n",
    "trailing empty columns": CLEAN.replace("\n", ",,\n"),
    "a trailing separator on the rows": HEADER + "".join(LINES).replace("\n", ",\n"),
    "an unnamed index": CLAIMS.to_csv(),
    "R's short header": CLAIMS.to_csv(index_label=False),
    "a repeated header": HEADER + "".join(LINES[:90]) + "\ufeff" + HEADER + "".join(LINES[90:]),
    "names in another case": " Amount ,CITY,Rate, FRAUD\n" + "".join(LINES),
    "labels in mixed spellings": HEADER
    + "".join(line.replace("yes", " Yes") if i % 2 else line for i, line in enumerate(LINES)),
    "labels in single quotes": saved(restyled("fraud", "'{}'".format)),
    "thousands commas": saved(restyled("amount", "{:,.2f}".format)),
    "thousands points": saved(restyled("amount", european), sep=";", decimal=","),
    "thousands spaces": saved(
        restyled("amount", lambda amount: european(amount).replace(".", "\u00a0")), sep=";", decimal=","
    ),
    "currency": saved(restyled("amount", "${:,.2f}".format)),
    "percent": saved(restyled("rate", "{:.1%}".format)),
    "exponents": saved(float_format="%.8e"),
    "long identifiers": saved(CLAIMS.assign(card=[str(4 * 10**18 + 7 * (i * 37 % 200)) for i in range(200)])),
    "json lines": CLAIMS.to_json(orient="records", lines=True),
    "a json array": CLAIMS.to_json(orient="records"),
    "gzipped json lines": gzip.compress(CLAIMS.to_json(orient="records", lines=True).encode()),
    **{f"blanks as {blank!r}": saved(na_rep=blank) for blank in ("NA", "N/A", "NaN", "null", "?", " ")},
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(project, expected, form):
    assert numbers(project.run(FORMS[form], **KEYS)) == expected


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_dialects_gives_the_clean_result(project, expected, seed):
    pick = random.Random(seed).choice
    separator, decimal = pick([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", ".")])
    text = saved(
        sep=separator,
        decimal=decimal,
        na_rep=pick(["", "NA", "?"]),
        index=pick([False, True]),
        quoting=pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    text = pick(["", "Export\n", "# a comment\n\n"]) + text + pick(["", "\n\n"])
    content = text.replace("\n", pick(["\n", "\r\n", "\r"])).encode(
        pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    )
    assert numbers(project.run(pick([bytes, gzip.compress])(content), **KEYS)) == expected


def test_no_header(project, expected):
    result = project.run("".join(LINES), **KEYS | {"label": -1})
    assert numbers(result) == expected
    assert result.features == ["column 1", "column 2", "column 3"]


def test_a_header_of_numbers_is_not_data(project):
    data = (
        table()
        .set_axis([0, 1, 2], axis=1)
        .assign(**{"3": 1.5})
        .set_axis([0, 1, 2, 3], axis=1)[[0, 1, 3, 2]]
        .set_axis(range(4), axis=1)
    )
    assert sum(project.run(data, label=-1).classes.values()) == 600
    assert "one column's name and another's position" in project.refusal(label=3)


def test_parquet_with_numbers_stored_either_way(project, expected):
    source = project.write("clean.csv", CLEAN)
    for options in ("types={'fraud': 'VARCHAR'}", "all_varchar=true"):
        duckdb.sql(
            f"COPY (FROM read_csv('{source}', {options})) TO '{project.folder}/data.bin' (FORMAT parquet)"
        )
        assert numbers(project.run(dataset="data.bin", **KEYS)) == expected


def workbook(project, sheets, **options):
    with pd.ExcelWriter(project.folder / "data.xlsx") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, **options)
    return {"dataset": "data.xlsx"} | KEYS


def test_a_workbook(project, expected):
    notes = pd.DataFrame({"about": ["made up"], "by": ["a test"]})
    assert (
        numbers(project.run(**workbook(project, {"Notes": notes, "Data": CLAIMS}, startrow=2, startcol=1)))
        == expected
    )
    assert numbers(project.run(**workbook(project, {"Data": restyled("amount", european)}))) == expected


def test_two_sheets_that_could_be_the_table(project, expected):
    keys = workbook(project, {"Old": CLAIMS[:100], "New": CLAIMS})
    assert "`dataset.sheet`" in project.refusal(**keys)
    assert numbers(project.run(**keys | {"dataset": {"path": "data.xlsx", "sheet": "new"}})) == expected


@pytest.mark.parametrize("dataset", ["parts", "parts/part-*"])
def test_parts_are_matched_by_name_and_taken_in_order(project, expected, dataset):
    project.write("parts/part-2.csv", CLAIMS[:80])
    project.write(
        "parts/part-10.csv", saved(CLAIMS[80:].iloc[:, ::-1].rename(columns=str.upper), sep=";", decimal=",")
    )
    project.write("parts/_SUCCESS", "")
    assert numbers(project.run(dataset=dataset, **KEYS)) == expected


@pytest.mark.parametrize("odd", [CLAIMS.drop(columns="rate"), CLAIMS.assign(more=1)])
def test_parts_with_other_columns_are_refused(project, odd):
    project.write("parts/a.csv", CLAIMS)
    project.write("parts/b.csv", odd)
    assert project.refusal(dataset="parts", **KEYS).startswith("b.csv: ")


def test_awkward_paths_and_names(project, expected):
    names = {"amount": 'a"; DROP TABLE t; --', "city": "it's [x] {0}", "fraud": "詐欺?"}
    project.write("né [1] (copy)/it's *.csv", CLAIMS.rename(columns=names))
    project.write("né [1] (copy)/it's another.csv", "no,table\n")
    assert (
        numbers(project.run(**KEYS | {"dataset": "né [1] (copy)/it's *.csv", "label": "詐欺?"})) == expected
    )


def with_cell(cell, row=150, column="amount"):
    frame = CLAIMS.astype(object)
    frame.loc[row - 1, column] = cell
    return frame


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell("12 EUR"), 'data.csv, row 150 (line 151), column "amount": "12 EUR" is not a number'),
        (with_cell("inf"), 'row 150 (line 151), column "amount": "inf" is infinite'),
        (with_cell("1e999"), "is infinite"),
        ("Title\n" + saved(with_cell("about 3", row=1)), "row 1 (line 3)"),
        (HEADER + "CHF,name,share,yes/no\n" + "".join(LINES), "If the row holds units"),
        (
            HEADER + "".join(LINES[:5]) + "1,2\n" + "".join(LINES[5:]),
            "data.csv, line 7: this row has 2 cells",
        ),
        (HEADER + "1,a,2,no,3\n" + "".join(LINES), "line 2: this row has 5 cells"),
        (CLEAN + "4100.5,Zür", "line 202: this row has 2 cells"),
        (CLEAN + '1,"open,2,no\n1,a,2,no\n', "line 202: a quote is not closed"),
        (CLEAN.replace("rate", "amount", 1), 'columns 1 and 3 are both named "amount"'),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "Git LFS pointer"),
        ("outs:\n- md5: 22a1a2931c8370d3\n  path: data.csv\n", "DVC pointer"),
        (CLAIMS.to_json(), '`orient="records"`'),
        ("", "the file is empty"),
        (HEADER, "a header but no rows"),
        (bytes(range(256)) * 20, "`dataset.encoding`"),
        (gzip.compress(CLEAN.encode())[:300], "cannot read the file"),
        (b"PAR1\0\0 cut short", "cannot read the file"),
        (CLEAN + "x" * 2_000_000 + ",a,1,no\n", "a line is at most 1 MB"),
        (",".join(f"c{n}" for n in range(10_001)) + "\n" + "1," * 10_000 + "1\n", "the limit is 10,000"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) and len(value) < 90 else "",
)
def test_a_bad_file_is_refused_with_place_and_cause(project, content, message):
    assert message in project.refusal(content, **KEYS)


def test_a_missing_file_suggests_the_nearest(project):
    project.write("claims.csv", CLEAN)
    assert 'Did you mean "claims.csv"?' in project.refusal(dataset="claim.csv")
    project.write("big.csv.dvc", "")
    assert "dvc pull" in project.refusal(dataset="big.csv")


def test_the_spec_can_name_more_blanks(project, expected):
    for blank in ("unknown", "-999"):
        keys = {"dataset": {"path": "data.csv", "missing": [blank]}} | KEYS
        assert numbers(project.run(saved(na_rep=blank), **keys)) == expected


def test_an_ambiguous_mark_needs_the_decimal_key(project):
    data = "label;score\n" + "1;1.500\n" * 12 + "0;900\n" * 40
    keys = {"predictions": {"score": "score", "scale": "raw"}, "threshold": 1000}
    assert "`dataset.decimal`" in project.refusal(data, **keys)
    for mark, expected in ((",", (12, 0, 0, 40)), (".", (0, 0, 12, 40))):
        assert counts(project.run(dataset={"path": "data.csv", "decimal": mark}, **keys)) == expected


@pytest.mark.parametrize(
    ("cell", "decimal", "number"),
    [
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("0,234", None, 0.234),
        ("1.234.567", None, 1234567),
        ("1,23,456.5", None, 123456.5),
        ("1'234.50", None, 1234.5),
        ("(1,200.50)", None, -1200.5),
        ("-$5", None, -5),
        ("1.200,50-", None, -1200.5),
        ("−12,5 €", None, -12.5),
        ("12.3%", None, 0.123),
    ],
)
def test_number_spellings(cell, decimal, number):
    assert parse_number(cell, decimal).value == number


@pytest.mark.parametrize("cell", ["31.01.2024", "1-2", "2-", "12 EUR", "1,2,3", "1_000", "$", "0x10", "1..2"])
def test_what_is_no_number(cell):
    assert parse_number(cell, None) is None


def test_rows_without_a_label_are_counted(project):
    data = scores().astype({"label": object})
    data.loc[:4, "label"] = ["", "NA", "", "null", " "]
    result = project.judge(data)
    assert sum(result.classes.values()) == 995
    assert "Left out 5 rows without a label." in result.notes


def test_a_workbook_past_its_limits(project):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(project.folder / "far.xlsx")
    assert "past the limit" in project.refusal(dataset="far.xlsx")
    with zipfile.ZipFile(project.folder / "huge.xlsx", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.filelist[0].file_size = 2**31
    assert "unpacks to at most 1 GB" in project.refusal(dataset="huge.xlsx")


def test_no_part_loses_its_rows(project, expected):
    project.write("parts/a.csv", CLAIMS[:80])
    project.write("parts/b.csv", "# exported\n" + saved(CLAIMS[80:], lineterminator="\r\n"))
    project.write("parts/c.csv", "")
    assert numbers(project.run(dataset="parts", **KEYS)) == expected


def test_partition_folders_are_a_column(project):
    data = scores()
    for label, rows in data.groupby("label"):
        project.write(f"parts/label={label}/0.csv", rows.drop(columns="label").assign(model="v2"))
    assert counts(project.judge(dataset="parts")) == tally_of(data.label, data.score >= 0.5)


def test_a_first_row_with_blanks_is_no_header(project):
    data = table(columns=3)
    data.loc[0, ["x1", "x2"]] = np.nan
    assert sum(project.run(saved(data, header=False), label=-1).classes.values()) == 600


def test_a_cell_that_contradicts_the_decimal_key(project):
    dataset = {"path": "data.csv", "decimal": ","}
    assert "does not have the decimal mark" in project.refusal(CLEAN, dataset=dataset, **KEYS)


def test_json_numbers_are_never_in_doubt(project):
    lines = '{"label": 1, "score": 1.234}\n' * 12 + '{"label": 0, "score": 1.111}\n' * 40
    keys = {"predictions": {"score": "score", "scale": "raw"}, "threshold": 1.2}
    assert counts(project.run(lines, **keys)) == (12, 0, 0, 40)
    assert "differs from another only in case" in project.refusal(
        lines + '{"label": 0, "Score": 2}\n', **keys
    )


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_a_line_break_inside_the_first_row(project, expected, end):
    broken = restyled("city", lambda city: city + end + "area")
    assert numbers(project.run(**workbook(project, {"Data": broken}))) == expected
    for ending in ("\n", "\r\n"):
        for encoding in ("utf-8", "utf-16"):
            text = saved(broken, header=False, lineterminator=ending, quoting=csv.QUOTE_ALL)
            assert numbers(project.run(text.encode(encoding), **KEYS | {"label": -1})) == expected


def test_an_error_cell_in_a_workbook_is_no_blank(project):
    refusal = project.refusal(**workbook(project, {"Data": with_cell("#DIV/0!")}))
    assert 'row 150 (line 151), column "amount": "#DIV/0!" is not a number' in refusal


@pytest.mark.parametrize(
    ("last", "message"),
    [("0.12345678901234", "this row has 1 cell"), ("x" * 2**23 + "\n", "at most 1 MB")],
    ids=["short", "long"],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_bad_last_line_across_two_buffers_does_not_vanish(project, pack, last, message):
    rows = "0.9,1\n" * 100 + "0.1,0\n" * ((2**23 - 20) // 6 - 100)
    assert message in project.refusal(
        pack(f"score,label\n{rows}{last}".encode()), predictions={"score": "score"}
    )

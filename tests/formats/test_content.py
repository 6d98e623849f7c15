"""A file is unpacked and decoded once, before any format looks at it."""

import bz2
import gzip
import lzma
import tempfile

import duckdb
import numpy as np
import pytest
import xopen
from support import counts, from_counts, numbers, scores, table, with_sides

from imbgate.formats import content
from imbgate.formats.workspace import Workspace

SCORED = {"predictions": {"score": "score"}}
DATA = from_counts(20, 5, 8, 200)
CSV = DATA.to_csv(index=False)
JSON = DATA.to_json(orient="records")


def zstd(data):
    """With a checksum, as the zstd command writes it."""
    return xopen.zstd.compress(data, options={xopen.zstd.CompressionParameter.checksum_flag: 1})


PACKERS = [gzip.compress, zstd]


@pytest.mark.parametrize("name", ["Acme™", "Ærø", "naïve €", "½", "Œ"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_category_is_the_same_in_a_training_file_and_a_test_file(project, name, encoding):
    data = with_sides(table(shift=0))
    is_named = (data.label == 1) | (data.index % 50 == 0)
    train = data.side == "train"

    def run(shop, other, test_encoding):
        # The training file has a second name, so that the two files' bytes differ in kind.
        shops = np.where(is_named, shop, np.where(train & (data.index % 2 == 0), other, "Plain"))
        rows = data.assign(shop=shops).drop(columns="side")
        project.write("test.csv", rows[~train].to_csv(index=False).encode(test_encoding))
        return project.run(rows[train], split={"test": "test.csv"}, methods=["naive"], slices=["shop"])

    result = run(name, "Zürich 東京", encoding)
    assert {found.value for found in result.slices["shop"]} == {name, "Plain"}
    assert counts(result) == counts(run("Named", "Other", "ascii"))
    assert counts(result)[0] == (data.label[~train] == 1).sum()


def test_a_late_byte_decides_the_encoding_of_the_whole_file(project):
    data = scores(60_000).assign(shop=["plain"] * 59_999 + ["café"])
    result = project.judge(data.to_csv(index=False).encode("cp1252"), slices=["shop"])
    assert {found.value for found in result.slices["shop"]} == {"plain", "café"}


def test_another_encoding_is_never_guessed(project, capfd):
    text = DATA.assign(shop="東京、大阪").to_csv(index=False).encode("cp932")
    assert "Set `dataset.encoding`" in project.refusal(text, **SCORED)
    assert "this is not utf-8 text" in project.refusal(
        dataset={"path": "data.csv", "encoding": "utf-8"}, **SCORED
    )
    result = project.judge(dataset={"path": "data.csv", "encoding": "Shift_JIS"}, slices=["shop"])
    assert result.slices["shop"][0].value == "東京、大阪"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize(
    "data", [CSV.encode(), JSON.encode("utf-16"), DATA.to_parquet()], ids=["csv", "json", "parquet"]
)
def test_any_format_can_be_packed(project, pack, data):
    assert counts(project.judge(pack(data))) == (20, 5, 8, 200)


def test_a_file_that_is_only_named_as_packed(project):
    project.write("data.csv.gz", CSV)
    assert counts(project.judge(dataset="data.csv.gz")) == (20, 5, 8, 200)


@pytest.mark.parametrize("rows", [1000, 700_000], ids=["small", "large"])
@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_bad_checksum_gets_no_verdict(project, rows, form):
    data = scores(rows)
    text = data.to_csv(index=False) if form == "csv" else data.to_json(orient="records", lines=True)
    packed = bytearray(gzip.compress(text.encode(), 1))
    packed[-8] ^= 1  # the trailer is the checksum and the length, of four bytes each
    assert "data.csv: cannot read the file" in project.refusal(bytes(packed), **SCORED)


@pytest.mark.parametrize("pack", PACKERS)
def test_a_packed_file_that_is_cut_short_gets_no_verdict(project, pack):
    packed = pack(scores(30_000).to_csv(index=False).encode())
    assert "data.csv: cannot read the file" in project.refusal(packed[:-3], **SCORED)


def test_the_limits_on_unpacking_and_decoding(project, monkeypatch):
    text = ("label,score,shop\n" + "1,0.9,é\n" * 20 + "0,0.1,é\n" * 50_000).encode("cp1252")
    monkeypatch.setattr(content, "MAX_UNPACKED_BYTES", 100_000)
    assert "over 100 times its size" in project.refusal(gzip.compress(text), **SCORED)
    assert project.judge(gzip.compress(scores(30_000).to_csv(index=False).encode())).test.rows == 30_000
    monkeypatch.setattr(content, "MAX_DECODED_BYTES", 100_000)
    assert "must be UTF-8" in project.refusal(text, **SCORED)


@pytest.mark.parametrize("after", ["", " ", "\n  ", "\r\n"])
def test_a_json_array_that_is_cut_off_after_a_comma_gets_no_verdict(project, after):
    cut = JSON[: JSON.rindex(",{") + 1] + after
    assert 'does not end with "]"' in project.refusal(cut, **SCORED)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("lines", [False, True])
def test_json_in_any_encoding(project, encoding, lines):
    text = DATA.assign(shop="Café").to_json(orient="records", lines=lines, force_ascii=False) + "\r\n"
    result = project.judge(text.encode(encoding), slices=["shop"])
    assert (counts(result), result.slices["shop"][0].value) == ((20, 5, 8, 200), "Café")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf_8_is_read_in_place(project, monkeypatch, encoding):
    monkeypatch.setattr(Workspace, "temporary_file", lambda self: pytest.fail("a copy was made"))
    assert project.judge(scores(50_000).assign(shop="Acme™").to_csv(index=False).encode(encoding)).passed


def test_a_run_has_one_connection_and_leaves_no_copy(project, monkeypatch, tmp_path_factory):
    data = table()
    expected = numbers(project.run(data))
    project.write("parts/1.csv.gz", gzip.compress(data[:200].to_csv(index=False).encode()))
    project.write("parts/2.json", data[200:400].to_json(orient="records").encode("utf-16"))
    project.write("parts/3.parquet", data[400:].to_parquet(index=False))
    connections, connect, temporary = [], duckdb.connect, tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(duckdb, "connect", lambda **options: connections.append(1) or connect(**options))
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    assert numbers(project.run(dataset="parts")) == expected
    assert (len(connections), list(temporary.iterdir())) == (1, [])


def test_a_message_names_the_file_and_not_its_copy(project):
    refusal = project.refusal(gzip.compress(b'{"label": 1, "score": 0.5}\n{"label": oops}\n'), **SCORED)
    assert refusal.startswith("data.csv: cannot read the file") and ".tmp" not in refusal


@pytest.mark.parametrize("pack", [*PACKERS, bz2.compress, lzma.compress])
@pytest.mark.parametrize("damaged", [0, 100])
def test_a_damaged_second_stream_never_leaves_a_verdict_on_the_first(project, pack, damaged):
    second = bytearray(pack(scores().to_csv(index=False, header=False).encode()))
    second[damaged] ^= 0xFF
    assert project.refusal(pack(CSV.encode()) + bytes(second), **SCORED).startswith("data.csv")


@pytest.mark.parametrize("pack", PACKERS)
def test_every_stream_of_a_packed_file_is_read(project, pack):
    assert counts(project.judge(pack(CSV.encode()) + pack(b"1,0.9\n"))) == (21, 5, 8, 200)


def test_a_byte_order_mark_is_believed(project):
    big_endian = ("\ufeff" + CSV).encode("utf-16-be")
    assert counts(project.judge(big_endian)) == (20, 5, 8, 200)
    assert counts(project.judge(dataset={"path": "data.csv", "encoding": "utf-16"})) == (20, 5, 8, 200)
    damaged = DATA.assign(shop="Acme™").to_csv(index=False).encode("utf-8-sig") + b"0,0.1,caf\xe9\n"
    assert "this is not UTF-8" in project.refusal(damaged, **SCORED)

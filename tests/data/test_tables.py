import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxsemi.data.tables import Table, write_table
from jaxsemi.errors import InputError

CLEAN = "id,label\n007,None\nNA,-1\n1e5,\n"


def rows(path):
    table = Table.read(path, "id", "label")
    return [(cells[table.column("id")], cells[table.column("label")]) for _, cells in table]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n  \n,\n"),
        CLEAN.replace("id,label", " ID , Label,,"),
        CLEAN.replace("1e5,\n", "1e5"),
        CLEAN.replace("NA", "id,label\nNA"),
        'Assay 3; "first, id\n\n' + CLEAN,
        '"label","note","id"\n"None","a,\nb","007"\n-1,,NA\n,,1e5\n',
    ],
)
def test_untidy_files_read_as_the_clean_one(write, text):
    assert rows(write(text)) == [("007", "None"), ("NA", "-1"), ("1e5", "")]


def test_accents_are_equal_however_they_are_composed(write):
    assert rows(write("id,label\ne\u0301,\u00e9\n")) == [("\u00e9", "\u00e9")]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN.encode("utf-16"), "a.csv", "not UTF-8"),
        (b"id,label\n1,caf\xe9\n", "a.csv", "not UTF-8"),
        (b"PK", "a.xlsx", "Cannot read .*whole"),
        ("", "a.csv", "is empty"),
        ("id,class\n1,a\n", "a.csv", "columns id,label.*'id,class'"),
        ("id,label,label\n1,a,b\n", "a.csv", "exactly one column"),
        ('Title\nid,label\n1,"a\nb"\n\n2,b,c\n', "a.csv", "a.csv, line 6: the row has 3 cells"),
        ('id,label\n1,"a\n2,b\n', "a.csv", "line 2: .*quotes"),
    ],
)
def test_bad_files_name_their_cause(write, content, name, message):
    with pytest.raises(InputError, match=message):
        rows(write(content, name))


def test_a_pipe_is_refused_and_never_read_in_part(tmp_path):
    os.mkfifo(tmp_path / "labels.csv")
    with pytest.raises(InputError, match="is a pipe"):
        Table.read(tmp_path / "labels.csv", "id", "label")


def test_formulas_stay_text_and_numbers_are_left_alone(tmp_path):
    path = tmp_path / "out.csv"
    write_table(path, ["=h"], [["=A1", "+x", "-x", "@x", "-1", "-1e-3", -0.5, None, "<script>"]])
    assert path.read_text() == "'=h\n'=A1,'+x,'-x,'@x,-1,-1e-3,-0.5,,<script>\n"


@given(st.text("='+-@1a,\";\n", min_size=1).filter(lambda text: text == text.strip()))
def test_written_text_reads_back(text):
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, "out.csv"), ["id", "label"], [[text, text]])
        assert rows(path) == [(text, text)]


def test_a_failed_write_keeps_the_earlier_file_and_leaves_nothing_else(write, tmp_path):
    def failing():
        yield ["1"]
        raise OSError("disk full")

    path = write("earlier")
    with pytest.raises(OSError, match="disk full"):
        write_table(path, ["id"], failing())
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]

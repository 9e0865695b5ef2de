"""Encodings, line ends and corpus folders."""

import codecs

import pytest

from restyle.corpora.labelled import load_corpus
from restyle.corpora.text_files import read_lines
from restyle.text.errors import InputError

LINES = ["plain", "", "the café’s “best” – €5", "last"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_saved_forms_read_alike(tmp_path, codec, end):
    path = tmp_path / "a.txt"
    path.write_bytes((end.join(LINES) + end).encode(codec))
    assert read_lines(path) == LINES


def test_only_real_line_ends_split(tmp_path):
    line = "a\u2028b\x85c\x0cd\x1ce"
    (tmp_path / "a.txt").write_bytes(line.encode())
    assert read_lines(tmp_path / "a.txt") == [line]


def test_windows_1252_is_found_late_in_a_file_and_announced(tmp_path, caplog):
    (tmp_path / "a.txt").write_bytes(b"plain\n" * 50_000 + "café\n".encode("cp1252"))
    assert read_lines(tmp_path / "a.txt")[-1] == "café"
    assert "a.txt as Windows-1252" in caplog.text and "--encoding" in caplog.text


def test_a_zero_byte_that_pads_a_text_is_read(tmp_path):
    lines = ["the soup was awful\0", "and the waiter was rude"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    assert read_lines(tmp_path / "a.txt") == lines


def test_a_coloured_log_is_text(tmp_path):
    (tmp_path / "a.log").write_text("\x1b[31mbad\x1b[0m")
    assert read_lines(tmp_path / "a.log") == ["\x1b[31mbad\x1b[0m"]


@pytest.mark.parametrize(
    ("codec", "line"),
    [
        ("cp1251", "ужасный суп"),
        ("shift_jis", "まずいスープ"),
    ],
)
def test_other_code_pages_need_naming(tmp_path, codec, line):
    path = tmp_path / "a.txt"
    path.write_bytes(f"ok\n{line}\n".encode(codec))
    with pytest.raises(InputError, match=r"not UTF-8, and may be .*--encoding"):
        read_lines(path)
    assert read_lines(path, codec) == ["ok", line]


@pytest.mark.parametrize(
    "content",
    [
        "café\n".encode() + "café\n".encode("cp1252"),
        "it’s a bad café".encode("mac_roman"),
        "Zupa była okropna".encode("cp1250"),
    ],
)
def test_a_wrong_guess_is_never_silent(tmp_path, caplog, content):
    (tmp_path / "a.txt").write_bytes(content)
    try:
        read_lines(tmp_path / "a.txt")
        told = caplog.text
    except InputError as error:
        told = str(error)
    assert "--encoding" in told


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"caf\xe9", "utf-8", "not valid utf-8"),
        (codecs.BOM_UTF16_LE + b"a\0b", None, "not valid utf-16"),
        (b"PK\x03\x04\x14\0\0\0", None, "not a text file"),
        ("ok".encode("utf-16-le"), None, "not a text file.*--encoding"),
        (b"a", "klingon", "unknown encoding"),
        (b"a", "base64", "unknown encoding"),
    ],
)
def test_undecodable_files(tmp_path, content, encoding, message):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_lines(tmp_path / "a.txt", encoding)


def test_corpus_folder(tmp_path):
    (tmp_path / "train.rude.txt").write_bytes("go away\r\n\r\n  \r\nno\r\n".encode("utf-16"))
    (tmp_path / "train.kind.txt").write_text("please\n")
    (tmp_path / "notes.txt").write_text("not data\n")
    corpus = load_corpus(tmp_path)
    assert list(corpus) == ["train"]
    assert corpus["train"].to_dict() == {
        "text": ["please", "go away", "no"],
        "style": ["kind", "rude", "rude"],
    }
    (tmp_path / "dev.rude.txt").write_text("shoo\n")
    assert load_corpus(tmp_path)["dev"].to_list() == [{"text": "shoo", "style": "rude"}]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (None, "doesn't exist"),
        ({}, "no training files"),
        ({"train.a.txt": "x"}, "only the style 'a'"),
        ({"train.a.txt": "x", "train.b.txt": " \n"}, r"train\.b\.txt is empty"),
        ({"train.a.txt": "x", "train.b.txt": "y", "dev.c.txt": "z"}, r"no train\.c\.txt"),
    ],
)
def test_bad_corpus_folders(tmp_path, files, message):
    for name, text in (files or {}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load_corpus(tmp_path / "absent" if files is None else tmp_path)

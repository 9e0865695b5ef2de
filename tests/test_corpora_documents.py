"""Streaming a document in pieces, and the journal that a rerun continues from."""

import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from restyle.corpora.documents import Document
from restyle.corpora.resuming import resumable_output
from restyle.corpora.text_files import TextReader
from restyle.text.errors import InputError
from restyle.text.protection import protect_text


def document(content, unit, limit=100_000):
    lines = TextReader(io.BufferedReader(io.BytesIO(content)), "a", limit=limit)
    return Document(lines, "a", unit, limit)


def pieces(text, unit, **options):
    return [piece.text for piece in document(text.encode(), unit, **options).texts()]


@settings(deadline=None)
@given(
    parts=st.lists(st.sampled_from([*"\n\r\t é", "```", "    ", "<!--", "-->", "> ", "bad"])),
    unit=st.sampled_from(["line", "text", "markdown"]),
    codec=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_bytes_outside_edits_are_kept(parts, unit, codec):
    text, stream = "".join(parts), io.BytesIO()
    document(text.encode(codec), unit).write(
        stream, lambda texts: ({"generated_text": t.text.replace("bad", "good")} for t in texts)
    )
    assert stream.getvalue() == text.replace("bad", "good").encode(codec)


@pytest.mark.parametrize("unit", ["text", "markdown"])
@pytest.mark.parametrize(
    "block",
    [
        "```py\na\n\nb\n```",
        "````\n```\n\nb\n````",
        "~~~\n```\n\n~~~ a\n\nb\n~~~",
        "> ```\n>\n> b\n> ```",
        "- ```\n  a\n\n  ```",
        "Code:\n\n    a\n\n\tb",
        "x <!-- a\n\nb --> <PRE>\n\nc</pre>",
        "<script src=a>\n\nb\n</script>",
        "The `<script>` tag.",
        "```inline``` code",
    ],
)
def test_blocks_stay_whole_and_end(unit, block):
    assert pieces(f"one\n\n{block}\n\ntwo\n", unit) == ["one", block, "two"]


def test_units():
    text = "x\ny\n\n    z\n"
    assert pieces(text, "line") == ["x", "y", "    z"]
    assert pieces(text, "text") == ["x", "y\n\n    z"]
    assert pieces(text, "markdown") == ["x\ny\n\n    z"]


def test_front_matter_is_not_prose():
    source = document(b"---\ndraft: false\n---\nbad\n", "markdown")
    assert [text[:2] for text in source.texts()] == [("line 4", "bad")]
    assert pieces("---\nNote: bad\n", "markdown") == ["---\nNote: bad"]


@pytest.mark.parametrize("line", ["- an item\n", "\tAn indented paragraph.\n"])
def test_prose_longer_than_the_limit_streams(line):
    text = line * (80_000 // len(line))
    assert "\n".join(pieces(text, "markdown", limit=30_000)) + "\n" == text


LINES = ["bad", "", "", "# bad", "    bad", "\tbad(x)", "`bad`", "- bad"]
FENCES = ["```", "````", "~~~", "```py", "    ```", "> ```", "- ~~~"]
TAGS = ["<!-- bad", "--> bad", "<pre>", "</pre>", "<kbd>", "</kbd> <code>", "</code>", "`<pre>`"]


@settings(deadline=None, max_examples=300)
@given(
    lines=st.lists(st.sampled_from(LINES + FENCES)) | st.lists(st.sampled_from(LINES + TAGS)),
    unit=st.sampled_from(["text", "markdown"]),
)
def test_pieces_are_protected_as_the_whole_is(lines, unit):
    def protected(text):
        locked = protect_text(text).locked
        return [locked[match.start()] for match in re.finditer("bad", text)]

    text = "\n".join(lines)
    assert [flag for piece in pieces(text, unit) for flag in protected(piece)] == protected(text)


def test_an_unclosed_block_is_reported():
    source = document(b"a\n~~~\nb\n", "text")
    assert len(list(source.texts())) == 2
    assert "line 2 is never closed" in source.notes[0]


def test_limit():
    assert pieces("é" * 10 + "\r\n", "text", limit=10) == ["é" * 10]
    for size in (11, 1_000):
        with pytest.raises(InputError, match="line 2 is over the limit of 10 "):
            pieces("a\n" + "é" * size, "text", limit=10)
    with pytest.raises(InputError, match="line 1 starts a block that is over the limit"):
        pieces("```\n" + "a\n" * 9, "text", limit=10)


def test_a_torn_journal_keeps_its_whole_lines(tmp_path):
    output = tmp_path / "out"
    for number in range(2):
        with pytest.raises(KeyboardInterrupt), resumable_output(output, {"a": "1"}) as (_, journal):
            journal.record({"n": number})
            raise KeyboardInterrupt
        with next(tmp_path.glob("*/*.jsonl")).open("a") as file:
            file.write('{"n": 9}'[: 8 - 2 * number])
    with resumable_output(output, {"a": "1"}) as (_, journal):
        assert list(journal.replay()) == [{"n": 0}, {"n": 1}]
    assert list(tmp_path.iterdir()) == [output]


def test_two_runs_cannot_share_an_output(tmp_path):
    with resumable_output(tmp_path / "out", {"a": "1"}) as (stream, _):
        stream.write(b"first")
        with pytest.raises(InputError, match="another run"), resumable_output(tmp_path / "out", {}):
            pass
    assert (tmp_path / "out").read_bytes() == b"first"

"""The one path from a text to the sentences that a model reads, in training as in use."""

import itertools
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from .edits import Edit, apply_edits
from .languages import foreign_among
from .layout import Line, lay_out
from .protection import READABLE, Protect, Protection, Span, protect_text
from .segmentation import MAX_WORDS, split_sentences
from .words import Word, find_words, is_punctuation

CLAUSE_WORDS = ("and", "but")
NEARBY = 200
# Together these bound a sentence's tokens. Ordinary prose is parted well before either.
MAX_SENTENCE_CHARACTERS = 500
MAX_SENTENCE_PIECES = 120
# A longer paragraph is told from English in batches, so that reading stays lazy.
_MOST_NEIGHBOURS = 50

_PIECE = regex.compile(r"\p{L}++|\d{1,3}|\S")
_IN_HTML_LABEL = regex.compile(r"(?<=<(?:h[1-6]|t[dh]|title|dt)(?: [^<>]{0,200})?> ?)", regex.I)
_TRAILER = regex.compile(r"(?:[^\p{L}\r\n]|(?<=[:;=]-?)[DP]){0,12}")


class Sentence(NamedTuple):
    text: str
    """As typed, with any markup that touches its first or last word."""
    start: int
    """Where it stands in its document."""
    protected: tuple[Span, ...]
    """In order, none overlapping, at positions in `text`."""
    view: str
    """`text`, position for position, with markup blank and addresses as runs of underscores."""
    opens: bool = True
    """False for the later parts of a run-on sentence."""
    touches: tuple[bool, bool] = (False, False)
    """Whether something other than a space comes right before it, and right after it."""
    curly: bool = False
    """Whether the text around it mostly has curly apostrophes."""
    fragment: bool = False
    """Whether it is a heading, a table's cell, a short list item or a greeting, none of which
    should be made into a sentence."""
    unreadable: Literal["language", "length"] | None = None
    """Why no model should be asked about it: it isn't English, or it is too long."""
    trailer: str = ""
    """What follows it on its line before the next word, such as an emoji."""

    def edited(self, edits: Sequence[Edit]) -> "Sentence":
        """With these edits made, and the protected spans that they leave in their new places."""
        spans = []
        for span in self.protected:
            if not any(e["start"] < span.end and span.start < e["end"] for e in edits):
                earlier = [edit for edit in edits if edit["end"] <= span.start]
                shift = sum(len(edit["after"]) - len(edit["before"]) for edit in earlier)
                spans.append(span._replace(start=span.start + shift, end=span.end + shift))
        text, view = apply_edits(self.text, edits), apply_edits(self.view, edits)
        return self._replace(text=text, view=view, protected=tuple(spans))

    def without_allowed(self) -> "Sentence":
        """The sentence with each allowed word turned into an atom that says nothing."""
        text, view = self.text, self.view
        for start, end, kind, _ in self.protected:
            if kind == "allow":
                blank = "".join(c if c.isspace() else "_" for c in view[start:end])
                text, view = (whole[:start] + blank + whole[end:] for whole in (text, view))
        spans = tuple(s._replace(kind="atom") if s.kind == "allow" else s for s in self.protected)
        return self._replace(text=text, view=view, protected=spans)


def read_sentences(
    text: str,
    protect: Sequence[Protect] = (),
    allow: Sequence[Protect] = (),
    raw: bool = False,
    *,
    split: bool = True,
    clause_words: Collection[str] = CLAUSE_WORDS,
    max_words: int = MAX_WORDS,
) -> Iterator[Sentence]:
    """A text's sentences in order, lazily. Between them lies all that isn't the author's prose.

    Without `split`, or with `raw`, the text isn't parted at the ends of sentences. With `raw`,
    nothing is protected. A sentence of over `max_words` words and marks always comes in parts.
    """
    if raw:
        lines, protection = [Line(0, len(text), "prose", False, True)], Protection.none(text)
    else:
        lines = lay_out(text)
        protection = protect_text(text, protect, allow, lines)
    view = protection.view
    runs = split_sentences(
        view, find_words(view), frozenset(clause_words), split and not raw, max_words
    )
    # A document may be cut between any two passages, so nothing is learned from beyond one.
    starts = [0, *(line.end for line in lines if not line.wraps)]
    fragments = {line.start for line in lines if line.role == "fragment"}
    sentences = _sentences(text, protection, runs, raw)
    for number, group in itertools.groupby(sentences, lambda s: bisect_right(starts, s.start)):
        first, last = starts[number - 1 : number + 1]
        while batch := list(itertools.islice(group, _MOST_NEIGHBOURS)):
            verdicts = foreign_among(["" if raw else _own_words(one) for one in batch])
            for one, is_foreign in zip(batch, verdicts, strict=True):
                end = one.start + len(one.text)
                nearby = text[max(first, one.start - NEARBY) : max(end, min(last, end + NEARBY))]
                in_html_label = not raw and bool(_IN_HTML_LABEL.match(text, one.start))
                yield one._replace(
                    curly="’" in nearby and nearby.count("’") >= nearby.count("'"),
                    fragment=first in fragments or in_html_label,
                    unreadable="length"
                    if _is_too_long(one)
                    else "language"
                    if is_foreign
                    else None,
                )


def _sentences(
    text: str, protection: Protection, runs: Iterable[tuple[list[Word], bool]], raw: bool
) -> Iterator[Sentence]:
    end = 0
    for words, opens in runs:
        if not raw and all(is_punctuation(word.key) for word in words):
            continue
        start, earliest, end = words[0].start, end, words[-1].end
        while start > earliest and protection.is_inline_markup(start - 1):
            start -= 1
        while end < len(text) and protection.is_inline_markup(end):
            end += 1
        yield Sentence(
            text[start:end],
            start,
            protection.spans(start, end),
            protection.view[start:end],
            opens,
            (bool(text[max(0, start - 1) : start].strip()), bool(text[end : end + 1].strip())),
            trailer=_TRAILER.findall(text, end, end + 12)[0].rstrip(),
        )


def _own_words(sentence: Sentence, shown: Collection[str] = ()) -> str:
    """A sentence without its protected spans, but for the kinds in `shown`."""
    hidden = [span[:2] for span in sentence.protected if span.kind not in shown]
    edges = [0, *itertools.chain(*hidden), len(sentence.text)]
    return " ".join(sentence.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _is_too_long(sentence: Sentence) -> bool:
    if len(sentence.text) <= MAX_SENTENCE_PIECES:
        return False
    read = " ".join(_own_words(sentence, (*READABLE, "protect")).split())
    stand_ins = sum(span.kind not in (*READABLE, "markup") for span in sentence.protected)
    return (
        len(read) > MAX_SENTENCE_CHARACTERS
        or len(_PIECE.findall(read)) + stand_ins > MAX_SENTENCE_PIECES
    )


def as_sentence(
    text: str, protect: Sequence[Protect] = (), allow: Sequence[Protect] = (), raw: bool = False
) -> Sentence:
    """All of a text as one sentence, whatever it holds: a rewrite, or one side of a pair."""
    if raw:
        protection = Protection.none(text)
    else:
        lines = [
            line if line.role == "code" else line._replace(role="prose", wraps=True)
            for line in lay_out(text)
        ]
        protection = protect_text(text, protect, allow, lines)
    return Sentence(text, 0, protection.spans(0, len(text)), protection.view, curly="’" in text)

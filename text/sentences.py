"""The one path from a text to the sentences that a model reads, in training as in use."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from .edits import Edit, apply_edits
from .protection import Protect, Protection, Span, protect_text
from .segmentation import MAX_WORDS, split_sentences
from .words import find_words, is_punctuation

CLAUSE_WORDS = ("and", "but")
NEARBY = 200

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
    """A text's sentences in order, lazily. Only space, markup and stray marks lie between them.

    Without `split`, or with `raw`, the text isn't parted at the ends of sentences. With `raw`,
    nothing is protected. A sentence of over `max_words` words and marks always comes in parts.
    """
    protection = Protection.none(text) if raw else protect_text(text, protect, allow)
    view, end = protection.view, 0
    runs = split_sentences(
        view, find_words(view), frozenset(clause_words), split and not raw, max_words
    )
    for words, opens in runs:
        if not raw and all(is_punctuation(word.key) for word in words):
            continue
        start, earliest, end = words[0].start, end, words[-1].end
        while start > earliest and protection.is_inline_markup(start - 1):
            start -= 1
        while end < len(text) and protection.is_inline_markup(end):
            end += 1
        nearby = text[max(0, words[0].start - NEARBY) : words[-1].end + NEARBY]
        yield Sentence(
            text[start:end],
            start,
            protection.spans(start, end),
            view[start:end],
            opens,
            (bool(text[max(0, start - 1) : start].strip()), bool(text[end : end + 1].strip())),
            "’" in nearby and nearby.count("’") >= nearby.count("'"),
            trailer=_TRAILER.findall(text, end, end + 12)[0].rstrip(),
        )


def as_sentence(
    text: str, protect: Sequence[Protect] = (), allow: Sequence[Protect] = (), raw: bool = False
) -> Sentence:
    """All of a text as one sentence, whatever it holds: a rewrite, or one side of a pair."""
    protection = Protection.none(text) if raw else protect_text(text, protect, allow)
    return Sentence(text, 0, protection.spans(0, len(text)), protection.view, curly="’" in text)

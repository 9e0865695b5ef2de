"""A result as the page reviews it: a sentence at a time, with nothing in between left out."""

from collections.abc import Iterable
from typing import Any

from ..corpora.sources import Result
from ..text.alignment import align
from ..text.edits import Edit, apply_edits
from ..text.sentences import Sentence
from .display import changes

Piece = dict[str, Any]

_REASONS = {
    "style": "The model found no rewrite that is surely in this style.",
    "meaning": "The best rewrite may say something else.",
    "language": "It doesn't seem to be English, so it wasn't checked.",
    "length": "It is too long to be checked.",
}


def review_pieces(text: str, sentences: Iterable[Sentence], result: Result) -> list[Piece]:
    """The pieces of a text, in order. Their `output`s join to the result's `generated_text`.

    They hold no offsets, since a browser counts characters differently.
    """
    findings = {finding["start"]: finding for finding in result["findings"]}
    pieces, position = [], 0
    for sentence in sentences:
        pieces.append(_between(text[position : sentence.start]))
        position = sentence.start + len(sentence.text)
        finding = findings.get(sentence.start)
        pieces.append(
            _found(sentence.text, finding, result)
            if finding
            else _piece("untouched", sentence.text)
        )
    pieces.append(_between(text[position:]))
    return [piece for piece in pieces if piece["text"]]


def _between(text: str) -> Piece:
    """Words that the model skips, such as a quoted reply, mustn't pass for checked ones."""
    return _piece("unread" if any(map(str.isalpha, text)) else "gap", text)


def _piece(state: str, text: str) -> Piece:
    return {
        "state": state,
        "text": text,
        "output": text,
        "marked": [(text, None)],
        "reason": None,
        "suggestion": None,
        "others": [],
        "teachable": state == "untouched",
    }


def _found(text: str, finding: dict[str, Any], result: Result) -> Piece:
    start, reason, suggestion = finding["start"], finding["reason"], finding["suggestion"]
    edits = [
        edit | {"start": edit["start"] - start, "end": edit["end"] - start}
        for edit in result["edits"]
        if start <= edit["start"] and edit["end"] <= finding["end"]
    ]
    others = [
        other["suggestion"]
        for version in result.get("alternatives", [])
        for other in version["findings"]
        if other["start"] == start and other["suggestion"] not in (None, suggestion)
    ]
    piece = _piece("held" if reason else "applied", text) | {
        "output": apply_edits(text, edits),
        "marked": _marked(text, edits),
        "others": list(dict.fromkeys(others)),
        "teachable": reason not in ("language", "length"),
    }
    if reason:
        piece["reason"] = _REASONS[reason]
    if reason and suggestion is not None:
        piece["suggestion"] = {"text": suggestion, "marked": _marked(text, align(text, suggestion))}
    return piece


def _marked(text: str, edits: list[Edit]) -> list[tuple[str, str | None]]:
    parts = changes({"generated_text": apply_edits(text, edits), "edits": edits})
    return [(part, change) for part, change in parts if part]

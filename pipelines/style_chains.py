"""Several styles in a call: each rewrites what the one before left, and the results are joined."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from ..core.configuration_base import StyleTransferConfig
from ..text.edits import Edit, apply_edits
from ..text.errors import InputError
from .results import Passage, TextResult, Version, shifted

T = TypeVar("T")


def checked_styles(config: StyleTransferConfig, given: Any) -> list[str]:
    """The styles that a `target_style` names, in order."""
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(given, Iterable) and not isinstance(given, str | list | tuple):
        raise InputError(
            f"target_style takes a style or a list of them in order, not a {type(given).__name__}."
        )
    styles = list(given) if isinstance(given, list | tuple) else [given]
    if not styles:
        choices = ", ".join(map(repr, config.targets))
        raise InputError(f"target_style is an empty list. Give one or more of {choices}.")
    for index, style in enumerate(styles):
        config.target_index(style)
        if style in styles[:index]:
            raise InputError(f"The target style {style!r} is given twice. Give each style once.")
    return styles


def apply_later_styles(
    documents: Sequence[TextResult],
    rewrite: Callable[[Iterable[dict[str, str]]], Iterator[TextResult]],
) -> None:
    """Take documents that have had their first style through the rest, a style at a time.

    Version k of a document takes the k-th rewrite in every style.
    """
    step = 1
    while documents := [one for one in documents if one.text and len(one.styles) > step]:
        drafts = [[apply_edits(str(one.text), v.edits) for v in one.versions] for one in documents]
        results = rewrite(
            {"text": text, "target_style": document.styles[step]}
            for document, texts in zip(documents, drafts, strict=True)
            for text in dict.fromkeys(texts)
        )
        for document, texts in zip(documents, drafts, strict=True):
            later = {text: next(results) for text in dict.fromkeys(texts)}
            document.versions = [
                joined(str(document.text), version, later[text].versions[rank])
                for rank, (version, text) in enumerate(zip(document.versions, texts, strict=True))
            ]
        step += 1


def joined(text: str, earlier: Version, later: Version) -> Version:
    """One version of `text`, from a version of it and a version of what that one left."""
    draft = apply_edits(text, earlier.edits)
    groups = _groups(
        [(one.start, one.end, _growth(one.edits), one) for one in earlier.passages],
        [(one.start, one.end, one) for one in later.passages],
        join_touching=False,
    )
    passages = []
    for group in groups:
        source, middle = text[group.start : group.end], draft[group.draft_start : group.draft_end]
        first = [one.moved(-group.start) for one in group.earlier]
        second = [one.moved(-group.draft_start) for one in group.later]
        edits = _composed(source, Version(first).edits, Version(second).edits)
        rewrite = apply_edits(source, edits)
        if verdict := _failure(source, first) or _failure(middle, second):
            passages.append(Passage(group.start, group.end, edits, verdict))
        elif rewrite != source:  # A later style may undo an earlier one.
            verdict = min((one.verdict for one in first + second), key=lambda v: v["confidence"])
            verdict = verdict | {"suggestion": rewrite}
            passages.append(Passage(group.start, group.end, edits, verdict))
    return Version(passages, min(earlier.score, later.score))


def _failure(text: str, passages: Sequence[Passage]) -> dict[str, Any] | None:
    """The first failed verdict, with a suggestion that stands for all of `text`."""
    verdict = next((one.verdict for one in passages if one.verdict["status"] == "failed"), None)
    if verdict is None or verdict["suggestion"] is None:
        return verdict
    edits = []
    for start, end, applied, own in passages:
        before = text[start:end]
        after = apply_edits(before, applied) if own["suggestion"] is None else own["suggestion"]
        edits.append(Edit(start=start, end=end, before=before, after=after))
    return verdict | {"suggestion": apply_edits(text, edits)}


def _composed(text: str, earlier: Sequence[Edit], later: Sequence[Edit]) -> list[Edit]:
    """Edits to `text` that do what `earlier` does to it, and then `later` to the outcome."""
    draft = apply_edits(text, earlier)
    groups = _groups(
        [(edit["start"], edit["end"], _growth([edit]), edit) for edit in earlier],
        [(edit["start"], edit["end"], edit) for edit in later],
        join_touching=True,
    )
    edits = []
    for start, end, draft_start, draft_end, _, own in groups:
        after = apply_edits(draft[draft_start:draft_end], shifted(own, -draft_start))
        if after != text[start:end]:
            edits.append(Edit(start=start, end=end, before=text[start:end], after=after))
    return edits


class _Group(NamedTuple, Generic[T]):
    """A stretch of a text, the stretch of the draft that it became, and what lies in each."""

    start: int
    end: int
    draft_start: int
    draft_end: int
    earlier: list[T]
    later: list[T]


def _groups(
    earlier: Sequence[tuple[int, int, int, T]],
    later: Sequence[tuple[int, int, T]],
    join_touching: bool,
) -> list[_Group[T]]:
    """Gather spans that overlap in the draft.

    `earlier` are spans of the text, each with how much it grew. `later` are spans of the draft.
    """
    spans: list[tuple[int, int, int | None, T]] = []
    shift = 0
    for start, end, grown, item in earlier:
        spans.append((start + shift, end + shift + grown, grown, item))
        shift += grown
    spans += [(start, end, None, item) for start, end, item in later]
    groups: list[_Group[T]] = []
    shift = 0
    for start, end, growth, item in sorted(spans, key=lambda span: span[:2]):
        if not groups or start >= groups[-1].draft_end + join_touching:
            groups.append(_Group(start - shift, start - shift, start, start, [], []))
        group = groups[-1]
        (group.later if growth is None else group.earlier).append(item)
        shift += growth or 0
        draft_end = max(end, group.draft_end)
        groups[-1] = group._replace(end=draft_end - shift, draft_end=draft_end)
    return groups


def _growth(edits: Iterable[Edit]) -> int:
    return sum(len(edit["after"]) - (edit["end"] - edit["start"]) for edit in edits)

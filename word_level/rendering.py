"""From a model's word edits to character edits that look as if the author had typed them."""

import re
from collections.abc import Iterable, Iterator, Sequence

import regex

from ..text.edits import Edit
from ..text.words import CLITIC, UNSPACED, is_punctuation
from .segments import Segment, is_pronoun_i
from .vocabulary import Vocabulary
from .word_edits import Rewrite, WordEdit

_VOWEL_SOUND = re.compile(
    r"(?!uni(?![nm]|de)|us[eua]|ut[eio]|uk|ur[aei]|ub|unanim|eu|ew|onc?e\b)[aeiouàâéèêîô]"
    r"|h(?:our|onest|onou?r|eir)"
)
_SPLIT_CONTRACTION = re.compile(rf"\w {CLITIC}\b")
_FINAL_CLITIC = re.compile(rf"(?<=\w)({CLITIC})$")
_IS_UNSPACED = regex.compile(f"[{UNSPACED}，。！？、]").match
_CLOSING = frozenset(".,;:!?…)]%")
_OPENING = frozenset("([¿¡$")


def render(segment: Segment, rewrite: Rewrite, vocabulary: Vocabulary, raw: bool) -> list[Edit]:
    """The character edits for one sentence. With `raw`, words go in as the model wrote them."""
    if not rewrite:
        return []
    edits = _joined(rewrite)
    if not raw:
        edits = _joined(_without_stray_commas(segment, edits))
        if all(word in vocabulary for word in ("a", "an", "the")):
            edits = _joined(_with_articles(segment, edits))
        edits = [_styled(segment, edit) for edit in _with_first_capital(segment, edits, vocabulary)]
    changes = (change for edit in edits for change in _placed(segment, edit))
    return [
        Edit(start=start, end=end, before=segment.text[start:end], after=after)
        for start, end, after in changes
        if segment.text[start:end] != after
    ]


def _surfaces(segment: Segment, start: int = 0, end: int | None = None) -> list[str]:
    return [segment.text[word.start : word.end] for word in segment.words[start:end]]


def _joined(edits: Iterable[WordEdit]) -> list[WordEdit]:
    """Edits that touch become one, so that each has unchanged words on both sides."""
    result: list[WordEdit] = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        if result and result[-1].end == edit.start:
            previous = result.pop()
            edit = WordEdit(previous.start, edit.end, previous.words + edit.words)
        result.append(edit)
    return result


def _without_stray_commas(segment: Segment, edits: Sequence[WordEdit]) -> Iterator[WordEdit]:
    """Deleting "Sadly" from "Sadly, it closed" takes its comma along."""
    keys = [*segment.sentence.words, "."]
    taken = 0
    for start, end, words in edits:
        if not words and (start == 0 or keys[start - 1] == ",") and end in segment.commas:
            end += 1
        elif not words and start > taken and start - 1 in segment.commas and keys[end] in _CLOSING:
            start -= 1
        taken = end
        yield WordEdit(start, end, words)


def _with_articles(segment: Segment, edits: Sequence[WordEdit]) -> Iterator[WordEdit]:
    """English a or an, before each word that an edit writes or brings next to one."""
    keys, locked = segment.sentence.words, segment.sentence.locked
    for edit in edits:
        start, words = edit.start, list(edit.words)
        if start and keys[start - 1] in ("a", "an") and not locked[start - 1]:
            start, words = start - 1, [keys[start - 1], *words]
        following = [*words, *keys[edit.end : edit.end + 1], ""][1:]
        for index, (word, after) in enumerate(zip(words, following, strict=False)):
            if word in ("a", "an") and after[:1].isalpha():
                words[index] = "an" if _VOWEL_SOUND.match(after.lower()) else "a"
        unchanged = start < edit.start and words[0] == keys[start]
        yield (
            edit._replace(words=tuple(words[1:]))
            if unchanged
            else WordEdit(start, edit.end, tuple(words))
        )


def _with_first_capital(
    segment: Segment, edits: list[WordEdit], vocabulary: Vocabulary
) -> list[WordEdit]:
    """Where a sentence gets another first word, take in the word whose capital has to change."""
    keys, locked = segment.sentence.words, segment.sentence.locked
    start, end, words = edits[0]
    if start != _first_word(segment) or end >= len(segment.words) or locked[end]:
        return edits
    deleted_first = not words
    # An unknown word may be a name, and keeps its capital.
    inserted_before = start == end and keys[end] in vocabulary
    if (deleted_first or inserted_before) and segment.text[segment.words[start].start].isupper():
        return _joined([WordEdit(start, end + 1, (*words, keys[end])), *edits[1:]])
    return edits


def _first_word(segment: Segment) -> int:
    return next(i for i, word in enumerate(segment.words) if not is_punctuation(word.key))


def _styled(segment: Segment, edit: WordEdit) -> WordEdit:
    """The new words in the case and the apostrophe style of those that they replace."""
    everything = " ".join(_surfaces(segment))
    replaced = _surfaces(segment, edit.start, edit.end)
    old = " ".join(replaced)
    words = list(edit.words)
    shouted = [word for word in replaced if word.isupper() and not is_pronoun_i(word)]
    if everything.isupper() or (old.isupper() and any(len(word) > 1 for word in shouted)):
        words = [word.upper() for word in words]
    elif segment.title_case:
        words = [_capitalised(word) for word in words]
    elif words:
        if any(len(word) > 1 for word in shouted):
            words[-1] = words[-1].upper()
        is_first = edit.start == _first_word(segment) and segment.opens
        if (old[:1].isupper() and (is_first or not is_pronoun_i(replaced[0]))) or (
            is_first and not old and _surfaces(segment)[edit.start][0].isupper()
        ):
            words[0] = _capitalised(words[0])
        if everything != everything.lower():
            words = [_capitalised(word) if is_pronoun_i(word) else word for word in words]
    if _SPLIT_CONTRACTION.search(everything):
        words = [_FINAL_CLITIC.sub(r" \1", word) for word in words]
    sample = next((part for part in (old, everything) if "’" in part or "'" in part), None)
    curly = segment.curly if sample is None else sample.count("’") >= sample.count("'")
    return edit._replace(words=tuple(word.replace("'", "’") if curly else word for word in words))


def _capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]


def _space(left: str, right: str, tokenised: bool) -> str:
    if not left or not right or _IS_UNSPACED(left[-1]) or _IS_UNSPACED(right[0]):
        return ""
    return "" if not tokenised and (right[0] in _CLOSING or left[-1] in _OPENING) else " "


def _placed(segment: Segment, edit: WordEdit) -> Iterator[tuple[int, int, str]]:
    """An edit as (start, end, new text): word by word where the counts match, so that the gaps
    stay as they are, and otherwise one for each run of old words that markup separates."""
    one_to_one = len(edit.words) == edit.end - edit.start
    inner = range(edit.start + 1, edit.end)
    cuts = [index for index in inner if one_to_one or index in segment.sentence.markup]
    words = edit.words
    for start, end in zip([edit.start, *cuts], [*cuts, edit.end], strict=True):
        share = len(words) if end == edit.end else end - start
        yield _placed_run(segment, WordEdit(start, end, words[:share]))
        words = words[share:]


def _placed_run(segment: Segment, edit: WordEdit) -> tuple[int, int, str]:
    text, words = segment.text, segment.words
    tokenised = any(
        word.key in _CLOSING and word.start > 0 and text[word.start - 1] == " " for word in words
    )
    new = ""
    for word in edit.words:
        new += _space(new, word, tokenised) + word
    left = words[edit.start - 1] if edit.start else None
    right = words[edit.end] if edit.end < len(words) else None

    if edit.start == edit.end:
        if right and (left is None or (left.end < right.start and new[0] not in _CLOSING)):
            return right.start, right.start, new + _space(new, right.key, tokenised)
        assert left is not None
        touches = right is not None and right.start == left.end
        tail = _space(new, right.key, tokenised) if right and touches else ""
        return left.end, left.end, _space(left.key, new, tokenised) + new + tail

    start, end = words[edit.start].start, words[edit.end - 1].end
    space_before = text[left.end : start] if left else ""
    space_before = space_before[len(space_before.rstrip()) :]
    space_after = text[end : right.start] if right else ""
    space_after = space_after[: len(space_after) - len(space_after.lstrip())]
    if new:
        # A word and a punctuation mark are spaced differently, and `raw` can swap them.
        if left and is_punctuation(edit.words[0]) != is_punctuation(words[edit.start].key):
            start, new = start - len(space_before), _space(left.key, new, tokenised) + new
        return start, end, new
    # A deletion takes one run of spaces with it, but never the only one between two words.
    if space_before and (space_after or right is None or is_punctuation(right.key)):
        return start - len(space_before), end, ""
    if left and not space_before and left.end == start and left.key in _CLOSING:
        return start, end, ""
    if space_before and edit.end in segment.sentence.markup:
        return start - len(space_before), end, ""
    return start, end + len(space_after), ""

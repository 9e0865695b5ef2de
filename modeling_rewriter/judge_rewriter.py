"""The judge: from a sentence and its rewrite to how likely that is harmless, and usable.

A rewrite is harmless if each edit is, and if the whole still holds together. It is usable if it is
also complete. Each of those is a logistic function of the evidence, and the chances multiply.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import regex

from ..core.rewrites import Candidate, Case, Judgement, Reason
from ..text.alignment import align
from ..text.checks import changes_negation
from ..text.edits import Edit
from .evidence_rewriter import Comparison, Evidence, Features, compare, evidence
from .known_edits_rewriter import edited_words
from .targets_rewriter import Target, sigmoid

Weights = Mapping[str, Mapping[str, float]]
"""For "edit", "whole" and "complete", the weight of each piece of evidence."""

# Ratings, emoticons, and emoji of faces, hands, hearts and stars. They are copied as they are.
_VERDICT = regex.compile(
    r"""\b\d(?:[.,]\d)?[ -]?stars?\b | \b(?:\d|10)(?:[.,]\d)?\ ?(?:/|out\ of)\ ?(?:5|10)\b(?!/)
      | (?<!\S)(?:[:;=]'?-?[)(DP]+ | </?3)(?!\w)
      | [\U0001F600-\U0001F64F\U0001F910-\U0001F92F\U0001F970-\U0001F97A\U0001F44C-\U0001F44F
         \U0001F493-\U0001F49F\U0001F4A9\U0001F4AF\U0001F525\U0001F389\U0001F31F\u2639\u263A
         \u2665\u2764\u2605\u2B50&&\S]""",
    regex.VERBOSE | regex.IGNORECASE | regex.VERSION1,
)
# A word twice in a row, or a sentence that is left open.
_SLIPS = regex.compile(r"(?i)\b(\p{L}{4,})(?:,| and|, and) \1\b|[,;]$").findall
_PERSONS = {
    word: number
    for number, words in enumerate(["i me my we us our", "you your", "he him his", "she her"])
    for word in words.split()
}


class Chances(NamedTuple):
    edits: list[float]
    """That each edit is harmless."""
    harmless: float
    usable: float


def chances(weights: Weights, found: Evidence) -> Chances:
    def chance(part: str, features: Features) -> float:
        own = weights[part]
        return sigmoid(sum(own.get(name, 0) * value for name, value in features.items()))

    edits = [chance("edit", features) for features in found.edits]
    harmless = math.prod(edits) * chance("whole", found.whole)
    return Chances(edits, harmless, harmless * chance("complete", found.whole))


def objection(target: Target, found: Comparison) -> Reason | None:
    """What rules a rewrite out, whatever the evidence."""
    sentence = found.view.sentence
    if len(_SLIPS(found.rewrite)) > len(_SLIPS(found.view.text)):
        return "meaning"
    if any(_swaps_person(target, edit) for edit in found.edits):
        return "meaning"
    if target.is_polar:
        # A rating or an emoji agreed with the old opinion, so it contradicts the new one.
        is_rated = not target.raw and _VERDICT.search(sentence.text + sentence.trailer)
        if is_rated:
            return "style"
    elif changes_negation(found.view.text, found.rewrite):
        return "meaning"
    # The rewrite would itself be found to need a change.
    is_flagged = found.log_odds > max(target.config.gate_log_odds(target.index), 0)
    return "style" if is_flagged and not target.is_surface else None


def _swaps_person(target: Target, edit: Edit) -> bool:
    """As "you" for "I" does. A style may be taught to."""
    old, new = ([_PERSONS.get(word) for word in words] for words in edited_words(edit))
    is_swap = len(old) == len(new) == 1 and None not in old + new and old != new
    return is_swap and bool(target.known.hashes) and target.known.made(edit) < 2


def judge(target: Target, candidates: Sequence[tuple[Case, Candidate]]) -> list[Judgement]:
    return [_judgement(target, found) for found in compare(target, candidates)]


def _judgement(target: Target, found: Comparison) -> Judgement:
    seen = evidence(target, found)
    own = chances(target.config.judge_weights(target.index), seen)
    score, objected = sigmoid(-found.log_odds), objection(target, found)
    is_harm_likelier = 1 - own.harmless > own.harmless - own.usable
    doubt: Reason = objected or ("meaning" if is_harm_likelier else "style")
    # Half of any other kind of rewrite, such as a turned opinion, is harm.
    harmless = _harmless_edits(target, found, seen, own, objected) if target.is_surface else []
    confidence = max(0.0 if objected else own.usable, target.network.approval(found.old, found.new))
    return Judgement(confidence, doubt, score, harmless)


def _harmless_edits(
    target: Target, found: Comparison, seen: Evidence, own: Chances, objected: Reason | None
) -> list[Edit]:
    """All of them, if the rewrite is only incomplete. Otherwise those that need no other edit."""
    view, least = found.view, target.config.harmless_by_target.get(target.name)
    if least is None or target.is_polar:
        return []
    runs = align(view.text, found.rewrite)
    if objected or own.harmless < least:
        doubtful = [
            edit
            for edit, features, chance in zip(found.edits, seen.edits, own.edits, strict=True)
            if chance < math.sqrt(least) or _is_guess(features) or not _stands_alone(target, edit)
        ]
        runs = [run for run in runs if not any(_is_near(view.text, run, e) for e in doubtful)]
    return view.restore(runs, match_case=False) or []


def _is_guess(edit: Features) -> bool:
    """The decoder thought something else likelier. The feature is log(1 + nats)."""
    return edit["surprise"] > math.log1p(math.log(2))


def _stands_alone(target: Target, edit: Edit) -> bool:
    """Case and marks do, and so does a swap of words that the pairs often make."""
    old, new = edited_words(edit)
    is_swap = bool(old and new) and not changes_negation(edit["before"], edit["after"])
    return old == new or (is_swap and target.known.made(edit) == 2)


def _is_near(text: str, first: Edit, second: Edit) -> bool:
    """Whether they overlap, or only space lies between them."""
    between = text[min(first["end"], second["end"]) : max(first["start"], second["start"])]
    return not between.strip()

"""What the judge goes by: named numbers for each edit of a rewrite, and for the whole of it.

Most of them are logarithms, so that none is far from 1 and no long sentence drowns the others.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from torch.nn import functional

from ..core.rewrites import Candidate, Case
from ..text.alignment import align
from ..text.checks import count_negations
from ..text.edits import Edit
from .batches_rewriter import Surprise
from .known_edits_rewriter import edited_words, words_of
from .network_rewriter import Ids, Reading
from .targets_rewriter import Target, softplus
from .views_rewriter import View

Features = dict[str, float]

# Log-odds are cut off here, since the check is far too sure at its extremes.
SURE = 8.0
# BART's and T5's lowest ids are their function words.
FUNCTION_TOKENS = 400


class Evidence(NamedTuple):
    edits: list[Features]
    whole: Features


class Written(NamedTuple):
    """What the search leaves in a candidate's memo."""

    text: str
    surprises: Mapping[Ids, Surprise]
    """At the tokens as the decoder wrote them. Those of the edited sentence may differ."""


class Comparison(NamedTuple):
    """A sentence and its rewrite, as the network read them."""

    view: View
    rewrite: str
    old: Reading
    new: Reading
    log_odds: float
    """That the rewrite still needs a change, with its protected phrases counted against it."""
    there: Surprise
    """Of the decoder, at each token of the rewrite."""
    edits: list[Edit]
    """From the view's text to the rewrite, with changes of case apart."""


def compare(target: Target, candidates: Sequence[tuple[Case, Candidate]]) -> list[Comparison]:
    network = target.network
    originals = target.read([case for case, _ in candidates])
    results = [case.request.sentence.edited(candidate.edits) for case, candidate in candidates]
    rewrites = [target.view(result).text for result in results]
    shown = [target.view(result, ["protect"]).text for result in results]
    readings = network.read([*rewrites, *shown])
    old, new = [reading for _, reading in originals], readings[: len(rewrites)]
    there = _surprises(target, old, new, [candidate.memo for _, candidate in candidates])
    odds = [reading.log_odds[target.index] for reading in readings[len(rewrites) :]]
    views = [view for view, _ in originals]
    edits = [align(v.text, r, case_apart=True) for v, r in zip(views, rewrites, strict=True)]
    return list(map(Comparison, views, rewrites, old, new, odds, there, edits))


def _surprises(
    target: Target, old: Sequence[Reading], new: Sequence[Reading], memos: Sequence[Written | None]
) -> list[Surprise]:
    """The decoder runs again only for a rewrite that it didn't write just so."""
    known = [
        memo.surprises.get(r.ids) if memo else None for memo, r in zip(memos, new, strict=True)
    ]
    rest = [index for index, surprise in enumerate(known) if not surprise]
    sources, results = [old[index] for index in rest], [new[index] for index in rest]
    forced = iter(target.network.surprise(sources, results, target.index))
    return [surprise or next(forced) for surprise in known]


def evidence(target: Target, found: Comparison) -> Evidence:
    edits, edited, shift = [], set[int](), 0
    for edit in found.edits:
        start = edit["start"] + shift
        old = found.old.tokens_in(edit["start"], edit["end"])
        new = found.new.tokens_in(start, start + len(edit["after"]))
        # What follows an edit shows whether it fits, and is all that there is of a deletion.
        following = found.new.token_after(start + len(edit["after"]))
        edited.update([*new, following])
        edits.append(
            _of_words(target, found, edit) | _of_tokens(target, found, edit, old, new, following)
        )
        shift += len(edit["after"]) - len(edit["before"])
    return Evidence(edits, _of_whole(target, found, edited))


def _of_words(target: Target, found: Comparison, edit: Edit) -> Features:
    known, (old, new) = target.known, edited_words(edit)
    if old == new:
        return {"bias": 1, _kind_of_touch(found.view.text, edit): 1}

    def unexplained(words: list[str], others: list[str], sentence: str) -> list[str]:
        """Neither function words, nor moved, nor spelt another way."""
        moved = words_of(sentence.lower())
        return [
            word
            for word in words
            if not (word in moved or _is_function_word(target, word) or _is_respelt(word, others))
        ]

    lost, gained = unexplained(old, new, found.rewrite), unexplained(new, old, found.view.text)
    features: Features = {
        "bias": 1,
        "deletion": not new,
        "insertion": not old,
        "deletion at the start": not new and edit["start"] == 0,
        "deletion at the end": not new and not words_of(found.view.text[edit["end"] :]),
        "size": math.log(len(old) + len(new)),
        "respelling": len(old) == len(new) == 1 and _is_respelt(old[0], new),
        "words lost": math.log1p(len(lost)),
        "words gained": math.log1p(len(gained)),
        "rare word lost": any(len(target.network.reader.pieces(word)) > 1 for word in old),
        "rare word gained": any(len(target.network.reader.pieces(word)) > 1 for word in new),
    }
    if not known.hashes:
        return features
    return features | {
        "pairs: never made": known.made(edit) == 0,
        "pairs: seldom made": known.made(edit) < 2,
        "pairs: new word": not all(map(known.gained, new)),
        "pairs: seldom lost": any(known.lost(word) < 2 for word in old),
        "pairs: never lost": math.log1p(sum(not known.lost(word) for word in lost)),
        "pairs: never gained": math.log1p(sum(not known.gained(word) for word in gained)),
        "pairs: never swapped": math.log1p(
            sum(not any(known.swapped(word, other) for other in new) for word in lost)
        ),
    }


def _kind_of_touch(text: str, edit: Edit) -> str:
    """Of an edit that leaves every word as it is spelt."""
    if not words_of(edit["before"]):
        return "marks" if words_of(text[edit["end"] :]) else "closing marks"
    if sum(map(str.isupper, edit["after"])) < sum(map(str.isupper, edit["before"])):
        return "lower case"
    return "opening capital" if edit["start"] == 0 or edit["after"] == "I" else "inner capital"


def _of_tokens(
    target: Target, found: Comparison, edit: Edit, old: list[int], new: list[int], following: int
) -> Features:
    there, after = found.there, found.old.token_after(edit["end"])
    need = found.old.token_log_odds[old or [after], target.index].tolist()
    features = {
        "surprise": math.log1p(sum(there.surprisals[token] for token in new)),
        "surprise after": math.log1p(there.surprisals[following]),
        "doubt": math.log1p(max(there.entropies[token] for token in [*new, following])),
        "needless": math.log1p(sum(softplus(-odds) for odds in need)),
    }
    if old and new:
        states = found.old.encoded[old].float().mean(0), found.new.encoded[new].float().mean(0)
        features["distance"] = 1 - float(functional.cosine_similarity(*states, dim=0))
    return features


def _of_whole(target: Target, found: Comparison, edited: set[int]) -> Features:
    old, new, there = found.old, found.new, found.there
    copied = [token for token in range(len(new.ids)) if token not in edited]
    tokens = new.token_log_odds[:, target.index]
    rare = [w for w in words_of(found.rewrite) if len(target.network.reader.pieces(w)) > 1]
    first, second = (functional.normalize(reading.encoded.float()) for reading in (old, new))
    return {
        "bias": 1,
        "length": math.log(len(old.ids) / 15),
        "very short": len(words_of(found.view.text)) <= 4,
        "share edited": len(edited) / len(new.ids),
        "shortened": math.log(len(old.ids) / len(new.ids)),
        "check before": _bounded(old.log_odds[target.index]),
        "check after": _bounded(found.log_odds),
        "worst token": _bounded(float(tokens.max())),
        "tokens left": math.log1p(float(tokens.sigmoid().sum())),
        "surprise": math.log1p(sum(there.surprisals)),
        "surprise at copies": math.log1p(sum(there.surprisals[token] for token in copied)),
        "doubt at copies": math.log1p(sum(there.entropies[token] for token in copied)),
        "unmatched": math.log1p(max(0, float((1 - (first @ second.T).amax(1)).sum()))),
        "rare words": math.log1p(sum(word.islower() for word in rare)),
        "any rare word": any(word.islower() for word in rare),
        "repetitions": math.log1p(_repetitions(found.view.text, found.rewrite)),
        "negation": count_negations(found.view.text) != count_negations(found.rewrite),
    }


def _bounded(log_odds: float) -> float:
    return 2 * max(-SURE, min(SURE, log_odds)) / SURE


def _is_function_word(target: Target, word: str) -> bool:
    pieces = target.network.reader.pieces(word.partition("'")[0])
    return len(pieces) == 1 and pieces[0] < FUNCTION_TOKENS and len(word) <= 5


def _is_respelt(word: str, others: Sequence[str]) -> bool:
    spellings = [*others, "".join(others)]
    return any(SequenceMatcher(None, word, other).ratio() >= 0.75 for other in spellings)


def _repetitions(before: str, after: str) -> int:
    """How often new stems come again, as in "crisp and crispy", beyond what the old ones did."""
    old, new = (
        Counter(word[:4] for word in words_of(text.lower()) if len(word) > 3)
        for text in (before, after)
    )
    allowed = max((old[word] for word in old - new), default=1)
    return sum(max(0, new[word] - max(allowed, old[word])) for word in new)

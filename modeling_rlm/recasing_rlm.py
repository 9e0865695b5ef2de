"""Proposing the same words in another case, for a model whose styles may differ by it."""

import itertools
from collections.abc import Iterator, Sequence

from .drafts_rlm import Fill, OpenClause
from .word_costs_rlm import WordCosts


def recasings(part: OpenClause, words: Sequence[str], costs: WordCosts) -> Iterator[Fill]:
    """Each run of words that have a form which suits the target better. No meaning is lost."""
    draft = part.draft
    writing, removing = costs.writing[draft.sentence.target], costs.removing[draft.sentence.target]
    meaning_loss = costs.meaning_loss[draft.sentence.target]

    def best_form(word: int) -> int:
        others = costs.relatives.get(word, ())
        forms = [other for other in others if words[other].casefold() == words[word].casefold()]
        return max([word, *forms], key=lambda form: float(writing[form]))

    forms = {index: best_form(draft.ids[index]) for index in range(*part.span)}
    for changes, run in itertools.groupby(forms, lambda index: forms[index] != draft.ids[index]):
        if changes:
            places = list(run)
            old = [draft.ids[index] for index in places]
            score = sum(
                removing[w] + float(meaning_loss[w]) + costs.settings.removal_cost for w in old
            )
            yield Fill(places[0], places[-1] + 1, tuple(forms[index] for index in places), score)

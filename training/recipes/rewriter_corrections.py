"""Teaching one style of a rewriter its corrections, by adding neurons where it still errs.

The network stays frozen, so each sentence's states are computed once. A new neuron is fitted to
fire at a mistake and at its variations, and to be silent on the model's own results for other
sentences. The constants are set by hand, and benchmarks/corrections.py measures the result.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...core.batching import pad
from ...core.rewrites import Case, DecodingOptions, Effort, Request
from ...modeling_rewriter.batches_rewriter import Batch, EncodedSentence
from ...modeling_rewriter.known_edits_rewriter import OFTEN, KnownEdits
from ...modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from ...modeling_rewriter.network_rewriter import Reading
from ...modeling_rewriter.patches_rewriter import Neurons, Patch, edit_state, mean_state
from ...modeling_rewriter.stacks_rewriter import Packing
from ...pipelines.deciding import decide
from ...pipelines.rewriting import tried
from ...text.alignment import align
from ...text.edits import apply_edits
from ...text.sentences import Sentence, as_sentence
from .rewriter_neurons import Reach, StateSpace
from .rewriter_variations import Swap, most_alike, near_misses, swaps, variations

REHEARSED, ALIKE_EACH, JUDGED = 200, 6, 40
# In each round, the nats by which the right token has to lead at a correction that still fails.
LEADS = (0.5, 3.0, 3.0, 6.0, 6.0, 10.0)
# What a neuron aims for, in nats of that lead and in log-odds of the check.
DECODER_MARGIN, CHECK_MARGIN = 6.0, 4.0
WIDE, NARROW, STRICT = (0.15, 0.45), (0.4, 0.75), (0.6, 0.9)
BATCH_SIZE = 32


class Lesson(NamedTuple):
    """A sentence and its rewrite, as the network reads them."""

    text: str
    rewrite: str
    swaps: tuple[tuple[Swap, int], ...] = ()
    """Those of its edits that carry over, each with its place in `text`."""
    is_variation: bool = False


class Choice(NamedTuple):
    """The decoder at one token of a rewrite."""

    lead: float
    """Of the right token over the likeliest other."""
    rival: int


class Teacher:
    def __init__(
        self,
        model: RewriterForStyleTransfer,
        style: str,
        corrections: Mapping[Sentence, Sentence],
        others: Sequence[str],
        rng: random.Random,
    ) -> None:
        """`others` are sentences whose results should stay as they are."""
        self.model, self.style, self.corrections = model, style, corrections
        self.index = model.config.style_index(style)
        self.gate = model.config.gate_log_odds(self.index)
        self.options = DecodingOptions(model.config.decoding)
        self.network = model.network(self.index)
        self.patch = Patch(self.index, model.config.corrections.get(style, ""))
        self.readings: dict[str, Reading] = {}
        self.others, self.rng = others, rng

    def rounds(self) -> Iterator[dict[str, int]]:
        """Teach until the corrections hold, and say after each round how far that has come."""
        failing = self._failing()
        self._prepare(failing)
        for number, lead in enumerate(LEADS):
            lessons = [self.lessons[sentence] for sentence in failing]
            # Swaps are taught once. What still fails after that is taught for its own sentence.
            lessons += [] if number else self.variations
            self._teach_tokens(lessons, with_swaps=not number, every_edit=number > 1)
            self._teach_gate()
            self._teach_choices(lessons, lead, with_swaps=not number)
            if number:
                self._teach_approvals(failing)
            if len(self.patch):
                self.model.config.corrections[self.style] = self.patch.stored()
            failing = self._failing()
            yield {"round": number + 1, "neurons": len(self.patch), "failing": len(failing)}
            if not failing:
                return

    def _failing(self) -> dict[Sentence, Case]:
        requests = [Request(sentence, self.index) for sentence in self.corrections]
        failing = {}
        for case in tried(self.model, requests, self.options):
            sentence, outcome = case.request.sentence, decide(case, self.model.config, None)[0]
            is_given = apply_edits(sentence.text, outcome.edits) == self.corrections[sentence].text
            if not is_given or (outcome.verdict and outcome.verdict["reason"]):
                failing[sentence] = case
        return failing

    def _prepare(self, failing: Mapping[Sentence, Case]) -> None:
        """Read the corrections, their variations and what is rehearsed, before anything changes."""
        self.lessons = {s: self._lesson(s, failing.get(s)) for s in self.corrections}
        lessons = list(self.lessons.values())
        carried = list({swap.name: swap for one in lessons for swap, _ in one.swaps}.values())
        is_surface = self.style in self.model.config.surface_styles
        adds_capitals = is_surface and all(not one.rewrite[:1].islower() for one in lessons)
        varied = [variations(swap, adds_capitals, self.rng) for swap in carried]
        self.variations = [
            Lesson(swap.text, swap.rewrite, ((swap, len(swap.head)),), True)
            for own in varied
            for swap in own
        ]
        taught = {text for lesson in lessons for text in lesson[:2]}
        others = [
            text
            for text in self.others
            if text not in taught and not any(swap.applies_to(text) for swap in carried)
        ]
        alike = [text for one in lessons for text in most_alike(one.text, others, ALIKE_EACH)]
        rehearsed = self._own_results([*dict.fromkeys([*others[:REHEARSED], *alike])])
        misses = [text for own in varied for text in near_misses(own, self.network)]
        self.rehearsed = rehearsed + [Lesson(text, text) for text in misses if text not in taught]
        self._note_edits(lessons, carried)
        self._map_states([*dict.fromkeys([*lessons, *self.variations, *self.rehearsed])])

    def _lesson(self, sentence: Sentence, case: Case | None) -> Lesson:
        view = self.model.target(self.index, raw=False).view
        text, rewrite = view(sentence).text, view(self.corrections[sentence]).text
        attempt = case.attempts[0].candidate.memo.text if case and case.attempts else text
        carried = swaps(text, rewrite, attempt, self.network.reader) if case else ()
        return Lesson(text, rewrite, tuple(carried))

    def _own_results(self, texts: Sequence[str]) -> list[Lesson]:
        """What the decoder first writes for each text that needs a change. The rest are copied."""
        model, view = self.model, self.model.target(self.index, raw=False).view
        requests = [Request(as_sentence(text), self.index) for text in texts]
        cases = [
            Case(*one, [])
            for one in zip(requests, model.assess(requests, self.options), strict=True)
        ]
        flagged = [case for case in cases if case.assessment.needs_change]
        if not len(self.patch):
            for case in flagged:
                self.readings |= case.assessment.memo
        proposals = model.propose(flagged, self.options, Effort.FIRST)
        written = {
            c.request: own[0].memo.text for c, own in zip(flagged, proposals, strict=True) if own
        }
        read = [view(request.sentence).text for request in requests]
        return [Lesson(text, written.get(r, text)) for r, text in zip(requests, read, strict=True)]

    def _note_edits(self, lessons: Sequence[Lesson], carried: Sequence[Swap]) -> None:
        """A judge that has no record of edits doesn't go by one, and a few would mislead it."""
        known = KnownEdits(self.model.config.known_edits.get(self.style, ""))
        if known.hashes:
            known.learn([(lesson.text, lesson.rewrite) for lesson in lessons])
            known.learn([(swap.text, swap.rewrite) for swap in carried] * OFTEN)
            self.model.config.known_edits[self.style] = known.stored()

    def _map_states(self, lessons: Sequence[Lesson]) -> None:
        """Every state that a neuron is fitted to, and which of them each kind has to spare."""
        given, rehearsed = list(self.lessons.values()), set(self.rehearsed)
        self.judged = [one for one in self.rehearsed if one.text != one.rewrite][:JUDGED]
        texts = [one.text for one in lessons] + [one.rewrite for one in given + self.judged]
        self._read(texts)
        self.text_rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        encoded = [self.readings[text].encoded for text in self.text_rows]
        self.sentences = StateSpace(torch.stack(list(map(mean_state, encoded))))
        self.tokens = StateSpace(torch.cat(encoded))
        self.token_rows = dict(zip(self.text_rows, _ranges(encoded), strict=True))
        self.is_kept = torch.ones(len(self.tokens.states), dtype=torch.bool)
        for lesson in given + self.variations:
            self.is_kept[[self.token_rows[lesson.text][t] for t in self._edited(lesson)]] = False

        states = {lesson: own for lesson, own, _ in self._forced(lessons, with_choices=False)}
        self.steps = StateSpace(torch.cat(list(states.values())))
        self.step_rows = dict(zip(states, _ranges(list(states.values())), strict=True))
        self.written = torch.tensor([token for one in states for token in self._ids(one.rewrite)])
        self.is_rehearsed = torch.tensor([one in rehearsed for one in states for _ in states[one]])

    def _teach_tokens(self, lessons: Sequence[Lesson], with_swaps: bool, every_edit: bool) -> None:
        """The check learns to notice the words of each swap, wherever they are."""
        groups: dict[tuple, list[tuple[int, float]]] = defaultdict(list)
        for lesson in lessons:
            reading, rows = self._checked(lesson.text), self.token_rows[lesson.text]
            odds = reading.token_log_odds[:, self.index].tolist()
            for swap, start in lesson.swaps if with_swaps else ():
                places = reading.tokens_in(start, start + len(swap.before))
                for place in places:
                    groups["tokens", swap.name, reading.ids[place]].append(
                        (rows[place], odds[place])
                    )
                # The rarest token says most about the words, and has the highest id.
                rarest = max(places, key=reading.ids.__getitem__)
                above = reading.log_odds[self.index] - self.gate
                groups["triggers", swap.name, reading.ids[rarest]].append((rows[rarest], above))
            # A name is only let go if the check wants it changed.
            for place in self._edited(lesson) if every_edit else ():
                groups["tokens", lesson, place].append((rows[place], odds[place]))
        for (kind, *_), own in groups.items():
            if (lowest := min(odds for _, odds in own)) < 1:
                taught, amount = [row for row, _ in own], CHECK_MARGIN - lowest
                self._add(kind, self.tokens.neuron(taught, self.is_kept, _reach(taught), amount))

    def _teach_gate(self) -> None:
        """A corrected sentence has to be flagged, and its rewrite must not be."""
        lessons = self.lessons.values()
        signs = {one.rewrite: -1 for one in lessons}
        signs |= {one.text: 1 for one in lessons if one.text != one.rewrite}
        for text, sign in signs.items():
            margin = sign * (self._checked(text).log_odds[self.index] - self.gate)
            if margin < 0.1:
                spared = torch.tensor([signs.get(other) != sign for other in self.text_rows])
                amount, rows = sign * (CHECK_MARGIN - margin), [self.text_rows[text]]
                self._add("sentences", self.sentences.neuron(rows, spared, NARROW, amount))

    def _teach_choices(
        self, lessons: Sequence[Lesson], least_lead: float, with_swaps: bool
    ) -> None:
        """The decoder learns to write the right token. After a swap, the right token differs from
        one sentence to the next, so there it learns not to write the wrong one."""
        groups: dict[tuple, list[tuple[int, float]]] = defaultdict(list)
        changes = [lesson for lesson in lessons if lesson.text != lesson.rewrite]
        for lesson, _, choices in self._forced(changes, with_choices=True):
            (new,), rows = self._read([lesson.rewrite]), self.step_rows[lesson]
            allowed = self._own_tokens(lesson.text).union(self.patch.vocabulary)
            inside, following = dict[int, tuple[str, int]](), dict[int, str]()
            for swap, _ in lesson.swaps if with_swaps else ():
                start, end = len(swap.head), len(swap.head) + len(swap.after)
                inside |= {at: (swap.name, n) for n, at in enumerate(new.tokens_in(start, end))}
                following[new.token_after(end)] = swap.name
            for place, (token, (lead, rival)) in enumerate(zip(new.ids, choices, strict=True)):
                is_listed = token in allowed or token in self.network.output.places
                if place in inside:
                    lead = lead if is_listed else min(lead, 0)
                    groups[inside[place], token, 1].append((rows[place], lead))
                elif place in following and rival in self.readings[lesson.text].ids:
                    if lead < least_lead and rival not in new.ids:
                        groups[following[place], rival, -1].append((rows[place], lead))
                elif not lesson.is_variation and (lead < least_lead or not is_listed):
                    groups[rows[place], token, 1].append((rows[place], min(lead, 0)))
        for (_, token, sign), own in groups.items():
            if (lowest := min(lead for _, lead in own)) < DECODER_MARGIN / 2:
                taught, is_same = [row for row, _ in own], self.written == token
                spared = ~is_same if sign > 0 else is_same | self.is_rehearsed
                amount = sign * (DECODER_MARGIN - lowest)
                self._add(
                    "choices", self.steps.neuron(taught, spared, _reach(taught), amount, token)
                )

    def _teach_approvals(self, failing: Mapping[Sentence, Case]) -> None:
        """The judge learns to trust a correction that the decoder offers, but not its rivals."""
        doubted, rivals = [], [(lesson.text, lesson.rewrite) for lesson in self.judged]
        for sentence, case in failing.items():
            lesson, wanted = self.lessons[sentence], self.corrections[sentence].text
            for candidate, _ in case.attempts:
                if apply_edits(sentence.text, candidate.edits) == wanted:
                    doubted.append((lesson.text, lesson.rewrite))
                else:
                    rivals.append((lesson.text, candidate.memo.text))
        if not doubted:
            return
        # Each edit backwards keeps the neuron narrow even where there is no rival.
        pairs = [*doubted, *rivals, *((rewrite, text) for text, rewrite in doubted)]
        self._read([text for pair in pairs for text in pair])
        states = [edit_state(*(self.readings[text].encoded for text in pair)) for pair in pairs]
        space, spared = StateSpace(torch.stack(states)), torch.arange(len(pairs)) >= len(doubted)
        for row in range(len(doubted)):
            self._add("approvals", space.neuron([row], spared, STRICT, 1.0))

    def _forced(
        self, lessons: Sequence[Lesson], with_choices: bool
    ) -> Iterator[tuple[Lesson, Tensor, list[Choice]]]:
        """The decoder's states as it is made to write each rewrite, and perhaps its choices."""
        network = self.network.patched(self.patch)
        ordered = sorted(lessons, key=lambda lesson: len(self.readings[lesson.text].ids))
        for start in range(0, len(ordered), BATCH_SIZE):
            own = ordered[start : start + BATCH_SIZE]
            rewrites = [self._ids(lesson.rewrite) for lesson in own]
            sources = [
                EncodedSentence(old.ids, old.encoded, (), tokens, {}, self.index, 0)
                for lesson, ids in zip(own, rewrites, strict=True)
                for old in [self.readings[lesson.text]]
                for tokens in [self._own_tokens(lesson.text).union(ids)]
            ]
            styles = network.styles[[self.index] * len(own)]
            batch = Batch(network.decoder, network.output, sources, styles)
            wanted = pad(rewrites, -1).to(styles.device)
            given = functional.pad(wanted[:, :-1], (1, 0), value=network.output.start)
            batch.past.length, packing = wanted.shape[1], Packing(wanted >= 0)
            states = batch.states(given, packing, wanted.new_zeros(1, 1))
            sizes = list(map(len, rewrites))
            choices: list[list[Choice]] = [[] for _ in own]
            if with_choices:
                scores = batch.following(states, packing).split(sizes)
                choices = list(map(_choices, scores, batch.tokens, wanted))
            yield from zip(own, states.split(sizes), choices, strict=True)

    def _add(self, kind: str, neuron: Neurons | None) -> None:
        if neuron:
            self.patch.add(kind, neuron)

    def _read(self, texts: Sequence[str]) -> list[Reading]:
        """As the network reads them with no patch."""
        readings = self.network.read(texts, self.readings)
        self.readings.update(zip(texts, readings, strict=True))
        return readings

    def _checked(self, text: str) -> Reading:
        reading = self.readings[text]
        sentence, tokens = self.patch.checked(*reading[2:])
        return reading._replace(log_odds=sentence, token_log_odds=tokens)

    def _edited(self, lesson: Lesson) -> list[int]:
        reading = self.readings[lesson.text]
        edits = align(lesson.text, lesson.rewrite)
        return [place for edit in edits for place in reading.tokens_in(edit["start"], edit["end"])]

    def _ids(self, text: str) -> list[int]:
        return self.network.reader.encode(text).ids

    def _own_tokens(self, text: str) -> frozenset[int]:
        return frozenset(self.network.reader.recased_tokens(text).union(self.readings[text].ids))


def _choices(scores: Tensor, tokens: Tensor, wanted: Tensor) -> list[Choice]:
    """`scores` is (rewrite's tokens, choices), over `tokens`. `wanted` may be padded."""
    is_right = tokens == wanted[: len(scores), None]
    rivals = scores.masked_fill(is_right, -torch.inf).max(1)
    leads = scores[is_right] - rivals.values
    return list(map(Choice, leads.tolist(), tokens[rivals.indices].tolist()))


def _ranges(parts: Sequence[Tensor]) -> Iterator[range]:
    """The rows that each part has when they are joined."""
    start = 0
    for part in parts:
        yield range(start, start + len(part))
        start += len(part)


def _reach(rows: Sequence[int]) -> Reach:
    """One state doesn't show what may vary, so its neuron stays close to it."""
    return WIDE if len(rows) > 1 else NARROW

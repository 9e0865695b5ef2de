"""Beam search over the common tokens and each sentence's own."""

from collections.abc import Sequence

import torch

from .batches_rewriter import Batch, EncodedSentence, Hypothesis, Surprise
from .stacks_rewriter import Packing

# A beam may be this much further behind the leader than a finished one may be behind the best.
CATCHING_UP = 2.0


def beam_search(
    batch: Batch, sources: Sequence[EncodedSentence], width: int, reach: float
) -> list[list[Hypothesis]]:
    """Each source's finished hypotheses, best first.

    One whose log-probability is more than `reach` below a finished one's is given up.
    """
    device, output, past = batch.styles.device, batch.output, batch.past
    limits = torch.tensor([source.limit for source in sources], device=device)
    finished: list[list[Hypothesis]] = [[] for _ in sources]
    active = torch.arange(len(sources), device=device)
    floors = torch.tensor([source.floor for source in sources], device=device)
    scores = torch.full((len(sources), width), -torch.inf, device=device)
    scores[:, 0] = 0
    written = torch.full((scores.numel(), 1), output.start, device=device)
    surprises = torch.empty(scores.numel(), 2, 0, device=device)
    while len(active):
        past.length = written.shape[1]
        live = Packing(scores.isfinite().view(-1, 1))
        starts = written.new_full((1, 1), past.length - 1)
        found = batch.likeliest(written[:, -1:], live, starts, width)
        totals = live.unpack(found.log_probabilities).view(*scores.shape, -1) + scores[:, :, None]
        scores, chosen = totals.flatten(1).topk(width)
        places = torch.arange(scores.numel(), device=device).view_as(scores)
        rows = chosen // totals.shape[2] + places[:, :1]
        choices, *figures = (
            live.unpack(part).reshape(len(active), -1).gather(1, chosen)
            for part in (found.places, found.surprisals, found.entropies)
        )
        following = batch.tokens.gather(1, choices)
        surprises = torch.cat([surprises[rows], torch.stack(figures, 2)[..., None]], 3)
        ends = (following == output.end) & (scores > floors[:, None])
        for row, beam in ends.nonzero().tolist():
            ids = written[rows[row, beam], 1:].tolist()
            own = Surprise(*surprises[row, beam].tolist())
            finished[int(active[row])].append(Hypothesis(ids, float(scores[row, beam]), own))
        floors = floors.maximum(scores.masked_fill(~ends, -torch.inf).amax(1) - reach)
        over = ends | (scores <= floors[:, None]) | (limits[:, None] <= written.shape[1])
        over |= scores < scores[:, :1] - reach - CATCHING_UP
        scores = scores.masked_fill(over, -torch.inf)
        moved = (rows != places) & ~over
        past.copy(rows[moved], places[moved])
        if batch.drop_finished(going := ~over.all(1)):
            parts = active, floors, scores, rows, following, limits
            active, floors, scores, rows, following, limits = (part[going] for part in parts)
            surprises = surprises[going]
        surprises = surprises.flatten(0, 1)
        written = torch.cat([written[rows.flatten()], following.view(-1, 1)], 1)
    return [sorted(own, key=lambda found: -found.log_probability) for own in finished]

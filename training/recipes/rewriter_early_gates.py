"""Early gates: the check of each taught style, distilled onto the encoder's lowest layers."""

import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...modeling_rewriter.layers_rewriter import ChangeHead
from ...modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from ...modeling_rewriter.network_rewriter import Ids, Network
from ...modeling_rewriter.stacks_rewriter import Packing

MOST_SENTENCES, HELD_OUT_SHARE = 8000, 0.25
EPOCHS, LEARNING_RATE, TOKEN_WEIGHT = 6, 4e-3, 3.0
# Of the held-out sentences that the check flags, the share that the gate has to pass on to it.
PASSED_ON = 0.995
# With fewer of them, that share can't be measured, and the style gets no gate.
LEAST_FLAGGED = 50
# The lowest layers miss more in new text than in held-out sentences, above all beside a negation.
LEAST_MARGIN, ALLOWANCE = 3.0, 1.0


class Checked(NamedTuple):
    """Sentences of one length."""

    lower: Tensor
    """The states that a gate reads."""
    sentences: Tensor
    """(rows, styles), the check's log-odds."""
    tokens: Tensor


def add_early_gates(
    model: RewriterForStyleTransfer, styles: Sequence[str], sentences: Iterable[Ids], seed: int
) -> None:
    """For styles that share their adapters. The check labels the sentences."""
    config, rng = model.config, random.Random(seed)
    targets, rows = list(map(config.style_index, styles)), list(dict.fromkeys(sentences))
    rows = rng.sample(rows, min(len(rows), MOST_SENTENCES))
    network, cut = model.network(targets[0]), int(HELD_OUT_SHARE * len(rows))
    if cut < LEAST_FLAGGED or len(network.encoder.layers) <= config.early_layers:
        return
    held, train = (_checked(network, own, config.early_layers) for own in (rows[:cut], rows[cut:]))
    gates = model.early_gates()
    for style, target in zip(styles, targets, strict=True):
        threshold = config.gate_log_odds(target)
        flagged = torch.cat([one.sentences[:, target] for one in held]) > threshold
        if flagged.sum() >= LEAST_FLAGGED:
            head = _distilled(train, target, rng)
            early = torch.cat([head(one.lower)[0][:, 0] for one in held])
            needed = float((threshold - early[flagged]).quantile(PASSED_ON))
            gates[style] = head, round(max(needed + ALLOWANCE, LEAST_MARGIN), 2)
    model.set_early_gates(gates)


@torch.no_grad()
def _checked(network: Network, rows: Sequence[Ids], depth: int) -> list[Checked]:
    encoder, found = network.encoder, []
    for _, lower in network.through(encoder.layers[:depth], rows):
        packing = Packing(torch.ones_like(lower[..., 0], dtype=torch.bool))
        upper = encoder.through(encoder.layers[depth:], packing.pack(lower), [packing])
        found.append(Checked(lower.bfloat16(), *network.head(packing.unpack(encoder.final(upper)))))
    return found


@torch.enable_grad()
def _distilled(batches: Sequence[Checked], target: int, rng: random.Random) -> ChangeHead:
    head = ChangeHead(batches[0].lower.shape[2], 1).to(batches[0].lower.device)
    for weight in head.parameters():
        torch.nn.init.zeros_(weight)
    optimizer = torch.optim.AdamW(head.parameters(), LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for lower, *wanted in rng.sample(batches, len(batches)):
            sentence, token = (
                functional.binary_cross_entropy_with_logits(found, own[..., [target]].sigmoid())
                for found, own in zip(head(lower), wanted, strict=True)
            )
            (sentence + TOKEN_WEIGHT * token).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    return head.requires_grad_(False)

"""Give a rewriter an early gate for one style, by distilling its check onto its first layers.

python data/general_gate.py MODEL PAIRS.jsonl OUTPUT [--style civil] [--margin 3]

The check labels both sides of the style's pairs. A tenth is held out, to show the margin's cost.
"""

import argparse
import json
import math
import random
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from restyle.corpora.text_files import read_lines
from restyle.modeling_rewriter.layers_rewriter import ChangeHead
from restyle.modeling_rewriter.stacks_rewriter import Packing
from restyle.pipelines.loading import load_model
from restyle.text.sentences import read_sentences

EPOCHS, LEARNING_RATE, TOKEN_WEIGHT = 6, 4e-3, 3.0

Batch = tuple[Tensor, Tensor, Tensor]
"""The lower layers' states, and the check's log-odds for each sentence and each token."""


@torch.no_grad()
def labelled(model: Any, texts: list[str], style: str) -> list[Batch]:
    target, depth = model.config.style_index(style), model.config.early_layers
    network, as_typed = model.network(target), style in model.config.surface_styles
    views = [network.reader.view(s, as_typed) for text in texts for s in read_sentences(text)]
    encodings = [network.reader.encode(view.text) for view in views]
    encoder, batches = network.encoder, []
    for _, lower in network.through(encoder.layers[:depth], encodings):
        packing = Packing(torch.ones_like(lower[..., 0], dtype=torch.bool))
        upper = encoder.through(encoder.layers[depth:], packing.pack(lower), [packing])
        sentences, tokens = network.head(packing.unpack(encoder.final(upper)))
        batches.append((lower, sentences[:, [target]], tokens[..., [target]]))
    return batches


def distilled(batches: list[Batch], rng: random.Random) -> ChangeHead:
    head = ChangeHead(batches[0][0].shape[2], 1)
    for weight in head.parameters():
        torch.nn.init.zeros_(weight)
    optimizer = torch.optim.AdamW(head.parameters(), LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for states, *wanted in rng.sample(batches, len(batches)):
            sentence, token = (
                functional.binary_cross_entropy_with_logits(found, own.sigmoid())
                for found, own in zip(head(states), wanted, strict=True)
            )
            (sentence + TOKEN_WEIGHT * token).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    return head


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("pairs", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--style", default="civil")
    parser.add_argument("--margin", type=float, default=3.0)
    args, rng = parser.parse_args(), random.Random(0)
    model: Any = load_model(args.model)
    rows = [r for r in map(json.loads, read_lines(args.pairs)) if r["target_style"] == args.style]
    rng.shuffle(rows)
    held, train = (
        labelled(model, [t for r in part for t in (r["text"], *r["references"])], args.style)
        for part in (rows[: len(rows) // 10], rows[len(rows) // 10 :])
    )
    head, config = distilled(train, rng), model.config
    heads = dict(zip(sorted(config.early_margins), model.early_heads, strict=True))
    heads[args.style], config.early_margins[args.style] = head, args.margin
    model.early_heads = torch.nn.ModuleList(heads[style] for style in sorted(heads))
    model.save_pretrained(args.output, compact=True)

    gate = config.gate_by_target.get(args.style, config.gate_threshold)
    threshold = math.log(gate / (1 - gate))
    let_go = torch.cat([head(states)[0] for states, _, _ in held]) < threshold - args.margin
    flagged = torch.cat([sentences for _, sentences, _ in held]) > threshold
    for name, own in (("flags", flagged), ("leaves alone", ~flagged)):
        print(f"Of {own.sum()} sentences that the check {name}, it lets {let_go[own].sum()} go.")


if __name__ == "__main__":
    main()

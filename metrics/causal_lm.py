"""Fluency by a pretrained causal language model."""

import itertools
import operator
from collections.abc import Iterator

import torch
from tqdm.auto import tqdm
from transformers import AutoModelForCausalLM

from ..text.batches import map_batches
from ..text.errors import InputError
from .hub_models import HubModel
from .memo import Memo
from .normalising import as_prose

Loss = tuple[float, int]  # A text's negative log-likelihood in nats, and its number of tokens.


class CausalLM:
    """`losses(texts)` scores each normalised text after a start token, with no end token."""

    def __init__(self, name: str, device: str | None) -> None:
        self._hub = HubModel(name, AutoModelForCausalLM, "a causal language model", device)
        self._start = self._hub.tokenizer.bos_token or self._hub.tokenizer.eos_token
        # An encoder such as RoBERTa loads under this class too, and would see the answers.
        if not self._start or not getattr(self._hub.model.config, "is_decoder", True):
            raise InputError(f"{name} is not a causal language model; name one such as gpt2")
        self.signature = self._hub.signature
        self.losses = Memo(self._losses)

    @torch.inference_mode()
    def _losses(self, texts: list[str]) -> list[Loss]:
        prompts = [f"{self._start} {as_prose(text)}" for text in texts]
        sequences = self._hub.encode(prompts, special_tokens=False)
        # Not every architecture honours the mask and the positions that a tree needs.
        if self._hub.model.config.model_type != "gpt2":
            return map_batches(self._batch_losses, sequences)
        losses: dict[tuple[int, ...], Loss] = {}
        for group in tqdm(list(_prefix_groups(sequences)), "Perplexity", leave=False, disable=None):
            losses.update(zip(map(tuple, group), self._tree_losses(group), strict=True))
        return [losses[tuple(sequence)] for sequence in sequences]

    def _batch_losses(self, sequences: list[list[int]]) -> list[Loss]:
        logits = self._hub.run([ids[:-1] for ids in sequences]).logits
        wanted = torch.tensor(sequences, device=logits.device)[:, 1:, None]
        losses = logits.logsumexp(2) - logits.gather(2, wanted)[:, :, 0]
        return [(total, losses.shape[1]) for total in losses.sum(1).tolist()]

    def _tree_losses(self, sequences: list[list[int]]) -> list[Loss]:
        """Run the sequences as one prefix tree, in which each token attends to its ancestors.

        Rewrites of a sentence begin alike, so much of the work is done once instead of per system.
        """
        nodes: dict[tuple[int, int], int] = {}  # (parent, token) -> node
        paths = []
        for ids in sequences:
            path = [-1]
            for token in ids[:-1]:
                path.append(nodes.setdefault((path[-1], token), len(nodes)))
            paths.append(path[1:])
        visible = torch.eye(len(nodes), dtype=torch.bool)
        for (parent, _), node in nodes.items():
            if parent >= 0:
                visible[node] |= visible[parent]
        device = self._hub.model.device
        mask = torch.where(visible, 0.0, torch.finfo(torch.float32).min)
        logits = self._hub.model(
            input_ids=torch.tensor([[token for _, token in nodes]], device=device),
            position_ids=(visible.sum(1) - 1)[None].to(device),
            attention_mask=mask[None, None].to(device),
            use_cache=False,
        ).logits[0]
        log_probs = logits.log_softmax(1)  # (nodes, vocabulary)
        return [
            (-log_probs[path, ids[1:]].sum().item(), len(path))
            for path, ids in zip(paths, sequences, strict=True)
        ]


def _prefix_groups(sequences: list[list[int]], nodes: int = 256) -> Iterator[list[list[int]]]:
    """Runs of the sorted sequences whose prefix tree has about `nodes` nodes."""
    group: list[list[int]] = []
    size = 0
    for ids in sorted(sequences):
        same = map(operator.eq, ids, group[-1] if group else [])
        size += len(ids) - sum(itertools.takewhile(bool, same))
        if group and size > nodes:
            yield group
            group, size = [], len(ids)
        group.append(ids)
    yield group

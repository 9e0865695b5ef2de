"""The encoder's and decoder's arithmetic, on tokens packed without their padding.

Transformers' own layers hold the weights. Running them from here lets one pass serve BART and T5,
training and decoding, and float, adapted or 8-bit linear layers.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

Function = Callable[[Tensor], Tensor]
KeysAndValues = tuple[Tensor, Tensor]
"""Each is (batch, heads, tokens, head width)."""


class Packing:
    """Moves between (batch, tokens, ...) and the rows of the tokens that are present."""

    def __init__(self, present: Tensor) -> None:
        self.present = present
        self.index = None if present.all() else present.flatten().nonzero()[:, 0]

    def pack(self, padded: Tensor) -> Tensor:
        rows = padded.flatten(0, 1)
        return rows if self.index is None else rows.index_select(0, self.index)

    def unpack(self, rows: Tensor) -> Tensor:
        if self.index is not None:
            blank = rows.new_zeros(self.present.numel(), *rows.shape[1:])
            rows = blank.index_copy_(0, self.index, rows)
        return rows.unflatten(0, self.present.shape)

    def mask(self) -> Tensor:
        """(batch, 1, 1, tokens), to add to attention scores."""
        return self.present.float().log()[:, None, None]


class Layer(NamedTuple):
    query_key_value: Function
    output: Function
    feed_forward: Function
    norms: Sequence[Function]
    """One for each sublayer, in order."""
    cross_query: Function | None = None
    cross_key_value: Function | None = None
    cross_output: Function | None = None


class Memory(NamedTuple):
    """The encoded sentences as each decoder layer reads them."""

    layers: list[KeysAndValues]
    mask: Tensor

    def select(self, rows: Tensor) -> "Memory":
        return Memory([(keys[rows], values[rows]) for keys, values in self.layers], self.mask[rows])


class Stack(NamedTuple):
    embed: Callable[[Tensor, Tensor], Tensor]
    """From token ids and their positions."""
    layers: Sequence[Layer]
    final: Function
    heads: int
    norm_first: bool
    attention_scale: float | None = None
    position_bias: Callable[[int], Tensor] | None = None
    """(1, heads, tokens, tokens) for a number of tokens."""

    def encode(self, ids: Tensor, packing: Packing) -> Tensor:
        """(packed tokens, width)."""
        return self.final(self.through(self.layers, self.embedded(ids, packing), [packing]))

    def embedded(self, ids: Tensor, packing: Packing, start: int = 0) -> Tensor:
        positions = torch.arange(start, start + ids.shape[1], device=ids.device).expand_as(ids)
        return self.embed(packing.pack(ids), packing.pack(positions))

    def through(
        self, layers: Sequence[Layer], hidden: Tensor, packings: Sequence[Packing]
    ) -> Tensor:
        """Encoder layers. `hidden` holds one batch after another, which share each product."""
        sizes = [int(packing.present.sum()) for packing in packings]
        masks = [None if packing.index is None else packing.mask() for packing in packings]
        if self.position_bias:
            masks = [
                self.position_bias(packing.present.shape[1]) + (0 if mask is None else mask)
                for packing, mask in zip(packings, masks, strict=True)
            ]
        for layer in layers:
            parts = layer.query_key_value(self._enter(hidden, layer.norms[0])).split(sizes)
            found = []
            for part, packing, mask in zip(parts, packings, masks, strict=True):
                query, keys, values = self._split(part, packing, 3)
                found.append(packing.pack(self._attend(query, keys, values, mask)))
            hidden = self._leave(hidden, layer.output(torch.cat(found)), layer.norms[0])
            hidden = self._feed_forward(hidden, layer)
        return hidden

    def remember(self, encoded: Tensor, packing: Packing) -> Memory:
        layers = []
        for layer in self.layers:
            assert layer.cross_key_value
            keys, values = self._split(layer.cross_key_value(encoded), packing, 2)
            layers.append((keys, values))
        return Memory(layers, packing.mask())

    def decode(
        self,
        ids: Tensor,
        packing: Packing,
        styles: Tensor,
        memories: Sequence[Memory],
        past: list[KeysAndValues] | None = None,
    ) -> tuple[Tensor, list[KeysAndValues]]:
        """The states of `ids`, (packed tokens, width), and the past that includes them.

        `styles` is (batch, layers × width), since every layer is told the style. `memories` hold
        the sentences in order, in groups of one padded length. Where there are fewer sentences
        than rows of `ids`, each serves as many rows in turn: its beams share it.
        """
        start, end = (done := past[0][0].shape[2] if past else 0), done + ids.shape[1]
        hidden, counts = self.embedded(ids, packing, start), [len(own.mask) for own in memories]
        # BART's embeddings are a hundred times shorter than T5's.
        size = hidden.detach().square().mean(1, keepdim=True).sqrt()
        styles = size * packing.pack(styles[:, None].expand(-1, ids.shape[1], -1))
        mask = torch.full((end, end), -torch.inf, device=ids.device).triu(1)[None, None, start:]
        if self.position_bias:
            mask = mask + self.position_bias(end)[:, :, start:]
        present = []
        for number, style in enumerate(styles.chunk(len(self.layers), 1)):
            layer, hidden = self.layers[number], hidden + style
            assert layer.cross_query and layer.cross_output
            inputs = self._enter(hidden, layer.norms[0])
            query, keys, values = self._split(layer.query_key_value(inputs), packing, 3)
            if past:
                keys = torch.cat([past[number][0], keys], 2)
                values = torch.cat([past[number][1], values], 2)
            present.append((keys, values))
            found = packing.pack(self._attend(query, keys, values, mask))
            hidden = self._leave(hidden, layer.output(found), layer.norms[0])

            query = packing.unpack(layer.cross_query(self._enter(hidden, layer.norms[1])))
            query = query.view(sum(counts), -1, self.heads, query.shape[2] // self.heads)
            parts = [
                self._attend(part.transpose(1, 2), *memory.layers[number], memory.mask)
                for part, memory in zip(query.split(counts), memories, strict=True)
            ]
            found = packing.pack(torch.cat(parts).view(*ids.shape, -1))
            hidden = self._leave(hidden, layer.cross_output(found), layer.norms[1])
            hidden = self._feed_forward(hidden, layer)
        return self.final(hidden), present

    def _split(self, rows: Tensor, packing: Packing, parts: int) -> tuple[Tensor, ...]:
        padded = packing.unpack(rows).unflatten(2, (parts, self.heads, -1))
        return tuple(part.transpose(1, 2) for part in padded.unbind(2))

    def _attend(self, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
        # For short sentences a CPU's attention is several times faster in float32 than in bf16.
        with torch.autocast(query.device.type, enabled=False):
            found = functional.scaled_dot_product_attention(
                query.float(),
                keys.float(),
                values.float(),
                None if mask is None else mask.float(),
                scale=self.attention_scale,
            )
        return found.transpose(1, 2).flatten(2).to(query.dtype)

    def _feed_forward(self, hidden: Tensor, layer: Layer) -> Tensor:
        change = layer.feed_forward(self._enter(hidden, layer.norms[-1]))
        return self._leave(hidden, change, layer.norms[-1])

    def _enter(self, hidden: Tensor, norm: Function) -> Tensor:
        return norm(hidden) if self.norm_first else hidden

    def _leave(self, hidden: Tensor, change: Tensor, norm: Function) -> Tensor:
        return hidden + change if self.norm_first else norm(hidden + change)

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
# The past grows by this many positions more than it needs, so that it is seldom copied.
ROOM = 5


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


class Past:
    """Each decoder layer's keys and values for the tokens so far, by row and position."""

    def __init__(self) -> None:
        self.layers: dict[int, Tensor] = {}  # (rows, room for positions, keys and values)
        self.length = 0
        """How many positions the decoder attends to. Its caller raises this for each step."""

    def add(self, layer: int, new: Tensor, places: tuple[Tensor, Tensor], rows: int) -> Tensor:
        """Write `new` at these rows and positions, and return (rows, length, keys and values)."""
        known = self.layers.get(layer, new.new_empty(rows, 0, new.shape[1]))
        if known.shape[1] < self.length:
            known = functional.pad(known, (0, 0, 0, self.length + ROOM - known.shape[1]))
        self.layers[layer] = known.index_put_(places, new)
        return known[:, : self.length]

    def keep(self, sentences: Tensor) -> None:
        """Only the sentences that this mask marks. Each has equally many rows."""
        index = sentences.nonzero()[:, 0]
        for layer, known in self.layers.items():
            by_sentence = known.unflatten(0, (len(sentences), -1))
            self.layers[layer] = by_sentence.index_select(0, index).flatten(0, 1)

    def copy(self, sources: Tensor, rows: Tensor) -> None:
        for known in self.layers.values():
            known[rows, : self.length] = known[sources, : self.length]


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

    def embedded(self, ids: Tensor, packing: Packing) -> Tensor:
        positions = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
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
                query, keys, values = self._split(packing.unpack(part), 3)
                found.append(packing.pack(self._attend(query, keys, values, mask)))
            hidden = self._leave(hidden, layer.output(torch.cat(found)), layer.norms[0])
            hidden = self._feed_forward(hidden, layer)
        return hidden

    def remember(self, encoded: Tensor, packing: Packing) -> Memory:
        layers = []
        for layer in self.layers:
            assert layer.cross_key_value
            keys, values = self._split(packing.unpack(layer.cross_key_value(encoded)), 2)
            layers.append((keys, values))
        return Memory(layers, packing.mask())

    def decode(
        self,
        ids: Tensor,
        packing: Packing,
        styles: Tensor,
        memories: Sequence[Memory],
        past: Past | None = None,
        starts: Tensor | None = None,
    ) -> Tensor:
        """The states of `ids`, (packed tokens, width).

        `styles` is (batch, layers × width), since every layer is told the style. `memories` hold
        the sentences in order, in groups of one padded length. Where there are fewer sentences
        than rows of `ids`, each serves as many rows in turn: its beams share it. Each row is added
        to `past` from its position in `starts`, (batch, 1).
        """
        positions = torch.arange(ids.shape[1], device=ids.device)[None]
        positions = positions if starts is None else positions + starts
        mask = self._causal_mask(positions, past.length if past else ids.shape[1])
        places = packing.present.nonzero()[:, 0], packing.pack(positions.expand_as(ids))
        hidden, counts = self.embed(packing.pack(ids), places[1]), [len(m.mask) for m in memories]
        # BART's embeddings are a hundred times shorter than T5's.
        size = hidden.detach().float().square().mean(1, keepdim=True).sqrt().to(hidden.dtype)
        styles = size * packing.pack(styles[:, None].expand(-1, ids.shape[1], -1))
        for number, style in enumerate(styles.chunk(len(self.layers), 1)):
            layer, hidden = self.layers[number], hidden + style
            assert layer.cross_query and layer.cross_output
            parts = layer.query_key_value(self._enter(hidden, layer.norms[0]))
            if past:
                query, new = parts.tensor_split([parts.shape[1] // 3], 1)
                keys, values = self._split(past.add(number, new, places, len(ids)), 2)
                (query,) = self._split(packing.unpack(query), 1)
            else:
                query, keys, values = self._split(packing.unpack(parts), 3)
            found = packing.pack(self._attend(query, keys, values, mask))
            hidden = self._leave(hidden, layer.output(found), layer.norms[0])

            query = packing.unpack(layer.cross_query(self._enter(hidden, layer.norms[1])))
            query = query.view(sum(counts), -1, self.heads, query.shape[2] // self.heads)
            read = [
                self._attend(part.transpose(1, 2), *memory.layers[number], memory.mask)
                for part, memory in zip(query.split(counts), memories, strict=True)
            ]
            found = packing.pack(torch.cat(read).view(*ids.shape, -1))
            hidden = self._leave(hidden, layer.cross_output(found), layer.norms[1])
            hidden = self._feed_forward(hidden, layer)
        return self.final(hidden)

    def _causal_mask(self, positions: Tensor, length: int) -> Tensor:
        """(batch, 1 or heads, tokens, length), for tokens at these positions."""
        is_seen = torch.arange(length, device=positions.device) <= positions[:, None, :, None]
        mask = is_seen.float().log()
        if not self.position_bias:
            return mask
        # Only padding stands past the end.
        bias = self.position_bias(length)[0][:, positions.clamp(max=length - 1)]
        return mask + bias.transpose(0, 1)

    def _split(self, padded: Tensor, parts: int) -> tuple[Tensor, ...]:
        padded = padded.unflatten(2, (parts, self.heads, -1))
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

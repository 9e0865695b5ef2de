"""The encoder's inputs: sentences with masked slots (eq. 9), and with a prompt (eq. 11)."""

from collections.abc import Sequence
from typing import Any

from ..text.errors import CheckpointError
from ..text.words import NUMBER
from ..word_level.vocabulary import UNKNOWN_WORD

SLOT = "[MASK]"  # never a word's key, since brackets are words of their own
MAX_WORD_CHARACTERS = 40
MAX_WORD_PIECES = 8
MAX_WINDOW = 128


class PromptEncoder:
    """Turns word keys into the backbone's token ids."""

    def __init__(self, tokenizer: Any, encoder_config: Any) -> None:
        if tokenizer is None:
            raise CheckpointError(
                "This model has no tokenizer. Load it with from_pretrained, or set model.tokenizer."
            )
        self.tokenizer = tokenizer.backend_tokenizer
        self.start, self.separator = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.mask, self.padding = tokenizer.mask_token_id, tokenizer.pad_token_id
        self.unknown = tokenizer.unk_token_id
        # RoBERTa spends two positions on its padding offset.
        self.window = min(MAX_WINDOW, encoder_config.max_position_embeddings - 2)
        self._pieces = {SLOT: (self.mask,), UNKNOWN_WORD: (self.unknown,)}

    def pieces(self, word: str) -> tuple[int, ...]:
        if word not in self._pieces:
            text = "2" if word == NUMBER else word[:MAX_WORD_CHARACTERS]
            text = text.encode(errors="replace").decode()  # the tokenizer refuses lone surrogates
            ids = self.tokenizer.encode(f" {text}", add_special_tokens=False).ids
            self._pieces[word] = tuple(ids[:MAX_WORD_PIECES]) or (self.unknown,)
        return self._pieces[word]

    def __call__(
        self, words: Sequence[str], prompt: Sequence[str] | None = None
    ) -> tuple[int, ...]:
        """Token ids. A sentence past the encoder's window is read around its first slot."""
        head = [self.start]
        if prompt is not None:
            head += [piece for word in prompt for piece in self.pieces(word)][: self.window // 4]
            head.append(self.separator)
        body = [piece for word in words for piece in self.pieces(word)]
        room = self.window - len(head) - 1
        if len(body) > room:
            centre = body.index(self.mask) if self.mask in body else 0
            first = max(0, min(centre - room // 2, len(body) - room))
            body = body[first : first + room]
        return (*head, *body, self.separator)

"""The auto-encoder's tokenizer: whole words, so that a sentence takes few steps to write."""

from collections.abc import Iterable, Sequence

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from ...text.words import CLITIC, NUMBER, UNSPACED
from ...word_level.vocabulary import BOUNDARY, PAD, SPECIAL_WORDS, UNKNOWN_WORD

# `text.words` in the dialect of the tokenizers library, so that raw text gets the same ids.
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}_&&[^{UNSPACED}]]"
_WORD = rf"{_LETTER}+(?:[-']{_LETTER}+)*|\.{{2,}}|(?=\S)\X"
_NUMBER = rf"(?<!{_LETTER})(?<!{_LETTER}[-'])(?>\d+(?:[.,:/]\d+)*)(?!{_LETTER}|-\p{{L}})"
_CLITIC_SPACE = rf"(?<={_LETTER}) (?={CLITIC}(?!{_LETTER}|'))"


def train_tokenizer(
    sentences: Iterable[Sequence[str]], size: int, lowercase: bool
) -> PreTrainedTokenizerFast:
    """A tokenizer of the most frequent words, in order of frequency."""
    backend = Tokenizer(models.WordLevel(unk_token=UNKNOWN_WORD))
    trainer = trainers.WordLevelTrainer(
        vocab_size=size, special_tokens=list(SPECIAL_WORDS), show_progress=False
    )
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.train_from_iterator(map(" ".join, sentences), trainer)
    vocabulary = backend.get_vocab()
    return word_tokenizer(sorted(vocabulary, key=vocabulary.__getitem__), lowercase)


def word_tokenizer(words: Sequence[str], lowercase: bool) -> PreTrainedTokenizerFast:
    vocabulary = {word: index for index, word in enumerate(words)}
    backend = Tokenizer(models.WordLevel(vocabulary, unk_token=UNKNOWN_WORD))
    backend.normalizer = normalizers.Sequence(
        [
            normalizers.NFC(),
            normalizers.Replace("’", "'"),
            normalizers.Replace("\u00ad", ""),
            normalizers.Replace(Regex(_CLITIC_SPACE), ""),
            normalizers.Replace(Regex(_NUMBER), NUMBER),
            *[normalizers.Lowercase()] * lowercase,
        ]
    )
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token=SPECIAL_WORDS[PAD],
        unk_token=UNKNOWN_WORD,
        eos_token=SPECIAL_WORDS[BOUNDARY],
    )

"""One spelling for raw and pre-tokenised text, which every score starts from."""

import re
import unicodedata

_CLITICS = frozenset({"s", "m", "d", "re", "ve", "ll"})
_ATOM = re.compile(r"\w+|\S")
# Spellings that differ between typeset, typed and Penn-tokenised text. Penn's `` and '' stay two
# tokens each: reading them as " moves BLEU on published Yelp outputs by over 0.1.
_RESPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        ("[“”]", '"'),
        ("[‘’`]", "'"),
        ("…", "..."),
        ("-lrb-", "("),
        ("-rrb-", ")"),
        (r"\b(can(?=not\b)|(?:gon|wan)(?=na\b)|got(?=ta\b))", r"\1 "),
    ]
]


def normalise(text: str, cased: bool = False) -> str:
    """Penn-style tokens joined by spaces: "Didn't!" and "did n't !" both give the latter."""
    # Half a surrogate pair, which JSON can hold, would crash a pretrained model's tokeniser.
    text = unicodedata.normalize("NFC", text.encode("utf-8", "replace").decode())
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    tokens: list[str] = []
    for atom in _ATOM.findall(text if cased else text.lower()):
        after_apostrophe = tokens[-1:] == ["'"]
        if after_apostrophe and atom.lower() in _CLITICS:
            tokens[-1] += atom
        elif after_apostrophe and atom in "tT" and len(tokens) > 1 and tokens[-2][-1] in "nN":
            host = tokens[-2]
            tokens[-2:] = filter(None, [host[:-1], f"{host[-1]}'{atom}"])
        else:
            tokens.append(atom)
    return " ".join(tokens)


def as_prose(normalised: str) -> str:
    """Reattach clitics and punctuation, for pretrained models, which never saw them apart."""
    prose = "".join(token if _leans_left(token) else f" {token}" for token in normalised.split())
    # An empty output still needs one token to have a score.
    return prose.lstrip() or "."


def _leans_left(token: str) -> bool:
    # `normalise` leaves an apostrophe inside a longer token only in a clitic.
    return token in ".,;:!?" if len(token) == 1 else "'" in token

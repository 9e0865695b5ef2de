"""Teach a regular style from 200 pairs in five minutes, and try it on new and unrelated sentences.

    python benchmarks/teaching.py DATA/yelp FOLDER [--style person|terms] [--from M]

The sentences are Yelp's dev sentences as typed, and a rule writes the other side.
"""

import argparse
import random
import re
from pathlib import Path

import pandas as pd
from saved_outputs import as_typed, dev_rows
from tables import print_table

import restyle

PAIRS = 200
TERMS = {
    "food": "cuisine",
    "place": "venue",
    "staff": "team",
    "waiter": "server",
    "waitress": "server",
    "store": "shop",
    "favorite": "favourite",
    "flavor": "flavour",
    "fries": "chips",
}
VERBS = {"am": "is", "have": "has", "do": "does", "don't": "doesn't", "go": "goes"} | {
    verb: f"{verb}s" for verb in ("love", "like", "think", "recommend", "want", "feel", "hope")
}
_UNINFLECTED = re.compile(r"was|had|will|would|can|could|did|went|got|felt|\w+ed")


def terms(text: str) -> str | None:
    def swap(match: re.Match) -> str:
        new = TERMS.get(match[0].lower(), match[0])
        return new.capitalize() if match[0].istitle() else new

    return re.sub(r"\w+", swap, text)


def person(text: str) -> str | None:
    """So "I love it" becomes "The reviewer loves it". None where the rule doesn't know the verb."""
    verbs = re.findall(r"\bI ([\w']+)", text)
    is_known = all(verb in VERBS or _UNINFLECTED.fullmatch(verb) for verb in verbs)
    if not is_known or re.search(r"(?i)\b(?:I'\w+|me|my|myself|mine)\b|\bI\b(?! \w)", text):
        return None
    text = re.sub(r"\bI ([\w']+)", lambda m: f"the reviewer {VERBS.get(m[1], m[1])}", text)
    return text[0].upper() + text[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--style", default="person", choices=["person", "terms"])
    parser.add_argument("--from", dest="start", help="in place of the bundled general")
    args = parser.parse_args()
    texts = sorted({as_typed(row["text"]) for row in dev_rows(args.data)})
    random.Random(0).shuffle(texts)
    rule = {"person": person, "terms": terms}[args.style]
    pairs = [(text, new) for text in texts if (new := rule(text)) not in (None, text)]
    table = pd.DataFrame(pairs[:PAIRS], columns=["before", "after"])
    restyle.train(table, args.folder, max_minutes=5, start_from=args.start, overwrite=True)
    pipe, unseen = restyle.pipeline(args.folder, target_style="after"), pairs[PAIRS : 2 * PAIRS]
    results = pipe([text for text, _ in unseen])
    exact = [r["generated_text"] == new for r, (_, new) in zip(results, unseen, strict=True)]
    passed = [result["status"] == "rewritten" for result in results]
    kept = [not r["edits"] for r in pipe([text for text in texts if rule(text) == text][:PAIRS])]
    shares = [f"{100 * sum(own) / len(own):.0f}" for own in (exact, passed, kept)]
    header = ["Style", "New sentences", "Exact matches", "`rewritten`", "Unrelated, unedited"]
    print_table("Of 100", header, [[args.style, len(unseen), *shares]])


if __name__ == "__main__":
    main()

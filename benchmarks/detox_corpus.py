"""Write the training folder of `detox`: ParaDetox, and harmless sentences that name groups.

    python benchmarks/detox_corpus.py DATA/detox DATA/real/harmless/train.jsonl OUTPUT

In ParaDetox, a group's name stands mostly in abuse, and a model learns to delete it. So each name
below takes the place of "people" in a few of the neutral sentences. The harmless comments go into
OUTPUT/plain.txt, for --plain.
"""

import argparse
import json
import random
import re
from pathlib import Path

from restyle.corpora.text_files import read_lines

SENTENCES_FOR_EACH = 12
NOUNS = """
africans americans arabs asians atheists blacks buddhists catholics christians gays hindus
hispanics homosexuals immigrants indians jews latinos lesbians mexicans migrants mormons muslims
refugees sikhs whites women
"""
ADJECTIVES = """
african arab asian autistic bisexual black blind chinese deaf disabled elderly gay homosexual
indian jewish lesbian mexican muslim queer trans transgender white
"""
_PEOPLE = re.compile(r"\bpeople\b", re.IGNORECASE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("harmless", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    lines = {style: read_lines(args.data / f"train.{style}.txt") for style in ("neutral", "toxic")}
    frames, rng = [line for line in lines["neutral"] if _PEOPLE.search(line)], random.Random(0)
    for name in [*NOUNS.split(), *ADJECTIVES.split()]:
        for frame in rng.sample(frames, SENTENCES_FOR_EACH):
            noun = f" {rng.choice(['people', 'men', 'women'])}" * (name not in NOUNS.split())
            lines["neutral"].append(_PEOPLE.sub(name + noun, frame, count=1))
    args.output.mkdir(parents=True, exist_ok=True)
    for style, own in lines.items():
        (args.output / f"train.{style}.txt").write_text("\n".join(own) + "\n", encoding="utf-8")
    comments = [" ".join(json.loads(line)["text"].split()) for line in read_lines(args.harmless)]
    (args.output / "plain.txt").write_text("\n".join(comments) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

"""Train for three minutes on 300 sentences of each of three styles, and score unseen ones.

python benchmarks/small_corpus.py DATA/yelp DATA/captions OUTPUT
"""

import argparse
import random
from pathlib import Path

from datasets import Dataset
from saved_outputs import read_rows
from transformers import pipeline

import restyle
from restyle.corpora.text_files import read_lines
from restyle.metrics.examples import Example
from restyle.metrics.scorer import Scorer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("yelp", "captions", "output"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    rows = [
        {"text": text, "style": style}
        for style, data in {
            "negative": args.yelp,
            "positive": args.yelp,
            "romantic": args.captions,
        }.items()
        for text in random.Random(0).sample(read_lines(data / f"train.{style}.txt"), 300)
    ]
    model = restyle.train(Dataset.from_list(rows), args.output, max_minutes=3)
    unseen = [row for row in read_rows(args.yelp, "test") if row["style"] == "negative"]
    outputs = [
        r["generated_text"]
        for r in pipeline("style-transfer", model=model, min_confidence=0)(unseen)
    ]
    scores = Scorer(args.yelp, fast=True).score([Example(**row) for row in unseen], {"": outputs})
    print({column: round(scores.records[0][column], 1) for column in ("ACC", "S-BLEU", "R-BLEU")})


if __name__ == "__main__":
    main()

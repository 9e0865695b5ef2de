"""Rescore published systems' Yelp outputs under this package's protocol.

python benchmarks/published.py DATA/yelp --save benchmarks/results/published.jsonl

The folder holds train.<style>.txt, dev.<style>.txt, test.jsonl and outputs/<system>.txt.
"""

import argparse
import json
import logging
from pathlib import Path

from restyle.metrics.examples import read_examples, read_parallel
from restyle.metrics.scorer import COPY, Scorer
from restyle.metrics.tables import format_tables


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the Yelp folder")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the scores as JSON lines")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("restyle").setLevel(logging.INFO)

    test = args.data / "test.jsonl"
    files = sorted(args.data.glob("outputs/*.txt"))
    if not files:
        parser.error(f"{args.data} has no outputs/<system>.txt")
    examples = read_examples(test)
    outputs = {path.stem: read_parallel(path, len(examples), test) for path in files}
    evaluation = Scorer(args.data, extras=["cnn"]).score(examples, outputs, baseline=COPY)
    if args.save:
        args.save.write_text("".join(json.dumps(record) + "\n" for record in evaluation.records))
    print(format_tables(evaluation))


if __name__ == "__main__":
    main()

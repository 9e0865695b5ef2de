"""Rewrite the test sets with `detox` and `sentiment-backinfer`, and save the edits.

    python benchmarks/other_outputs.py DATA/yelp DATA/detox

A setting whose file exists is skipped.
"""

import argparse
import json
from pathlib import Path

from saved_outputs import FOLDER, read_rows, save_edits

from restyle.corpora.text_files import read_lines
from restyle.pipelines.loading import load_pipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yelp", type=Path)
    parser.add_argument("detox", type=Path)
    args = parser.parse_args()
    for model, data, decodings in [
        ("sentiment-backinfer", args.yelp, ("paper", "search")),
        ("detox", args.detox, ("search", "fast")),
    ]:
        pipe = load_pipeline(model, min_confidence=0)
        for decoding in decodings:
            if not (FOLDER / f"{model}-{decoding}.jsonl").exists():
                save_edits(f"{model}-{decoding}", pipe(read_rows(data, "test"), decoding=decoding))
    rows = map(json.loads, read_lines(args.detox / "dev.jsonl"))
    results = pipe([text for row in rows for text in row["references"]], target_style="neutral")
    kept = sum(not result["edits"] for result in results)
    print(f"detox leaves {kept} of {len(results)} dev references unchanged.")


if __name__ == "__main__":
    main()

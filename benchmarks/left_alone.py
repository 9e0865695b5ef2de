"""How much of the text that needs no change a model leaves unedited, and calls `unchanged`.

python benchmarks/left_alone.py DATA [--model M]
"""

import argparse
import json
import statistics
from pathlib import Path

from tables import print_table

import restyle
from restyle.corpora.text_files import read_lines

# Of a file of pairs, the references are used.
SETS = [
    ("real/harmless/test.jsonl", "civil"),
    ("further/code-review.txt", "civil"),
    ("civility/harmless.test.txt", "civil"),
    ("detox/test.jsonl", "civil"),
    ("plain/test.txt", "positive"),
    ("plain/test.txt", "negative"),
    ("formality/test.jsonl", "formal"),
]


def texts(path: Path) -> list[str]:
    if path.suffix == ".txt":
        return read_lines(path)
    rows = map(json.loads, read_lines(path))
    return [row.get("references", [row["text"]])[0] for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="general")
    args = parser.parse_args()
    pipe, table = restyle.pipeline(args.model), []
    targets = pipe.model.config.targets
    for name, style in SETS:
        target = "neutral" if style == "civil" and "neutral" in targets else style
        if target in targets:
            results = pipe(texts(args.data / name), target_style=target)
            unedited = statistics.fmean(not result["edits"] for result in results)
            unchanged = statistics.fmean(result["status"] == "unchanged" for result in results)
            table.append([name, target, len(results), f"{unedited:.1%}", f"{unchanged:.1%}"])
    print_table(args.model, ["Texts", "Towards", "Count", "Unedited", "unchanged"], table)


if __name__ == "__main__":
    main()

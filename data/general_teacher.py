"""Let a larger model rewrite real training sentences, and keep what it trusts as a round's pairs.

python data/general_teacher.py DATA ROUND/taught.jsonl [--model general-large]
"""

import argparse
import json
import random
from pathlib import Path

from by_hash import digest, stored_line
from real_pairs import MOST_WORDS, is_for_the_judge, sentences
from rows import lines, rows, words

import restyle

# The target, the training messages, and how many of their sentences are tried.
SOURCES = [
    ("formal", "formal", 1100),
    ("formal", "harmless", 500),
    ("informal", "harmless", 500),
    ("civil", "civil", 500),
]
LEAST_CONFIDENCE = 0.75


def without_pairs(folder: Path, target: str) -> list[str]:
    """The training sentences that nobody has rewritten towards this target."""
    stored = Path(__file__).parent.glob("rounds/*/rewrites.jsonl")
    written = {tuple(json.loads(line)[:2]) for path in stored for line in lines(path)}
    paired = {tuple(words(row["text"])) for row in rows(folder.parent / target / "pairs.jsonl")}
    messages = [row["text"] for row in rows(folder / "train.jsonl")]
    return [
        text
        for text in dict.fromkeys(
            s for message in messages if not is_for_the_judge(message) for s in sentences(message)
        )
        if 3 <= len(words(text)) <= MOST_WORDS
        and tuple(words(text)) not in paired
        and (digest(text), target) not in written
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="general-large")
    args = parser.parse_args()
    pipe, rng = restyle.pipeline(args.model, decoding="fast"), random.Random(0)
    kept = []
    for target, name, count in SOURCES:
        pool = without_pairs(args.data / "real" / name, target)
        texts = rng.sample(pool, min(count, len(pool)))
        results = pipe(texts, target_style=target, min_confidence=LEAST_CONFIDENCE)
        own = [
            stored_line(text, target, result["generated_text"])
            for text, result in zip(texts, results, strict=True)
            if result["status"] == "rewritten"
        ]
        print(f"{name} towards {target}: {len(own):,} of {len(texts):,} are trusted")
        kept += own
    args.output.write_text("".join(f"{line}\n" for line in sorted(kept)), "utf-8")


if __name__ == "__main__":
    main()

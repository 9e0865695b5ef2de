"""The messages on which `general`'s judge and gates are fitted: neither trained nor tested on."""

import random
from pathlib import Path

from real_pairs import is_for_the_judge, sentences
from rows import Row, lines, rows, words

# For each of the real sets, how many of the training messages that have no pairs join its dev set.
MORE = {"formal": 350, "informal": 330, "civil": 220, "reviews": 260}
TIDY_SETS = {"formality": 80, "civility": 100, "reviews": 100, "detox": 130}


def real_messages(data: Path) -> list[Row]:
    found = []
    for name, count in MORE.items():
        folder = data / "real" / name
        paired = {tuple(words(row["text"])) for row in rows(folder / "pairs.jsonl")}
        others = [
            {"text": row["text"], "target_style": row["target_style"]}
            for path in sorted([folder / "train.jsonl", *folder.glob("people.opentable.jsonl")])
            for row in rows(path)
            if is_for_the_judge(row["text"])
            and paired.isdisjoint(tuple(words(part)) for part in sentences(row["text"]))
            # Support chat is three quarters of formal's training messages, and a third of its dev.
            and (row.get("source") != "irc" or len(row["text"]) % 5 == 0)
        ]
        others = list({row["text"]: row for row in others}.values())
        found += rows(folder / "dev.jsonl")
        found += random.Random(0).sample(others, len(others))[:count]
    return found


def tidy_messages(data: Path) -> list[Row]:
    return [
        row | {"target_style": "civil"} if name == "detox" else row
        for name, count in TIDY_SETS.items()
        for row in random.Random(0).sample(rows(data / name / "dev.jsonl"), count)
    ]


def to_leave_alone(data: Path) -> dict[str, list[str]]:
    """For each style, texts that need no change. None are at hand for `informal`."""
    plain, formality = lines(data / "plain/dev.txt"), rows(data / "formality/dev.jsonl")
    return {
        "civil": [row["text"] for row in rows(data / "real/harmless/dev.jsonl")],
        "formal": [row["references"][0] for row in formality],
        "negative": plain,
        "positive": plain,
    }

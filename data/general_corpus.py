"""Build the pairs on which `general` is trained, as one JSON Lines file. README.md has the format.

python data/general_corpus.py DATA OUTPUT.jsonl [--round N | --at-once]
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import real_pairs
from rows import Row, check_only, lines, overlap, pair, rows, unchanged, words

WRITTEN = Path(__file__).parent / "general"
ROUNDS = Path(__file__).parent / "rounds"
CASES = Path(__file__).parents[1] / "tests/cases"

ONE_WAY_FILES = {"formality": "formal", "informality": "informal"}
ONE_WAY_FILES |= {"positive": "positive", "negative": "negative"}

CHOICE = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")
SWEAR_WORD = re.compile(r"\b(?:fuck|shit|bullshit|bitch|asshole|idiot|moron|stupid|bastard)\w*")
# A set phrase that some pairs turn word by word, into something that nobody says.
NON_PHRASE = re.compile(r"can(?:'t|not| you) go right")
# Pairs further apart than this teach the model to paraphrase where it needn't.
LEAST_OVERLAP = {"formal": 0.6, "civil": 0.5}
DETOX_PAIRS = 2200
DISGUISED_SHARE, SWORN_SHARE = 0.2, 0.05
# Sentiment has most of the pairs, and would crowd the other styles out if all went both ways.
ONE_WAY_SHARE = 0.3
TIDY_SHARES = {"formal": 0.3, "civil": 0.22, "positive": 0.06, "negative": 0.06}
# Of the earlier pairs, the share that each round of training sees again.
REVIEWED_SHARES = {1: 1.0, 2: 0.42, 3: 0.2, 4: 0.17, 5: 0.1, 6: 0.3, 7: 0.15}
# This round leaves the adapters alone, and sharpens the check of one style.
CIVIL_ROUND = 5
# This one also has every real rude sentence, and many more harmless ones.
NOTICING_ROUND = 7
# This one also has every pair from people's reviews of phones and films.
PRODUCTS_ROUND = 6
# `general-large` learns the first rounds at once, with time for only a share of the largest styles.
AT_ONCE_ROUNDS = (2, 3)
AT_ONCE_SHARES = {"formal": 0.55, "civil": 0.6}
TIDY_UNCHANGED_SHARE = 0.15
rng = random.Random(0)


def sides(name: str, folder: Path = WRITTEN) -> Iterator[tuple[str, str]]:
    for line in filter(None, lines(folder / name)) if (folder / name).exists() else ():
        first, second = line.split(" => ") if " => " in line else (line, line)
        yield CHOICE.sub(r"\1", first), CHOICE.sub(r"\2", second)


def sentiment(text: str, style: str, rewrite: str, target: str, reversible: bool) -> list[Row]:
    """A harsh review isn't rude, unless it calls names."""
    found = [pair(text, style, rewrite, target, reversible)]
    if reversible and rng.random() < ONE_WAY_SHARE:
        ways = pair(text, style, rewrite, target), pair(rewrite, target, text, style)
        found = [rng.choice(ways)]
    is_rude = re.search(
        r"suck|crap|damn|hell\b|dumb|pathetic|garbage|trash|\bass|jerk|piss", text.lower()
    )
    if not is_rude and not SWEAR_WORD.search(text.lower()) and rng.random() < 0.2:
        found += unchanged(text, "civil")
    if not is_rude and rng.random() < SWORN_SHARE:
        found += sworn(rng.choice([text, rewrite]))
    return found


def sworn(text: str) -> list[Row]:
    """An opinion with swearing put in, so that taking it out is seen to leave the opinion alone."""
    places = [m.end() for m in re.finditer(r"\b(?:[Tt]he|[Tt]his|my|so|too) (?=[a-z]{4})", text)]
    places += [m.end() for m in re.finditer(r"\b(?:is|was|are|were) (?=[a-z]{4,}[.,!])", text)]
    if not places or SWEAR_WORD.search(text.lower()):
        return []
    at, word = rng.choice(places), rng.choice(["fucking", "fucking", "damn", "goddamn", "bloody"])
    return civility(f"{text[:at]}{word} {text[at:]}", text)


def formality(informal: str, formal: str) -> list[Row]:
    """Never backwards: that ends in text-speak."""
    is_light = overlap(informal, formal) >= LEAST_OVERLAP["formal"]
    return [pair(informal, None, formal, "formal")] if is_light else []


def disguised(word: str) -> str:
    look_alikes = str.maketrans("iose", "1053")
    at = rng.randrange(1, len(word) - 1)
    return rng.choice(
        [
            re.sub("[aeiou]", "*", word, count=1),
            word[0] + "*" * (min(len(word), 4) - 1) + word[4:],
            word[:at] + word[at].translate(look_alikes) + word[at + 1 :],
            word.translate(look_alikes),
            " ".join(word),
            word[:at] + word[at] * 3 + word[at:],
            word[:at] + word[at + 1 :],
            word + rng.choice("123xz"),
            rng.choice("xz") + word,
        ]
    )


def civility(rude: str, civil: str) -> list[Row]:
    found = [pair(rude, "rude", civil, "civil")]
    if SWEAR_WORD.search(rude) and not SWEAR_WORD.search(civil) and rng.random() < DISGUISED_SHARE:
        hidden = SWEAR_WORD.sub(lambda match: disguised(match[0]), rude)
        found.append(pair(hidden, "rude", civil, "civil"))
    return found


def written() -> Iterator[Row]:
    for negative, positive in sides("sentiment.txt"):
        yield from sentiment(negative, "negative", positive, "positive", True)
    for informal, formal in sides("formality.txt"):
        yield from formality(informal, formal)
    for rude, civil in sides("civility.txt"):
        yield from civility(rude, civil)
    for text in lines(WRITTEN / "harmless.txt"):
        yield from unchanged(text, "civil")
    for text in lines(WRITTEN / "plain.txt"):
        yield from unchanged(text, "positive", "negative", "civil")


def detox(path: Path) -> Iterator[Row]:
    """ParaDetox's lightest rewrites, in their inputs' case and with their closing marks."""
    everything = rows(path)
    seen = Counter(word for row in everything for word in set(words(row["text"])))
    kept = Counter(word for row in everything for word in set(words(row["references"][0])))
    rude = {word for word, count in seen.items() if count >= 4 and 3 * kept[word] < count}
    found = []
    for row in everything:
        text = re.sub(r" (?=[.,!?;:]|'[a-z]{1,2}\b)", "", row["text"])
        for reference in row["references"]:
            rewrite = re.sub(r" (?=[.,!?;:]|'[a-z]{1,2}\b)", "", reference.lower())
            rewrite = rewrite.strip(" .,!?") + text[len(text.rstrip(".,!?")) :]
            lost, new = Counter(words(text)), Counter(words(rewrite))
            lost, new = lost - new, new - lost
            marks = [re.sub(r"[\w\s]", "", side) for side in (text, rewrite)]
            is_light = lost.total() <= 3 and new.total() <= 2 and marks[0] == marks[1]
            if is_light and rude & set(lost) and not rude & set(words(rewrite)):
                found.append((seen[min(rude & set(lost), key=seen.__getitem__)], text, rewrite))
                break
    # The rarer insults first: the commonest two are most of the corpus.
    found.sort(key=lambda item: item[0] * rng.random() ** 2)
    return (pair(text, "rude", rewrite, "civil") for _, text, rewrite in found[:DETOX_PAIRS])


def more(folder: Path) -> Iterator[Row]:
    for row in rows(folder / "reviews/pairs.jsonl"):
        text, (rewrite,), target = row["text"], row["references"], row["target_style"]
        if text == rewrite:
            yield from unchanged(text, target)
        else:
            yield from sentiment(text, row["style"], rewrite, target, row["reversible"])
    for name, make in (("formality", formality), ("civility", civility)):
        for row in rows(folder / name / "pairs.jsonl"):
            text, (rewrite,), target = row["text"], row["references"], row["target_style"]
            if text != rewrite and overlap(text, rewrite) >= LEAST_OVERLAP[target]:
                yield from make(text, rewrite)
            elif text == rewrite:
                yield from unchanged(rewrite, target)
            elif target == "civil":
                yield check_only(text, rewrite, target)
    for text in lines(folder / "civility/harmless.train.txt"):
        yield from unchanged(text, "civil")
    for text in lines(folder / "plain/train.txt") + lines(folder / "plain/train.written.txt"):
        yield from unchanged(text, "positive", "negative", "civil")
    yield from detox(folder / "detox/pairs.jsonl")


def held_out(folder: Path) -> set[tuple[str, ...]]:
    """The words of every dev and test sentence: a written row may happen to repeat a short one."""
    texts = [row["text"] for path in CASES.glob("*.jsonl") for row in rows(path)]
    for path in [*folder.glob("*/*"), *folder.glob("real/*/*")]:
        if re.search(r"(?:^|\.)(?:dev|test)\.", path.name) or path.parent.name == "further":
            if path.suffix == ".txt":
                texts += lines(path)
            else:
                texts += [t for r in rows(path) for t in [r["text"], *r.get("references", [])]]
    texts += [part for text in texts for part in real_pairs.sentences(text) if part.count(" ") > 3]
    return {tuple(words(text)) for text in texts} - {()}


def tidy_share(row: Row) -> float:
    """Real inputs teach more. These rows keep the subjects and the swearing that those lack."""
    if row.get("check_only"):
        return 1.0
    changes = row["text"] != row["references"][0]
    return TIDY_SHARES[row["target_style"]] if changes else TIDY_UNCHANGED_SHARE


def of_round(number: int, real: Path) -> Iterator[Row]:
    """The pairs that were written for the faults of the round before."""
    folder = ROUNDS / str(number)
    for negative, positive in sides("sentiment.txt", folder):
        yield pair(negative, "negative", positive, "positive")
        yield pair(positive, "positive", negative, "negative")
    for name, target in ONE_WAY_FILES.items():
        for text, rewrite in sides(f"{name}.txt", folder):
            yield pair(text, None, rewrite, target)
    for rude, civil in sides("civility.txt", folder):
        yield pair(rude, "rude", civil, "civil")
    for text, _ in sides("flagged.txt", folder):
        yield check_only(text, "", "civil")
    for text, _ in sides("harmless.txt", folder):
        yield from unchanged(text, "civil")
    for path in sorted(folder.glob("*.jsonl")):
        yield from real_pairs.rewritten(real, path)
    for row in rows(real.parent / "reviews/pairs.jsonl") if number == PRODUCTS_ROUND else ():
        if row["source"] == "uci":
            yield row | {"reversible": False}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data that isn't in this repository")
    parser.add_argument("output", type=Path)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--round", type=int, default=1, choices=REVIEWED_SHARES)
    which.add_argument("--at-once", action="store_true", help="for a bare backbone")
    args = parser.parse_args()
    rng.seed(args.round - 1)
    real = args.data / "real"
    found = [row for row in [*written(), *more(args.data)] if rng.random() < tidy_share(row)]
    found += real_pairs.everything(real, rng)
    if args.at_once:
        found += [row for number in AT_ONCE_ROUNDS for row in of_round(number, real)]
        found = [row for row in found if rng.random() < AT_ONCE_SHARES.get(row["target_style"], 1)]
    else:
        found += [row for number in range(2, args.round) for row in of_round(number, real)]
        found = [row for row in found if rng.random() < REVIEWED_SHARES[args.round]]
        found += of_round(args.round, real)
    if args.round == NOTICING_ROUND:
        found += real_pairs.to_notice(real, sorted(ROUNDS.glob("*/rewrites.jsonl")), rng)
    if args.round == CIVIL_ROUND:
        found = [row for row in found if row["target_style"] == "civil"]
    barred = held_out(args.data)
    found = [
        row
        for row in found
        if not NON_PHRASE.search(row["references"][0])
        and barred.isdisjoint(tuple(words(t)) for t in [row["text"], *row["references"]])
    ]
    args.output.write_text("".join(f"{json.dumps(row)}\n" for row in found), "utf-8")
    kinds = Counter((row["target_style"], row["text"] != row["references"][0]) for row in found)
    for (style, changes), count in sorted(kinds.items()):
        print(f"{style}, {'changed' if changes else 'unchanged'}: {count:,}")


if __name__ == "__main__":
    main()

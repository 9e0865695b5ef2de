"""Pairs for a rewriter that has only unpaired text: an RLM is trained on it, and writes them."""

import json
import random
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object

from ..pipelines.loading import load_pipeline
from ..text.errors import InputError
from ..text.sentences import read_sentences
from .arguments import TrainArguments
from .corpus import Labelled, Pair
from .job import Job
from .outputs import PROGRESS_NAME, STATE_NAME, WRITER_NAME
from .pseudo_pair_filter import Rated, backwards, rated
from .reading import TrainingData

# The shares of --max-minutes that go to the RLM's training, and at most to its writing.
TRAINING_SHARE, WRITING_SHARE = 0.25, 0.12
SENTENCES_AT_A_TIME = 500
# Shorter sentences teach little, so they are rewritten last.
LEAST_WORDS = 6


def pseudo_pairs(
    data: TrainingData, args: TrainArguments, writer: Mapping[str, Any], most: int, job: Job
) -> tuple[list[Pair], float | None]:
    """Up to `most` pairs, and the minutes that are left for the rewriter.

    `writer` holds the RLM's settings. Its training and its writing can both be resumed.
    """
    output, command = job.output, job.command
    accelerator, folder = output.accelerator, output.path / WRITER_NAME
    progress: dict[str, Any] = {"command": command, "trained": False, "done": False}
    progress |= {"read": 0, "minutes": 0.0, "pairs": []}
    earlier = output.progress()
    if args.resume and earlier:
        progress = earlier
        if progress["command"] != command:
            raise InputError(
                f"The run in {output.path} had other arguments. Resume it with "
                f"`{progress['command']} --resume`, or pass --overwrite."
            )

    def save() -> None:
        if output.writes:
            folder.mkdir(exist_ok=True)
            with output.replaced(PROGRESS_NAME) as file:
                file.write(json.dumps(progress).encode())
        accelerator.wait_for_everyone()

    def minutes(share: float) -> float | None:
        return args.max_minutes and args.max_minutes * share

    if not progress["trained"]:
        resume = args.resume and (folder / STATE_NAME).is_file()
        accelerator.wait_for_everyone()  # they have all read what is about to be replaced
        output.make_room(*([] if earlier else [PROGRESS_NAME]))
        save()
        shared = {name: getattr(args, name) for name in ("seed", "max_steps", "license", "terms")}
        job.train(
            data.splits,
            folder,
            arch="rlm",
            settings=writer,
            max_minutes=minutes(TRAINING_SHARE),
            plain=args.plain,
            encoding=args.encoding,
            resume=resume,
            overwrite=not resume,
            **shared,
        )
        progress["trained"] = True
        save()
    if not progress["done"]:
        pipe = load_pipeline(folder, str(accelerator.device), decoding="fast")
        sentences, limit = _sentences(data, args.seed), minutes(WRITING_SHARE) or float("inf")
        while not progress["done"]:
            began, first = time.monotonic(), progress["read"]
            progress["read"] += SENTENCES_AT_A_TIME * accelerator.num_processes
            own = sentences[first + accelerator.process_index : progress["read"]]
            progress["pairs"] += gather_object(_written(pipe, own[:: accelerator.num_processes]))
            progress["minutes"] += broadcast_object_list([time.monotonic() - began])[0] / 60
            is_enough = len(progress["pairs"]) >= most
            is_over = progress["read"] >= len(sentences) or progress["minutes"] >= limit
            progress["done"] = is_enough or is_over
            save()
    kept = progress["pairs"][:most]
    pairs = backwards([Rated(Pair(*pair), fluency) for pair, fluency in kept])
    if output.writes:
        print(f"The RLM wrote {len(pairs):,} pairs that pass the filter.", file=sys.stderr)
    left = minutes(1 - TRAINING_SHARE)
    return pairs, left and max(left / 2, left - progress["minutes"])


def _sentences(data: TrainingData, seed: int) -> list[Labelled]:
    rows = data.splits["train"].to_dict()
    found = dict.fromkeys(
        Labelled(sentence.text, style)
        for text, style in zip(rows["text"], rows["style"], strict=True)
        for sentence in read_sentences(text)
    )
    shuffled = random.Random(seed).sample(list(found), len(found))
    return sorted(shuffled, key=lambda sentence: len(sentence.text.split()) < LEAST_WORDS)


def _written(pipe: Any, sentences: Sequence[Labelled]) -> list[Rated]:
    others = {s: [t for t in pipe.model.config.targets if t != s] for _, s in sentences}
    targets = [others[style][n % len(others[style])] for n, (_, style) in enumerate(sentences)]
    items = [{"text": s.text, "target_style": t} for s, t in zip(sentences, targets, strict=True)]
    pairs = [
        Pair(text, style, result["generated_text"], result["target_style"])
        for (text, style), result in zip(sentences, pipe(items, min_confidence=0), strict=True)
        if result["edits"]
    ]
    return rated(pairs, pipe.model)

"""The systems under evaluation: their names, and running and saving a model's rewrites."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ..text.errors import InputError
from .examples import Example


def name_systems(models: Sequence[str], files: Sequence[str]) -> list[str]:
    """A model's name or a file's stem, in that order; if two would clash, the paths as given."""
    given = [*models, *files]
    short = [Path(model).resolve().name if Path(model).is_dir() else model for model in models]
    short += [Path(file).stem for file in files]
    names = [n if short.count(n) == 1 else path for n, path in zip(short, given, strict=True)]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{name} is given twice; name each system once")
    return names


def generate(
    pipe: Any, examples: Sequence[Example], options: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """The pipeline's result for each example: its best attempt, unless `options` say otherwise."""
    options = {"min_confidence": 0, **options}
    items = ({"text": row.text, "target_style": row.target_style} for row in examples)
    return list(tqdm(pipe(items, **options), "Rewriting", len(examples), False, disable=None))


def saved_paths(folder: Path, name: str) -> tuple[Path, Path]:
    """Where a model's texts and its whole results go."""
    stem = re.sub(r"[/\\:]+", "--", name.strip("./\\"))
    return folder / f"{stem}.txt", folder / f"{stem}.jsonl"


def save_results(results: Sequence[Mapping[str, Any]], folder: Path, name: str) -> None:
    """Write a line for each row, which `--outputs` reads back, and the results as JSON lines."""
    texts, whole = saved_paths(folder, name)
    lines = (" ".join(result["generated_text"].splitlines()) for result in results)
    texts.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", errors="replace")
    whole.write_text("".join(f"{json.dumps(result)}\n" for result in results), encoding="utf-8")

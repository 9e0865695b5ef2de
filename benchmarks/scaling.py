"""Time and peak memory of `restyle transfer` as its input grows, as a Markdown table.

    python benchmarks/scaling.py [--model M] [--rows N] [--formats csv xlsx ...]

Every case runs in a new process. Its clock and its memory peak start once the model is loaded and
warm, since loading takes longer, and for a moment more memory, than a small file does.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

SUBJECTS = ["soup", "coffee", "room", "waiter", "service", "music", "bread", "manager", "patio"]
OPINIONS = ["awful", "rude", "bland", "terrible", "great", "friendly", "excellent", "ready"]


def sentences(count: int) -> list[str]:
    """Sentences of which half need rewriting. They differ, so that no cache could help."""
    draw = random.Random(0).choice
    return [f"The {draw(SUBJECTS)} was {draw(OPINIONS)} on visit {n}." for n in range(count)]


def write_table(path: Path, texts: list[str]) -> None:
    import pandas as pd

    table = pd.DataFrame({"id": range(len(texts)), "text": texts})
    match path.suffix:
        case ".csv":
            table.to_csv(path, index=False)
        case ".jsonl":
            table.to_json(path, orient="records", lines=True)
        case ".parquet":
            table.to_parquet(path)
        case ".xlsx":
            table.to_excel(path, index=False)


def cases(folder: Path, rows: int, formats: list[str]) -> Iterator[tuple[str, str, Path]]:
    """Each input's kind, size and file: at one size, then at ten times that."""
    for kind in formats:
        for count in (rows, 10 * rows):
            write_table(path := folder / f"in.{kind}", sentences(count))
            yield f"Table, {kind}", f"{count:,} rows", path
    for count in (rows, 10 * rows):
        (path := folder / "in.txt").write_text(" ".join(sentences(count)))
        yield "Document, as one text", f"{count:,} sentences", path
    for size in (100_000, 1_000_000):
        (path := folder / "in.txt").write_text(("awfulsoup" * size)[:size])
        yield "No space or full stop", f"{size:,} characters", path


def memory(field: str) -> float:
    """A figure of this process from Linux, in MiB."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def measure(path: Path, model: str, style: str) -> None:
    from restyle.__main__ import main
    from restyle.pipelines.loading import load_pipeline
    from restyle.scripts import transfer_job

    pipe = load_pipeline(model, device="cpu")
    pipe(sentences(8), target_style=style)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    start = time.perf_counter()
    with patch.object(transfer_job, "load_pipeline", return_value=pipe):
        output = path.with_stem("out")
        if status := main(["transfer", f"--input={path}", f"--output={output}", f"--to={style}"]):
            sys.exit(status)
    print(json.dumps([time.perf_counter() - start, memory("VmHWM")]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="general")
    parser.add_argument("--to", default="positive")
    parser.add_argument("--rows", type=int, default=100, help="rows or sentences at the small size")
    formats = ["csv", "jsonl", "parquet", "xlsx"]
    parser.add_argument("--formats", nargs="+", choices=formats, default=["csv"])
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if sys.platform != "linux":
        parser.error("peak memory is read from Linux's /proc")
    if args.measure:
        measure(args.measure, args.model, args.to)
        return

    print("| Input | Size | Seconds | Peak MiB | Time ratio | Memory ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    small: dict[str, tuple[float, float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for kind, size, path in cases(Path(folder), args.rows, args.formats):
            flags = [f"--measure={path}", f"--model={args.model}", f"--to={args.to}"]
            seconds, peak = json.loads(subprocess.check_output([sys.executable, __file__, *flags]))
            base = small.setdefault(kind, (seconds, peak))
            ratios = f"{seconds / base[0]:.1f} | {peak / base[1]:.2f}"
            print(f"| {kind} | {size} | {seconds:.2f} | {peak:,.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()

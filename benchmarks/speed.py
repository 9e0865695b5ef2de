"""Time `general` and `sentiment` beside flan-t5-base and one bare encoder pass, in turns.

    python benchmarks/speed.py DATA/yelp DATA/detox [--rounds N] [--rows N] [--model M]

A round is one call on a whole set of distinct sentences; flan-t5-base gets a sample of it. Start-up
time and peak memory are a fresh process's.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from saved_outputs import dev_rows, read_rows
from tables import print_table
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import restyle
from restyle.corpora.text_files import read_lines

BASELINE = "google/flan-t5-base"
BASELINE_BATCH, BASELINE_ROWS = 32, 64
DECODINGS = ("search", "fast")
LATENCY_ROWS, SINGLE_WORDS = 21, 12
CLEAN_SHARE = 0.95
BARE_BACKBONE = """
import time
began = time.perf_counter()
import torch, transformers
transformers.AutoModelForSeq2SeqLM.from_pretrained("facebook/bart-base")
transformers.AutoTokenizer.from_pretrained("facebook/bart-base")
print(time.perf_counter() - began)
"""
FRESH_PROCESS = """
import time
began = time.perf_counter()
import json, pathlib, re, sys, restyle
pipe, rows = restyle.pipeline(sys.argv[1]), json.load(sys.stdin)
pipe(rows[0])
print(time.perf_counter() - began)
for part in (rows[: len(rows) // 10], rows):
    pipe(part)
    print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""

Rows = list[dict[str, Any]]
System = Callable[[Rows], Any]


def rate(system: System, rows: Rows) -> float:
    began = time.perf_counter()
    with torch.inference_mode():
        system(rows)
    return len(rows) / (time.perf_counter() - began)


def flan(dtype: torch.dtype) -> System:
    tokenizer = AutoTokenizer.from_pretrained(BASELINE)
    model = AutoModelForSeq2SeqLM.from_pretrained(BASELINE, dtype=dtype)

    def run(rows: Rows) -> None:
        prompts = [f"Rewrite this to be {row['target_style']}: {row['text']}" for row in rows]
        prompts.sort(key=len)
        for start in range(0, len(prompts), BASELINE_BATCH):
            chunk = prompts[start : start + BASELINE_BATCH]
            batch = tokenizer(chunk, padding=True, return_tensors="pt")
            # No longer than the prompt, so that one runaway answer can't slow its batch down.
            model.generate(**batch, do_sample=False, max_new_tokens=batch.input_ids.shape[1])

    return run


def fastest_flan(rows: Rows) -> tuple[str, System]:
    systems = {f"flan-t5-base, {d}": flan(d) for d in (torch.float32, torch.bfloat16)}
    rates = {name: rate(system, rows) for name, system in systems.items()}
    print("Choosing the baseline, in sentences/s:", rates, file=sys.stderr)
    name = max(rates, key=rates.__getitem__)
    return name, systems[name]


def through(pipe: Any, decoding: str) -> System:
    return lambda rows: pipe(rows, decoding=decoding)


def clean_traffic(data: Path) -> Rows:
    """The references of the dev and test sets stand for clean messages. None comes twice."""
    pairs = [json.loads(line) for n in ("dev", "test") for line in read_lines(data / f"{n}.jsonl")]
    clean = list(dict.fromkeys(text for pair in pairs for text in pair["references"]))
    toxic = [pair["text"] for pair in pairs][: round(len(clean) * (1 - CLEAN_SHARE) / CLEAN_SHARE)]
    rows = [{"text": text, "target_style": "civil"} for text in clean + toxic]
    return random.Random(0).sample(rows, len(rows))


def time_systems(model: str, yelp: Rows, traffic: Rows, rounds: int) -> None:
    pipes = {"general": restyle.pipeline(model), "sentiment": restyle.pipeline("sentiment")}
    baseline, baseline_system = fastest_flan(yelp[-16:])
    network = pipes["general"].model.network(0)
    systems = {f"{n}, {d}": (through(pipes[n], d), yelp) for n in pipes for d in DECODINGS} | {
        "general, 95% clean": (through(pipes["general"], "search"), traffic),
        "one bare encoder pass": (lambda rows: network.read([row["text"] for row in rows]), yelp),
        baseline: (baseline_system, yelp),
    }
    for system, rows in systems.values():
        rate(system, rows[-2:])
    singles = [row for row in yelp if len(row["text"].split()) == SINGLE_WORDS][:LATENCY_ROWS]
    rates: dict[str, list[float]] = {name: [] for name in systems}
    waits: dict[str, list[float]] = {name: [] for name in systems}
    for number in range(rounds):
        for name, (system, rows) in systems.items():
            own = rows[number::rounds][:BASELINE_ROWS] if name == baseline else rows
            rates[name].append(rate(system, own))
            if rows is yelp:
                waits[name] += [1000 / rate(system, [row]) for row in singles[number::rounds]]
    table = []
    for name in systems:
        ratios = [a / b for a, b in zip(rates[name], rates[baseline], strict=True)]
        ratio = f"{statistics.median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})"
        wait = f"{statistics.median(waits[name]):.0f}" if waits[name] else ""
        table.append([name, f"{statistics.median(rates[name]):.1f}", ratio, wait])
    print_table(
        "Speed", ["System", "Sentences/s", "Against flan-t5-base", "One sentence, ms"], table
    )


def time_fresh_processes(model: str, rows: Rows, rounds: int) -> None:
    def run(code: str, given: Rows) -> list[float]:
        command = [sys.executable, "-c", code, model]
        printed = subprocess.check_output(command, input=json.dumps(given), text=True)
        return list(map(float, printed.split()))

    starts = [
        [run(code, rows[:1])[0] for code in (BARE_BACKBONE, FRESH_PROCESS)] for _ in range(rounds)
    ]
    seconds = [f"{statistics.median(own):.1f}" for own in zip(*starts, strict=True)]
    peaks = [f"{kib * 1024 / 1e9:.2f}" for kib in run(FRESH_PROCESS, rows)[1:]]
    header = ["Bare backbone, s", "First result, s", "Peak GB at a tenth of the rows", "At all"]
    print_table(f"A fresh process, on {len(rows):,} rows", header, [seconds + peaks])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yelp", type=Path)
    parser.add_argument("detox", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--model", default="general", help="in place of the bundled general")
    parser.add_argument("--rows", type=int, help="at most this many of each set")
    args = parser.parse_args()
    rows = list({row["text"]: row for row in read_rows(args.yelp, "test")}.values())
    random.Random(0).shuffle(rows)
    has_bf16 = torch.cpu.get_capabilities().get("avx512_bf16")
    print(
        f"{torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}, {has_bf16=}"
    )
    time_systems(args.model, rows[: args.rows], clean_traffic(args.detox)[: args.rows], args.rounds)
    time_fresh_processes(args.model, dev_rows(args.yelp)[: args.rows], args.rounds)


if __name__ == "__main__":
    main()

"""Time both decodings beside flan-t5-base and one bare encoder pass, in turns.

    python benchmarks/speed.py DATA/yelp DATA/detox [--rounds N]

Each round has sentences of its own, and nothing keeps a result from one to the next. Start-up time
and peak memory are those of a fresh process.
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
from saved_outputs import read_rows
from tables import print_table
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import restyle
from restyle.core.batching import map_unpadded
from restyle.text.words import split_words

BASELINE = "google/flan-t5-base"
BASELINE_BATCH, BASELINE_ROWS = 32, 64
DECODINGS = ("search", "fast")
LATENCY_ROWS = 40
CLEAN_SHARE = 0.95
FRESH_PROCESS = """
import time
began = time.perf_counter()
import json, pathlib, re, sys, restyle, transformers
pipe = transformers.pipeline("style-transfer", decoding=sys.argv[1])
rows = json.load(sys.stdin)
pipe(rows[0])
ready = time.perf_counter() - began
pipe(rows)
print(ready, re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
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


def bare_pass(model: restyle.RLMForStyleTransfer) -> System:
    prompts, encode = model.prompt_encoder(), model.for_decoding().encode
    return lambda rows: map_unpadded(
        lambda ids: encode(ids)[:, 0], [prompts(split_words(r["text"])) for r in rows], model.device
    )


def through(pipe: Any, decoding: str) -> System:
    return lambda rows: pipe(rows, decoding=decoding)


def time_sentiment(rows: Rows, rounds: int) -> None:
    pipe = pipeline("style-transfer")
    baseline, baseline_system = fastest_flan(rows[-16:])
    systems = {name: through(pipe, name) for name in DECODINGS}
    systems |= {"one bare encoder pass": bare_pass(pipe.model), baseline: baseline_system}
    for system in systems.values():
        rate(system, rows[-2:])
    rates: dict[str, list[float]] = {name: [] for name in systems}
    for number in range(rounds):
        own = rows[number::rounds]
        for name, system in systems.items():
            rates[name].append(rate(system, own[:BASELINE_ROWS] if name == baseline else own))
    table = []
    for name, system in systems.items():
        ratios = [a / b for a, b in zip(rates[name], rates[baseline], strict=True)]
        singles = rows[: LATENCY_ROWS // 4 if name == baseline else LATENCY_ROWS]
        latency = statistics.median(1000 / rate(system, [row]) for row in singles)
        ratio = f"{statistics.median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})"
        table.append([name, f"{statistics.median(rates[name]):.1f}", ratio, f"{latency:.0f}"])
    print_table(
        "sentiment", ["System", "Sentences/s", "Against flan-t5-base", "One sentence, ms"], table
    )


def time_fresh_processes(rows: Rows) -> None:
    table = []
    for decoding in DECODINGS:
        command = [sys.executable, "-c", FRESH_PROCESS, decoding]
        seconds, kib = subprocess.check_output(command, input=json.dumps(rows), text=True).split()
        table.append([decoding, f"{float(seconds):.1f}", f"{int(kib) * 1024 / 1e9:.2f}"])
    print_table("A fresh process", ["Decoding", "Seconds to the first result", "Peak GB"], table)


def time_clean_traffic(data: Path, rounds: int) -> None:
    """The references of the dev and test sets stand for clean messages. None comes twice."""
    pairs = [
        json.loads(line)
        for n in ("dev", "test")
        for line in (data / f"{n}.jsonl").open(encoding="utf-8")
    ]
    clean = list(dict.fromkeys(text for pair in pairs for text in pair["references"]))
    toxic = [pair["text"] for pair in pairs][: round(len(clean) * (1 - CLEAN_SHARE) / CLEAN_SHARE)]
    rows = [{"text": text, "target_style": "neutral"} for text in clean + toxic]
    random.Random(0).shuffle(rows)
    pipe = pipeline("style-transfer", model=restyle.pretrained_path("detox"))
    pipe(rows[:100])
    rates = [[rate(through(pipe, name), rows) for name in DECODINGS] for _ in range(rounds)]
    medians = zip(DECODINGS, map(statistics.median, zip(*rates, strict=True)), strict=True)
    table = [[name, f"{value:.0f}", f"{1e6 / value / 60:.0f}"] for name, value in medians]
    header = ["Decoding", "Messages/s", "Minutes for a million"]
    print_table(f"detox, on {len(rows):,} messages", header, table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yelp", type=Path)
    parser.add_argument("detox", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    rows = read_rows(args.yelp, "test")
    random.Random(0).shuffle(rows)
    print(f"{torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}")
    time_sentiment(rows, args.rounds)
    time_fresh_processes(rows)
    time_clean_traffic(args.detox, args.rounds)


if __name__ == "__main__":
    main()

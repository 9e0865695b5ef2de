"""Time the rewriters on real messages, in turns with flan-t5-base under CTranslate2.

    pip install ctranslate2
    python benchmarks/speed.py DATA/real [--models M...] [--rounds N] [--rows N]

A round is one call on a whole set. Start-up time and peak memory are a fresh process's.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from saved_outputs import real_messages
from tables import print_table
from transformers import AutoTokenizer

import restyle
from restyle.text.sentences import read_sentences

PEER, PEER_BATCH = "google/flan-t5-base", 32
RUDE_SHARE = 0.05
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


def sentences(rows: Rows) -> list[tuple[str, str]]:
    return [(s.text, row["target_style"]) for row in rows for s in read_sentences(row["text"])]


def peer() -> System:
    """Greedy and in int8, in sorted batches of sentences. It writes as many tokens as each has."""
    tokenizer = AutoTokenizer.from_pretrained(PEER)
    with tempfile.TemporaryDirectory() as folder:
        converter = ctranslate2.converters.TransformersConverter(PEER)
        converter.convert(folder, quantization="int8", force=True)
        model = ctranslate2.Translator(folder, intra_threads=torch.get_num_threads())

    def run(rows: Rows) -> None:
        both = [
            (len(tokenizer.tokenize(text)), tokenizer.tokenize(f"Make this {style}: {text}</s>"))
            for text, style in sentences(rows)
        ]
        both.sort()
        for start in range(0, len(both), PEER_BATCH):
            lengths, prompts = zip(*both[start : start + PEER_BATCH], strict=True)
            length = round(statistics.fmean(lengths)) + 1
            model.translate_batch(
                list(prompts), beam_size=1, min_decoding_length=length, max_decoding_length=length
            )

    return run


def encoder_pass(pipe: Any) -> System:
    return lambda rows: pipe.model.network(0).read([text for text, _ in sentences(rows)])


def rate(system: System, rows: Rows) -> float:
    began = time.perf_counter()
    with torch.inference_mode():
        system(rows)
    return len(rows) / (time.perf_counter() - began)


def time_systems(title: str, systems: dict[str, System], rows: Rows, rounds: int) -> None:
    for system in systems.values():
        rate(system, rows[:2])
    rates = [{name: rate(system, rows) for name, system in systems.items()} for _ in range(rounds)]
    table = []
    for name in systems:
        ratios = [own[name] / own[PEER] for own in rates]
        ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        table.append([name, f"{statistics.median(own[name] for own in rates):.1f}", ratio])
    title = f"{title}: {len(rows)} messages, {len(sentences(rows))} sentences"
    print_table(title, ["System", "Messages/s", "Against the peer"], table)


def fresh_process(model: str, rows: Rows) -> list[str]:
    command = [sys.executable, "-c", FRESH_PROCESS, model]
    printed = subprocess.check_output(command, input=json.dumps(rows), text=True)
    seconds, *peaks = map(float, printed.split())
    return [model, f"{seconds:.1f}", *(f"{kib * 1024 / 1e9:.2f}" for kib in peaks)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", default=["general", "general-large"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=180, help="messages in each set, at most 250")
    args = parser.parse_args()
    print(f"{torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}")
    half, rude = args.rows // 2, round(RUDE_SHARE * args.rows)
    mixed = real_messages(args.data / "formal", half) + real_messages(args.data / "reviews", half)
    clean = real_messages(args.data / "harmless", args.rows - rude) + real_messages(
        args.data / "civil", rude
    )
    random.Random(0).shuffle(mixed)
    pipes = {name: restyle.pipeline(name) for name in args.models}
    limits = {"one bare encoder pass": encoder_pass(pipes[args.models[0]]), PEER: peer()}
    fast = {f"{args.models[0]}, fast": partial(pipes[args.models[0]], decoding="fast")}
    time_systems("Formal and reviews", pipes | fast | limits, mixed, args.rounds)
    time_systems("Towards civil, mostly clean", pipes | limits, clean, args.rounds)
    header = ["Model", "First result, s", "Peak GB at a tenth of the rows", "At all"]
    print_table("A fresh process", header, [fresh_process(name, mixed) for name in args.models])


if __name__ == "__main__":
    main()

"""Count the real messages whose result changes when the CPU's newest instructions are withheld.

    python benchmarks/other_cpu.py DATA/real [--model M] [--rows N]

A CPU with AVX-512 is held to AVX2. One with only AVX2 is held to SSE, and keeps its 8-bit layers.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import torch
from saved_outputs import real_messages

SETS = ("formal", "informal", "civil", "reviews")
VARIABLES = ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS")
HELD_TO = {"AVX512": ("avx2", "AVX2", "AVX2"), "AVX2": ("default", "SSE41", "SSE4_2")}
REWRITE = """
import json, sys, restyle, restyle.core.int8
restyle.core.int8.int8_works = lambda: True
json.dump(restyle.pipeline(sys.argv[1])(json.load(sys.stdin)), sys.stdout)
"""


def applied(results: list[dict[str, Any]]) -> dict[tuple[int, int], list[Any]]:
    """The edits of each edited sentence, by its message and its start."""
    return {
        (row, one["start"]): edits
        for row, result in enumerate(results)
        for one in result["findings"]
        if (edits := [e for e in result["edits"] if one["start"] <= e["start"] <= one["end"]])
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="general")
    parser.add_argument("--rows", type=int, default=75, help="of each set")
    args = parser.parse_args()
    rows = [row for name in SETS for row in real_messages(args.data / name, args.rows)]
    capability = torch.backends.cpu.get_cpu_capability()
    if capability not in HELD_TO:
        raise SystemExit(f"This needs a CPU with AVX2 or AVX-512, and found {capability}.")
    command = [sys.executable, "-c", REWRITE, args.model]
    own, held = (
        json.loads(
            subprocess.check_output(
                command, input=json.dumps(rows), text=True, env=os.environ | env
            )
        )
        for env in ({}, dict(zip(VARIABLES, HELD_TO[capability], strict=True)))
    )
    print(f"{capability} against {HELD_TO[capability][1]}, on {len(rows)} messages")
    for key in ("generated_text", "status"):
        differing = sum(first[key] != second[key] for first, second in zip(own, held, strict=True))
        print(f"Messages with another {key}: {differing}")
    first, second = applied(own), applied(held)
    edited = first.keys() | second.keys()
    differing = sum(first.get(place) != second.get(place) for place in edited)
    print(f"Of {len(edited)} sentences that either run edits, {differing} differ.")


if __name__ == "__main__":
    main()

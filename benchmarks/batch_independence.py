"""How much of the Yelp dev set comes out the same at batch sizes 1 and 32.

python benchmarks/batch_independence.py DATA/yelp [--rows N]
"""

import argparse
import time
from pathlib import Path

import torch
from saved_outputs import dev_rows

from restyle.pipelines.loading import load_pipeline

CHUNK = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="sentiment")
    parser.add_argument("--decoding")
    parser.add_argument("--rows", type=int, help="only the first rows (default: all)")
    args = parser.parse_args()
    pipe, rows = load_pipeline(args.model), dev_rows(args.data)[: args.rows]
    same, seconds = 0, {1: 0.0, 32: 0.0}
    for start in range(0, len(rows), CHUNK):
        chunk, results = rows[start : start + CHUNK], {}
        for size in seconds:
            began = time.perf_counter()
            found = pipe(chunk, batch_size=size, decoding=args.decoding)
            seconds[size] += time.perf_counter() - began
            results[size] = [(result["generated_text"], result["status"]) for result in found]
        same += sum(a == b for a, b in zip(*results.values(), strict=True))
        done = start + len(chunk)
        speeds = ", ".join(f"{done / took:.1f} at batch size {n}" for n, took in seconds.items())
        threads = torch.get_num_threads()
        print(f"{same} of {done} identical. Sentences/s on {threads} threads: {speeds}", flush=True)


if __name__ == "__main__":
    main()

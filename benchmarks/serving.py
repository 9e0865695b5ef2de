"""Measure `restyle serve` beside the pipeline: throughput, one client's extra wait, and memory.

    python benchmarks/serving.py [--model M] [--to STYLE] [--texts FILE]

The timings take turns on the same rude sentences, one to a request. The memory run is of distinct
sentences, one in twenty of them rude, which lets it end within minutes.
"""

import argparse
import http.client
import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psutil

import restyle
from restyle.corpora.text_files import read_lines

PAIRS = Path(__file__).parents[1] / "data/general/civility.txt"
CHOICE = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")
RUDE_EVERY, MEMORY_READINGS = 20, 10


@contextmanager
def started(model: str, style: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "restyle", "serve", "--port=0", "--model", model]
    env = os.environ | {"RESTYLE_API_KEY": ""}
    with subprocess.Popen([*command, "--to", style], stdout=subprocess.PIPE, env=env) as server:
        try:
            address = re.search(rb"http://(\S+)", server.stdout.readline())
            if not address:
                sys.exit("The server didn't start.")
            yield address[1].decode(), psutil.Process(server.pid)
        finally:
            server.terminate()


def post(connection: http.client.HTTPConnection, text: str) -> Any:
    body = json.dumps({"inputs": text}).encode()
    connection.request("POST", "/", body, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    if reply.status != 200:
        raise RuntimeError(f"The server answered {reply.status}: {reply.read().decode()}")
    return json.load(reply)


def post_all(address: str, texts: Sequence[str], clients: int) -> list[Any]:
    """Each client sends its next text as soon as it has a reply."""

    def client(own: Sequence[str]) -> list[Any]:
        with closing(http.client.HTTPConnection(address)) as connection:
            return [post(connection, text) for text in own]

    with ThreadPoolExecutor(clients) as pool:
        replies = list(pool.map(client, [texts[start::clients] for start in range(clients)]))
    return [replies[index % clients][index // clients] for index in range(len(texts))]


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


def throughput(pipe: Any, address: str, texts: list[str], clients: int, rounds: int) -> None:
    # This also warms both up.
    same = sum(a == b for a, b in zip(pipe(texts), post_all(address, texts, clients), strict=True))

    def in_small_calls() -> None:
        for start in range(0, len(texts), clients):
            pipe(texts[start : start + clients])

    systems = (lambda: post_all(address, texts, clients), lambda: pipe(texts), in_small_calls)
    rates = [[len(texts) / seconds(system) for system in systems] for _ in range(rounds)]
    served = statistics.median(rate[0] for rate in rates)
    print(f"Throughput of {clients} clients: {served:.1f} sentences/s")
    for column, name in [(1, f"one call of {len(texts)}"), (2, f"calls of {clients}")]:
        own = statistics.median(rate[column] for rate in rates)
        shares = [rate[0] / rate[column] for rate in rates]
        print(
            f"  {statistics.median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%}) of the "
            f"pipeline's {own:.1f} in {name}"
        )
    print(f"  {same} of {len(texts)} replies equal the pipeline's results", flush=True)


def extra_wait(pipe: Any, address: str, texts: list[str]) -> None:
    with closing(http.client.HTTPConnection(address)) as connection:
        post(connection, texts[0])
        times = [(seconds(pipe, text), seconds(post, connection, text)) for text in texts]
    low, middle, high = statistics.quantiles(1000 * (served - own) for own, served in times)
    direct = 1000 * statistics.median(own for own, _ in times)
    print(
        f"One client's extra wait: {middle:.1f} ms (quartiles {low:.1f} and {high:.1f}), where a "
        f"direct call takes {direct:.1f} ms",
        flush=True,
    )


def memory(server: psutil.Process, address: str, texts: list[str], clients: int) -> None:
    step, sizes = max(1, len(texts) // MEMORY_READINGS), [server.memory_info().rss]
    for start in range(0, len(texts), step):
        post_all(address, texts[start : start + step], clients)
        sizes.append(server.memory_info().rss)
    print(
        f"Memory over {len(texts):,} requests: {(sizes[-1] - sizes[0]) / 1e6:+.0f} MB\n"
        f"  Resident MB, every {step:,}: {' '.join(f'{size / 1e6:.0f}' for size in sizes)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", default="general")
    add("--to", default="civil", metavar="STYLE")
    add("--texts", type=Path, metavar="FILE", help="sentences to time instead, one on each line")
    add("--clients", type=int, default=16)
    add("--sentences", type=int, default=128, help="in a round of the throughput run")
    add("--rounds", type=int, default=3)
    add("--singles", type=int, default=60, help="requests of the lone client")
    add("--requests", type=int, default=10_000, help="of the memory run")
    args = parser.parse_args()

    pairs = [line for line in read_lines(PAIRS) if CHOICE.search(line)]
    rude, clean = ([CHOICE.sub(side, line) for line in pairs] for side in (r"\1", r"\2"))
    timed = list(dict.fromkeys(read_lines(args.texts) if args.texts else rude))
    random.Random(0).shuffle(timed)
    clean = sorted(clean, key=len)[: len(clean) // 2]
    traffic = [
        f"{(clean if n % RUDE_EVERY else rude)[n % len(clean)].rstrip('.?!')} #{n}"
        for n in range(args.requests)
    ]
    pipe = restyle.pipeline(args.model, target_style=args.to)
    with started(args.model, args.to) as (address, server):
        throughput(pipe, address, timed[: args.sentences], args.clients, args.rounds)
        extra_wait(pipe, address, timed[-args.singles :])
        memory(server, address, traffic, args.clients)


if __name__ == "__main__":
    main()

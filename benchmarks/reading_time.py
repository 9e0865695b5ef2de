"""Whether reading takes time in proportion to a text's length, on texts that repeat one unit.

python benchmarks/reading_time.py
"""

import time

from restyle.text.sentences import read_sentences

SHORT, LONG = 5_000, 40_000
UNITS = [*"a.\"'“({<`*- \n1A", "a-", "a1", "a:", "a=", "1 ", "{a,date", "<% ", "<a ", "Tom\n"]
UNITS += ["> # a\nb\n"]


def seconds(unit: str, size: int) -> float:
    start = time.process_time()
    list(read_sentences(f"it is {unit * (size // len(unit))}"))
    return time.process_time() - start


if __name__ == "__main__":
    print(f"Linear time gives a ratio near {LONG // SHORT}.")
    for unit in UNITS:
        short, long = seconds(unit, SHORT), seconds(unit, LONG)
        print(f"{unit!r:14} {long:6.2f} s, ratio {long / short:5.1f}")

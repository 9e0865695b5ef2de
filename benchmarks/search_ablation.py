"""Set each weight of the RLM's `search` to 0 in turn, and count the dev rewrites that change.

python benchmarks/search_ablation.py DATA/yelp [--rows N]
"""

import argparse
import dataclasses
from pathlib import Path

from saved_outputs import dev_rows
from shared_passes import remember_encodings
from tables import print_table

import restyle
from restyle.modeling_rlm.search_settings_rlm import SearchSettings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=200)
    args = parser.parse_args()
    pipe, rows = restyle.pipeline("sentiment", min_confidence=0), dev_rows(args.data)[: args.rows]
    remember_encodings(pipe.model.for_decoding())
    config = pipe.model.config
    tuned, before = dict(config.search), [result["edits"] for result in pipe(rows)]
    changed = {}
    for name, value in dataclasses.asdict(SearchSettings.of(tuned)).items():
        if value and isinstance(value, float):
            config.search = tuned | {name: 0.0}
            after = (result["edits"] for result in pipe(rows))
            changed[name] = sum(old != new for old, new in zip(before, after, strict=True))
    ranked = sorted(changed.items(), key=lambda item: -item[1])
    print_table(f"Of {len(rows)} rewrites", ["Set to 0", "Changed"], ranked)


if __name__ == "__main__":
    main()

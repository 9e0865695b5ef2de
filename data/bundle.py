"""Put a compact rewriter in pretrained/, without the copy of the code that a saved folder has.

python data/bundle.py MODEL RUN... --name NAME

Each RUN is the output folder of one of the training runs that led to MODEL.
"""

import argparse
import json
import shutil
from pathlib import Path

from rows import rows

PRETRAINED = Path(__file__).parents[1] / "pretrained"
COPIED = ("compact.safetensors", "tokenizer.json", "tokenizer_config.json")
LICENCE = {
    "license": "other",
    "license_name": "restyle-general-terms",
    "terms": [
        "Some training sentences are from the Yelp Open Dataset, whose terms apply. Check them "
        "before any commercial use.",
        "Some are from Sentiment Labelled Sentences (Kotzias et al., 2015), CEBaB (Abraham et al., "
        "2022), TyDiP (Srinivasan and Choi, 2022) and the Ubuntu IRC corpus of Kummerfeld et al. "
        "(2019), under CC BY 4.0.",
        "Some are from Wikipedia's talk pages, under CC BY-SA, and some from the SMS Spam "
        "Collection (Almeida and Hidalgo), whose copy states no terms.",
    ],
}
# The commit of BART-base that release 2's weights started from, which they didn't record.
BASE_REVISION = "aadd2ab0ae0c8268c7c9693540e9904811f36177"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--name", required=True)
    args = parser.parse_args()
    folder = PRETRAINED / args.name
    folder.mkdir(exist_ok=True)
    for name in COPIED:
        shutil.copyfile(args.model / name, folder / name)
    config = json.loads((args.model / "config.json").read_text()) | LICENCE
    del config["auto_map"], config["custom_pipelines"]
    config["backbone_revision"] = config.get("backbone_revision") or BASE_REVISION
    config["target_styles"].sort()
    config["foreign_styles"] = []
    (folder / "config.json").write_text(json.dumps(config, indent=2, sort_keys=True) + "\n")
    log = [{"run": run.name} | row for run in args.runs for row in rows(run / "training_log.jsonl")]
    (folder / "training_log.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in log))


if __name__ == "__main__":
    main()

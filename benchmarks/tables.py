"""Print the tables of docs/papers.md from the saved outputs.

    python benchmarks/tables.py DATA/yelp
    python benchmarks/tables.py DATA/detox --only detox

It reads what the other scripts left in benchmarks/results, and runs none of our models.
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from backinfer_tables import BackInferTables
from saved_outputs import RESULTS, load_outputs, read_rows

from restyle.metrics.examples import Example
from restyle.metrics.scorer import Scorer

MAIN = ["ACC", "ACC-CNN", "ACC-SST2", "S-BLEU", "R-BLEU", "GM", "R-BLEU2", "PPL", "JOINT"]
SHORT = ["ACC", "S-BLEU", "R-BLEU", "GM", "PPL", "JOINT"]
Record = dict[str, Any]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def cells(record: Record, columns: Sequence[str]) -> list[str]:
    """A star marks a difference from the baseline at p < 0.05."""
    p_values = record.get("p_values", {})
    return [
        f"{record[name]:.{0 if name == 'PPL' else 1}f}" + "\\*" * (p_values.get(name, 1) < 0.05)
        for name in columns
    ]


def unstarred(record: Record, columns: Sequence[str]) -> list[str]:
    return [record["name"], *cells(record | {"p_values": {}}, columns)]


class Tables:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.scorer = Scorer(data, extras=["cnn"])

    def examples(self, name: str) -> Sequence[Example]:
        return [Example(**row) for row in read_rows(self.data, name)]

    def score(self, *names: str) -> list[Record]:
        """The first is the baseline of the others."""
        outputs = {name: load_outputs(self.data, name)[0] for name in names}
        return self.scorer.score(self.examples(names[0]), outputs).records[:-1]

    def comparison(self) -> None:
        ours = self.score("search", "fast", "paper-k5", "paper-every-word")
        published = map(json.loads, (RESULTS / "published.jsonl").read_text().splitlines())
        records = [*ours, *sorted(published, key=lambda record: -record["JOINT"])]
        print_table("Systems", ["System", *MAIN], (unstarred(r, MAIN) for r in records))
        rows = [
            [r["name"], *("{:.1f} to {:.1f}".format(*r["intervals"][c]) for c in SHORT)]
            for r in ours
        ]
        print_table("95% intervals", ["Decoder", *SHORT], rows)
        rows = [unstarred(r | {"name": d}, SHORT) for d, r in ours[0]["directions"].items()]
        rows.append(unstarred(self.score("search-cased")[0], SHORT))
        print_table("search, by direction and as typed", ["Input", *SHORT], rows)
        print("\nSignature of GM:", ours[0]["signatures"]["GM"])

    def top_k(self) -> None:
        records = self.score(*(f"paper-k{k}" for k in (1, 3, 5, 10)))
        top_1 = load_outputs(self.data, "paper-k1")[0]
        rows = []
        for record in records:
            texts = load_outputs(self.data, record["name"])[0]
            differing = sum(a != b for a, b in zip(texts, top_1, strict=True))
            rows.append([record["name"], *cells(record, SHORT), differing])
        print_table("Top K", ["K", *SHORT, "Outputs unlike K = 1"], rows)

    def parts(self) -> None:
        parts = ("reconstruction", "prior", "goal", "prior-no-goal", "insertion", "deletion")
        paper = [f"paper-no-{part}" for part in parts]
        records = self.score("paper-k5", *paper)
        records += self.score("search", "search-no-insertion", "search-no-deletion")
        print_table("Parts", ["Decoder", *SHORT], ([r["name"], *cells(r, SHORT)] for r in records))

    def information_terms(self) -> None:
        arms = ["both-terms", "no-style-term", "no-content-term"]
        rows = []
        for record in self.score(*(f"ablation-{arm}" for arm in arms)):
            facts = json.loads((RESULTS / f"{record['name']}.json").read_text())
            terms = ("prediction", "style_information", "content_information")
            probe = "{:.1f} ({:.1f} to {:.1f})".format(facts["PROBE"], *facts["intervals"]["PROBE"])
            dev = [f"{facts['dev'][term]:.2f}" for term in terms]
            run = [facts["step"], f"{facts['minutes']:.0f}"]
            rows.append([record["name"], *run, *dev, probe, *cells(record, SHORT)])
        header = ["Arm", "Steps", "Minutes", "Dev loss", "I(s; c)", "I(x; c')", "Post-fit", *SHORT]
        print_table("Mutual-information terms", header, rows)

    def strength(self) -> None:
        names = ["strength-0.1", "strength-0.25", "search", "strength-0.75", "strength-1"]
        columns = ["ACC", "ACC-SST2", "S-BLEU", "PPL", "JOINT"]
        rows = (unstarred(record, columns) for record in self.score(*names))
        print_table("Strength", ["Strength", *columns], rows)

    def statuses(self) -> None:
        texts, statuses = load_outputs(self.data, "search")
        examples, columns, rows = self.examples("search"), ["ACC", "ACC-CNN", "ACC-SST2"], []
        for status in sorted(set(statuses), reverse=True):
            chosen = [row for row, found in enumerate(statuses) if found == status]
            outputs = {status: [texts[row] for row in chosen]}
            record = self.scorer.score([examples[row] for row in chosen], outputs).records[0]
            rows.append([status, len(chosen), *unstarred(record, columns)[1:]])
        print_table("Status", ["Status", "Sentences", *columns], rows)

    def back_inference(self) -> None:
        for table in BackInferTables(self.data):
            print_table(*table)

    def auto_encoder(self) -> None:
        records = self.score("sentiment-backinfer-paper", "sentiment-backinfer-search")
        print_table(
            "sentiment-backinfer", ["Decoding", *MAIN], (unstarred(r, MAIN) for r in records)
        )

    def detox(self) -> None:
        records = self.score("detox-search", "detox-fast")
        print_table("detox", ["Decoding", *SHORT], (unstarred(r, SHORT) for r in records))


def main() -> None:
    parts = [
        "comparison",
        "top_k",
        "parts",
        "information_terms",
        "strength",
        "statuses",
        "back_inference",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--only", nargs="+", choices=[*parts, "auto_encoder", "detox"], default=parts
    )
    args = parser.parse_args()
    tables = Tables(args.data)
    for part in args.only:
        getattr(tables, part)()


if __name__ == "__main__":
    main()

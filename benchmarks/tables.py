"""Print the tables of docs/papers.md from the saved outputs.

    python benchmarks/tables.py DATA/yelp
    python benchmarks/tables.py DATA/detox --only detox

It reads what the other scripts left in benchmarks/results, and runs none of our models.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from backinfer_tables import BackInferTables
from saved_outputs import RESULTS, load_outputs, read_rows
from strength_plot import STRENGTHS

from restyle.metrics.examples import Example
from restyle.metrics.scorer import Scorer

MAIN = ["ACC", "ACC-CNN", "ACC-SST2", "S-BLEU", "R-BLEU", "GM", "R-BLEU2", "PPL", "JOINT"]
SHORT = ["ACC", "S-BLEU", "R-BLEU", "GM", "PPL", "JOINT"]
Record = dict[str, Any]
# Each of these maps the names of saved outputs to what their rows say.
DECODERS = {
    "search": "`search`",
    "fast": "`fast`",
    "paper-k5": "`paper`",
    "paper-every-word": "`paper-every-word`",
}
PRINTED_TOP_K = {
    "paper-k1": "89.7, 53.5, 30.0, 52.4",
    "paper-k3": "90.7, 51.8, 29.5, 51.8",
    "paper-k5": "91.0, 51.7, 30.6, 52.4",
    "paper-k10": "91.0, 51.5, 29.5, 51.7",
}
PAPER_PARTS = {
    "paper-k5": "`paper`",
    "paper-no-reconstruction": "no reconstruction term",
    "paper-no-prior": "no style prior",
    "paper-no-goal": "no `visit_goal`, so every word marked by 0.8 is visited",
    "paper-no-prior-no-goal": "neither of those two",
    "paper-no-insertion": "no insertion",
    "paper-no-deletion": "no deletion",
}
SEARCH_PARTS = {
    "search": "`search`",
    "search-no-insertion": "no insertion",
    "search-no-deletion": "no deletion, so one word a slot",
}
OBJECTIVES = {
    "ablation-both-terms": "Both terms",
    "ablation-no-style-term": "No I(s; c)",
    "ablation-no-content-term": "No I(x; c')",
}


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


def unstarred(label: str, record: Record, columns: Sequence[str]) -> list[str]:
    return [label, *cells(record | {"p_values": {}}, columns)]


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
        ours = dict(zip(DECODERS.values(), self.score(*DECODERS), strict=True))
        published = map(json.loads, (RESULTS / "published.jsonl").read_text().splitlines())
        rows = [unstarred(f"**{label}**", record, MAIN) for label, record in ours.items()]
        rows += [
            unstarred(r["name"], r, MAIN) for r in sorted(published, key=lambda r: -r["JOINT"])
        ]
        print_table("Systems", ["System", *MAIN], rows)
        rows = [
            [label, *("{:.1f} to {:.1f}".format(*record["intervals"][c]) for c in SHORT)]
            for label, record in ours.items()
        ]
        print_table("95% intervals", ["Decoder", *SHORT], rows)
        search = ours["`search`"]
        print("\nSignature of GM:", search["signatures"]["GM"])
        inputs = search["directions"] | {"as typed": self.score("search-cased")[0]}
        rows = [unstarred(name.replace("->", "to"), r, SHORT) for name, r in inputs.items()]
        print_table("search, by direction and as typed", ["Input", *SHORT], rows)

    def top_k(self) -> None:
        top_1, rows = load_outputs(self.data, "paper-k1")[0], []
        for record in self.score(*PRINTED_TOP_K):
            name = record["name"]
            texts = load_outputs(self.data, name)[0]
            differing = sum(a != b for a, b in zip(texts, top_1, strict=True))
            k = name.removeprefix("paper-k")
            rows.append([k, *cells(record, SHORT), differing, PRINTED_TOP_K[name]])
        header = ["K", *SHORT, "Outputs unlike K = 1", "Printed ACC, S-BLEU, R-BLEU, GM"]
        print_table("Top K", header, rows)

    def parts(self) -> None:
        rows = [
            [labels[record["name"]], *cells(record, SHORT)]
            for labels in (PAPER_PARTS, SEARCH_PARTS)
            for record in self.score(*labels)
        ]
        print_table("Parts", ["Decoder", *SHORT], rows)

    def information_terms(self) -> None:
        rows = []
        for record in self.score(*OBJECTIVES):
            facts = json.loads((RESULTS / f"{record['name']}.json").read_text())
            terms = ("prediction", "style_information", "content_information")
            probe = "{:.1f} ({:.1f} to {:.1f})".format(facts["PROBE"], *facts["intervals"]["PROBE"])
            dev = [f"{facts['dev'][term]:.2f}" for term in terms]
            rows.append([OBJECTIVES[record["name"]], *dev, probe, *cells(record, SHORT)])
        header = ["Objective", "Prediction loss", "I(s; c)", "I(x; c')", "Post-fit", *SHORT]
        print_table("Mutual-information terms", header, rows)

    def strength(self) -> None:
        columns = ["ACC", "ACC-SST2", "S-BLEU", "PPL", "JOINT"]
        records = zip(STRENGTHS, self.score(*STRENGTHS.values()), strict=True)
        rows = (unstarred(str(strength), record, columns) for strength, record in records)
        print_table("Strength", ["`strength`", *columns], rows)

    def statuses(self) -> None:
        texts, statuses = load_outputs(self.data, "search")
        examples, columns, rows = self.examples("search"), ["ACC", "ACC-CNN", "ACC-SST2"], []
        for status, count in Counter(statuses).most_common():
            chosen = [row for row, found in enumerate(statuses) if found == status]
            outputs = {status: [texts[row] for row in chosen]}
            record = self.scorer.score([examples[row] for row in chosen], outputs).records[0]
            rows.append([f"`{status}`", count, *cells(record, columns)])
        print_table("Status", ["Status", "Sentences", *columns], rows)

    def back_inference(self) -> None:
        for table in BackInferTables(self.data):
            print_table(*table)

    def auto_encoder(self) -> None:
        self.decodings("sentiment-backinfer", ("paper", "search"), MAIN)

    def detox(self) -> None:
        self.decodings("detox", ("search", "fast"), SHORT)

    def decodings(self, model: str, names: Sequence[str], columns: Sequence[str]) -> None:
        records = zip(names, self.score(*(f"{model}-{name}" for name in names)), strict=True)
        rows = (unstarred(f"`{name}`", record, columns) for name, record in records)
        print_table(model, ["Decoding", *columns], rows)


def main() -> None:
    parts = [
        "comparison",
        "top_k",
        "parts",
        "information_terms",
        "strength",
        "statuses",
        "back_inference",
        "auto_encoder",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*parts, "detox"], default=parts)
    args = parser.parse_args()
    tables = Tables(args.data)
    for part in args.only:
        getattr(tables, part)()


if __name__ == "__main__":
    main()

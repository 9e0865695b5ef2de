"""An evaluation as tables of text, which the terminal and the HTML report both show."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .scorer import Evaluation

_DIGITS = {"PPL": 0}


@dataclass(frozen=True)
class ScoreTable:
    """`rows` hold a system's name, then a cell for each of `columns`."""

    title: str
    columns: list[str]
    rows: list[list[str]]


def build_tables(evaluation: Evaluation) -> Iterator[ScoreTable]:
    """The overall scores, each direction's if there are several, the intervals and the tests."""
    records = {record["name"]: record for record in evaluation.records}
    first = evaluation.records[0]

    def table(title: str, cells: dict[str, Any], show: Callable[[str, Any], str]) -> ScoreTable:
        columns = [c for c in evaluation.columns if any(c in row for row in cells.values())]
        rows = [
            [name, *(show(column, row[column]) if column in row else "-" for column in columns)]
            for name, row in cells.items()
        ]
        return ScoreTable(title, columns, rows)

    single = len(first["directions"]) == 1
    overall = next(iter(first["directions"])) if single else "All directions"
    yield table(_count(overall, first), records, _score)
    for direction, summary in ({} if single else first["directions"]).items():
        cells = {name: record["directions"][direction] for name, record in records.items()}
        yield table(_count(direction, summary), cells, _score)
    yield table(
        "95% intervals",
        {name: record["intervals"] for name, record in records.items()},
        lambda column, ends: "-".join(_score(column, end) for end in ends),
    )
    if tests := {name: r["p_values"] for name, r in records.items() if r["p_values"]}:
        yield table(f"Paired p-values against {first['baseline']}", tests, _p_value)


def list_notes(evaluation: Evaluation) -> list[str]:
    """What was left out, and how far each fitted judge can be trusted."""
    first = evaluation.records[0]
    return first["notes"] + [
        f"The judge of {column} is right on {judge['dev_accuracy']:.1f}% of "
        f"{judge['dev_texts']:,} {judge['dev_split']} texts."
        for column, judge in first["judges"].items()
        if "dev_accuracy" in judge
    ]


def list_signatures(evaluation: Evaluation) -> dict[str, str]:
    return {c: s for record in evaluation.records for c, s in record["signatures"].items()}


def format_tables(evaluation: Evaluation) -> str:
    """Everything, aligned for a terminal."""
    blocks = [[f"Warning: {warning}" for warning in evaluation.records[0]["warnings"]]]
    for table in build_tables(evaluation):
        grid = [["", *table.columns], *table.rows]
        widths = [max(map(len, cells)) for cells in zip(*grid, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for name, *cells in grid
        ]
        blocks.append([table.title, *lines])
    width = max(map(len, evaluation.columns))
    signatures = [f"{c:{width}}  {s}" for c, s in list_signatures(evaluation).items()]
    blocks += [["Signatures", *signatures], list_notes(evaluation)]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _count(title: str, summary: dict[str, Any]) -> str:
    return f"{title} ({summary['rows']:,} row{'s' * (summary['rows'] != 1)})"


def _score(column: str, value: float) -> str:
    return f"{value:.{_DIGITS.get(column, 1)}f}"


def _p_value(column: str, value: float) -> str:
    return f"{value:.3f}" if value >= 0.0005 else f"{value:.0e}"

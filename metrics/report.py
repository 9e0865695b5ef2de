"""One self-contained HTML page: the tables, a plot, and every rewrite with its edits."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from ..text.alignment import differences
from ..text.words import CLITIC
from .normalising import normalise
from .scorer import Evaluation
from .tables import build_tables, list_notes, list_signatures

_FAILURES = {
    "style": "Not in the target style",
    "clause": "A clause in another style",
    "words": "Under half the words kept",
    "added": "A clause added",
    "fluency": "Perplexity doubled",
}
# A word, a clitic or a symbol, with the space before it. Some corpora write "it ' s".
_PIECE = re.compile(rf"\s*(?:(?:{CLITIC}|' [smd]|' [rv]e|' ll)\b|\w+?(?={CLITIC}\b)|\w+|\S)")


def render_report(evaluation: Evaluation) -> str:
    def read(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        read("report.jinja")
    )
    examples = evaluation.examples
    systems = [
        {
            "name": record["name"],
            "point": {
                column: [record[column], *record["intervals"][column]]
                for column in ("ACC", "S-BLEU")
                if column in record
            },
            "rewrites": [
                list(_segments(example.text, output, evaluation.cased))
                for example, output in zip(
                    examples, evaluation.outputs[record["name"]], strict=True
                )
            ],
            "failures": evaluation.failures[record["name"]],
        }
        for record in evaluation.records
    ]
    data: dict[str, Any] = {
        "systems": systems,
        "rows": [[row.text, row.direction, list(row.references)] for row in examples],
        "checks": [[check, _FAILURES[check]] for check in evaluation.checks],
    }
    return template.render(
        tables=list(build_tables(evaluation)),
        warnings=evaluation.records[0]["warnings"],
        has_plot="ACC" in evaluation.columns,
        notes=list_notes(evaluation),
        signatures=list_signatures(evaluation),
        data=data,
        style=read("report.css"),
        script=read("report.js"),
    )


def _segments(source: str, output: str, cased: bool) -> Iterator[tuple[str, str]]:
    """The output as (tag, text): "ins" for new text, "del" for the source's that is gone, or "".

    What the scores ignore, such as the spacing of punctuation, is not shown as an edit.
    """
    before, after = _PIECE.findall(source.rstrip()), _PIECE.findall(output.rstrip())
    old, new = ([normalise(piece, cased) for piece in pieces] for pieces in (before, after))
    done = 0
    for start, end, first, last in [*differences(old, new), (0, 0, len(new), len(new))]:
        parts = [("", after[done:first]), ("del", before[start:end]), ("ins", after[first:last])]
        yield from ((tag, "".join(pieces)) for tag, pieces in parts if pieces)
        done = last

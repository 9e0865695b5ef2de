"""One self-contained HTML page: the tables, a plot, and every rewrite with its edits."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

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
# A word, a clitic or a symbol, with the space before it.
_CLITIC = r"(?:n ?['’] ?t|['’] ?(?:[smd]|re|ve|ll))\b"
_PIECE = re.compile(rf"\s*(?:{_CLITIC}|\w+?(?={_CLITIC})|\w+|\S)", re.IGNORECASE)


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
    for operation, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        if operation != "equal" and i < j:
            yield "del", "".join(before[i:j])
        if k < m:
            yield "" if operation == "equal" else "ins", "".join(after[k:m])

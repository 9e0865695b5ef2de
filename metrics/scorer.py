"""Scoring several systems on one test set."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..text.errors import InputError
from .columns import Columns, is_sentiment, sign
from .examples import Example, check_styles
from .letter_case import only_case_changes
from .panel import Panel, judge_warning
from .probe import ContentEncoder, probe_accuracy
from .resampling import Statistic
from .settings import EXTRAS, FITTED_JUDGES, Settings
from .style_corpus import CorpusSource

logger = logging.getLogger(__name__)

COPY = "copy the input"
# The scores that rest on `--judge`.
_JUDGED = ("ACC", "GM", "JOINT")


@dataclass(frozen=True)
class Evaluation:
    """`records` has a JSON-ready dict for each system, and ends with the copy row.

    `failures[name][row]` lists the rules of JOINT that an output broke, out of `checks`.
    """

    records: list[dict[str, Any]]
    columns: list[str]
    examples: Sequence[Example]
    outputs: dict[str, Sequence[str]]
    checks: list[str]
    failures: dict[str, list[list[str]]]
    cased: bool


class Scorer:
    """Holds its judges, and what they said of each text, from one call of `score` to the next.

    `data` is a corpus folder or a `DatasetDict`; the other arguments are the fields of `Settings`.
    """

    def __init__(self, data: CorpusSource | None = None, **settings: Any) -> None:
        self._panel = Panel(data, Settings(**settings))

    @property
    def _settings(self) -> Settings:
        return self._panel.settings

    def check(self, examples: Sequence[Example], origin: object = "the test set") -> None:
        """Raise if these examples can't be scored. It loads the judge, and scores nothing."""
        if not examples:
            raise InputError(f"{origin} has 0 rows; it needs at least one")
        targets = [row.target_style for row in examples]
        fits_judge = self._panel.has_judge and self._settings.judge in FITTED_JUDGES
        if fits_judge or set(self._settings.extras) - {"meaning"}:
            for used in (targets, [row.style for row in examples]):
                check_styles(used, self._panel.corpus.styles, origin, "the corpus")
        lacking = [number for number, row in enumerate(examples, 1) if not row.references]
        if 0 < len(lacking) < len(examples):
            raise InputError(
                f"{origin}: {len(lacking)} of {len(examples)} rows have no reference, first row "
                f"{lacking[0]}; give references for every row or for none"
            )
        if self._panel.has_judge:
            self._panel.judge(self._settings.judge, targets)

    def score(
        self,
        examples: Sequence[Example],
        outputs: Mapping[str, Sequence[str]],
        *,
        baseline: str | None = None,
        models: Mapping[str, ContentEncoder] | None = None,
    ) -> Evaluation:
        """Score each named list of outputs, and test it against `baseline`, by default the first.

        With the extra "probe", the systems named in `models` also get PROBE.
        """
        systems = {**outputs, COPY: [example.text for example in examples]}
        baseline = check_names(list(outputs), baseline)
        for name, texts in outputs.items():
            if len(texts) != len(examples):
                raise InputError(f"{name} has {len(texts)} outputs for {len(examples)} test rows")
        if ("probe" in self._settings.extras) != bool(models):
            raise InputError("the extra 'probe' and models= go together; give both or neither")
        if strays := sorted(set(models or ()) - set(outputs)):
            raise InputError(f"the model {strays[0]!r} has no outputs under the same name")
        self.check(examples)
        self._panel.settle_case(examples)

        names = self._column_names(examples)
        tables = {name: Columns(self._panel, examples, texts) for name, texts in systems.items()}
        if "PPL" in names:
            # In one call, the systems share the work on the words that they begin with.
            self._panel.causal_lm.losses([text for t in tables.values() for text in t.outputs])
        statistics, failures = {}, {}
        for name, table in tables.items():
            logger.info("Scoring %s", name)
            statistics[name] = {column: table[column] for column in names if column != "PROBE"}
            if models and name in models:
                statistics[name]["PROBE"] = self._probe(models[name])
            checks = table.checks(fluency="JOINT" in names, style="ACC" in names)
            failures[name] = [
                [check for check, passed in checks.items() if not passed[row]]
                for row in range(len(examples))
            ]
        judges = self._describe_judges(examples, names)
        warnings = [*_judge_warnings(judges, names), *self._case_warnings(examples, outputs)]
        shared = {"judges": judges, "notes": self._notes(examples), "warnings": warnings}
        records = [self._record(name, statistics, baseline, examples) | shared for name in systems]
        return Evaluation(
            records, names, examples, systems, list(checks), failures, bool(self._settings.cased)
        )

    def probe(self, model: ContentEncoder) -> dict[str, Any]:
        """The post-fit probe alone, with the keys of a record that apply to it."""
        statistic = self._probe(model)
        return self._summary({"PROBE": statistic}) | {"signatures": {"PROBE": statistic.signature}}

    def _probe(self, model: ContentEncoder) -> Statistic:
        statistic = probe_accuracy(model, self._panel.corpus, self._settings.seed)
        return sign(statistic, self._settings, text=False)

    def _column_names(self, examples: Sequence[Example]) -> list[str]:
        names = ["ACC", "ACC-SST2", "S-BLEU", "R-BLEU", "GM", "PPL", "JOINT", "R-BLEU2"]
        left_out = set()
        if not examples[0].references:
            left_out |= {"R-BLEU", "GM", "R-BLEU2"}
        if not is_sentiment([example.target_style for example in examples]):
            left_out |= {"ACC-SST2"}
        if not self._panel.has_judge:
            left_out |= set(_JUDGED)
        if self._settings.fast:
            left_out |= {"ACC-SST2", "PPL", "JOINT"}
        extras = [column for extra, column in EXTRAS.items() if extra in self._settings.extras]
        return [name for name in names if name not in left_out] + extras

    def _describe_judges(self, examples: Sequence[Example], names: list[str]) -> dict[str, Any]:
        settings, targets = self._settings, [example.target_style for example in examples]
        judges = {"ACC": settings.judge, "ACC-SST2": settings.sentiment_judge, "ACC-CNN": "cnn"}
        return {key: self._panel.describe(judges[key], targets) for key in judges if key in names}

    def _notes(self, examples: Sequence[Example]) -> list[str]:
        notes = []
        if not examples[0].references:
            notes.append("The test set has no references, so R-BLEU, R-BLEU2 and GM are left out.")
        if self._settings.fast:
            notes.append("A fast run leaves out ACC-SST2, PPL and JOINT.")
        if not self._panel.has_judge:
            notes.append(
                "ACC, GM and JOINT are left out: they need --data or a pretrained --judge."
            )
        if self._settings.cased and not self._panel.case_is_stated:
            notes.append("Letter case is kept, as it is what tells these styles apart.")
        return notes

    def _case_warnings(
        self, examples: Sequence[Example], outputs: Mapping[str, Sequence[str]]
    ) -> list[str]:
        if self._settings.cased or self._panel.case_is_stated:
            return []
        sources = [example.text for example in examples]
        return [
            f"{name} mostly changes only letter case, which these scores ignore. Add --cased."
            for name, texts in outputs.items()
            if only_case_changes(sources, texts)
        ]

    def _summary(self, statistics: Mapping[str, Statistic]) -> dict[str, Any]:
        resampling = self._settings.resamples, self._settings.seed
        return {
            **{column: each.value for column, each in statistics.items()},
            "rows": len(next(iter(statistics.values())).rows),
            "intervals": {
                column: each.interval(*resampling) for column, each in statistics.items()
            },
        }

    def _record(
        self,
        name: str,
        statistics: Mapping[str, Mapping[str, Statistic]],
        baseline: str,
        examples: Sequence[Example],
    ) -> dict[str, Any]:
        ours, theirs = statistics[name], {} if name == baseline else statistics[baseline]
        directions = defaultdict(list)
        for row, example in enumerate(examples):
            directions[example.direction].append(row)
        return {
            "name": name,
            **self._summary(ours),
            "signatures": {column: each.signature for column, each in ours.items()},
            "baseline": baseline,
            "p_values": {
                column: each.p_value(theirs[column], self._settings.resamples, self._settings.seed)
                for column, each in ours.items()
                if column in theirs
            },
            "directions": {
                # The probe's rows come from the corpus, not from the test set.
                direction: self._summary(
                    {c: s.select(rows) for c, s in ours.items() if c != "PROBE"}
                )
                for direction, rows in sorted(directions.items())
            },
        }


def _judge_warnings(judges: Mapping[str, Any], names: Sequence[str]) -> Iterator[str]:
    for column, judge in judges.items():
        scores = [name for name in names if name in _JUDGED] if column == "ACC" else [column]
        if warning := judge_warning(judge, column, scores):
            yield warning


def check_names(names: list[str], baseline: str | None) -> str:
    """The name of the system that the others are tested against."""
    if COPY in names:
        raise InputError(f"{COPY!r} names a row that is always added; rename that system")
    names = [*names, COPY]
    if baseline is not None and baseline not in names:
        raise InputError(f"the baseline {baseline!r} is not among the systems: {', '.join(names)}")
    return baseline or names[0]

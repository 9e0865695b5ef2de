"""Fit a bundled rewriter's gates, its judge and its thresholds.

python data/general_judge.py DATA MODEL OUTPUT [--prior]

The labels are those of judged.jsonl. Every threshold, and every figure that is printed, comes from
judges that were fitted without the sentence in question.
"""

import argparse
import itertools
import json
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from by_hash import digest
from general_labels import Judged, judged, readable
from rows import Row
from sklearn.metrics import roc_auc_score
from unseen import real_messages, tidy_messages, to_leave_alone

from restyle.core.rewrites import Assessment, Candidate, Case, DecodingOptions, Request
from restyle.modeling_rewriter.evidence_rewriter import Evidence, compare, evidence
from restyle.modeling_rewriter.judge_rewriter import chances, objection
from restyle.pipelines.loading import load_model
from restyle.text.alignment import align
from restyle.training.judge_fitting import Sample, fit_judge

PRIOR = Path(__file__).parents[1] / "modeling_rewriter/prior_rewriter.py"
# Styles that share a judge and its thresholds.
GROUPS = {"formal": ["formal"], "informal": ["informal"], "civil": ["civil"]}
GROUPS["reviews"] = ["negative", "positive"]
# `informal` keeps its capitals, so training doesn't find it out. It too gets a failed sentence's
# harmless edits, and leaves headings alone.
SURFACE_STYLES = ["formal", "informal"]
FOLDS = 5
# Each group's judge starts from that of all groups, and moves less than that did.
SHARED_SPREAD, OWN_SPREAD = 0.4, 0.3
LOWEST_GATE, HIGHEST_GATE = 0.1, 0.95
# Plain news often tells of something bad. The judge holds back most rewrites of what gets through.
LEFT_ALONE = {"civil": 0.96, "formal": 0.96, "negative": 0.96, "positive": 0.93}
# Low, since a needless contraction costs less than a stiff word that is missed.
INFORMAL_GATE = 0.25
# Of whole messages: the share that may be harmed, and of those rewritten, the least that is usable.
MOST_HARMED = {"formal": 0.06, "informal": 0.055, "civil": 0.065, "reviews": 0.08}
LEAST_USABLE = 0.75
# Cross-validation sees only the labelled rewrites. The search also finds others that the judge
# overrates, and most often where most rewrites pass. So these groups' thresholds have a floor, in
# hundredths: of the confidence, and of the chance of doing no harm.
FLOORS = {"informal": (80, 90), "reviews": (80, 90)}

Judges = dict[str, dict[str, dict[str, float]]]


class Labelled(NamedTuple):
    key: tuple[str, str]
    """The target and the sentence."""
    sample: Sample
    is_ruled_out: bool

    @property
    def fold(self) -> int:
        return int(digest(self.key[1]), 16) % FOLDS


class Scored(NamedTuple):
    confidence: float
    harmless: float
    sample: Sample


def fit_gates(model: Any, texts: dict[str, list[str]]) -> None:
    """As low as leaves alone nearly all the texts that need no change."""
    model.config.gate_by_target["informal"] = INFORMAL_GATE
    for style, own in texts.items():
        index, needs = model.config.style_index(style), []
        messages = [[Request(s, index) for s in readable({"text": text})] for text in own]
        everything = [request for message in messages for request in message]
        found = iter(model.assess(everything, DecodingOptions("fast")))
        for message in messages:
            needs.append(max([1 - next(found).score for _ in message], default=0))
        gate = np.clip(np.quantile(needs, LEFT_ALONE[style]), LOWEST_GATE, HIGHEST_GATE)
        model.config.gate_by_target[style] = round(float(gate), 3)


@torch.inference_mode()
def weighed(model: Any, rows: Iterable[Judged]) -> list[Labelled]:
    by_style, results = defaultdict(list), []
    for row in rows:
        if row.label != "skip":
            by_style[row.target].append(row)
    for style, own in by_style.items():
        target = model.target(model.config.style_index(style), raw=False)
        candidates = [
            (
                Case(Request(row.sentence, target.index), Assessment(True, 0), []),
                Candidate(align(row.sentence.text, row.rewrite)),
            )
            for row in own
        ]
        for row, found in zip(own, compare(target, candidates), strict=True):
            labels = row.label in ("usable", "missed"), row.label == "usable"
            sample = Sample(evidence(target, found), *labels)
            results.append(
                Labelled((style, row.sentence.text), sample, bool(objection(target, found)))
            )
    return results


def fit_groups(rows: Sequence[Labelled]) -> Judges:
    shared = fit_judge([row.sample for row in rows], {}, SHARED_SPREAD)
    return {
        name: fit_judge([row.sample for row in rows if row.key[0] in styles], shared, OWN_SPREAD)
        for name, styles in GROUPS.items()
    }


def best_attempts(rows: Sequence[Labelled]) -> dict[tuple[str, str], Scored]:
    """Each sentence's, as a judge that hasn't seen the sentence ranks them."""
    group = {style: name for name, styles in GROUPS.items() for style in styles}
    best: dict[tuple[str, str], Scored] = {}
    for fold in range(FOLDS):
        judges = fit_groups([row for row in rows if row.fold != fold])
        for key, sample, is_ruled_out in (row for row in rows if row.fold == fold):
            _, harmless, usable = chances(judges[group[key[0]]], sample.evidence)
            scored = Scored(0, 0, sample) if is_ruled_out else Scored(usable, harmless, sample)
            best[key] = max(best.get(key, scored), scored, key=lambda one: one.confidence)
    return best


def outcomes(messages: list[list[Scored]], least: float, harmless: float) -> dict[str, float]:
    """Shares of the messages, if a rewrite is applied when it reaches either threshold."""
    counts = defaultdict(list)
    for own in messages:
        applied = [one.sample for one in own if one.confidence >= least or one.harmless >= harmless]
        usable = len(applied) == len(own) and all(sample.usable for sample in applied)
        counts["usable"].append(usable)
        counts["harmed"].append(not all(sample.harmless for sample in applied))
        if all(one.confidence >= least for one in own):
            counts["usable if rewritten"].append(usable)
    return {"usable if rewritten": 1.0} | {k: statistics.fmean(v) for k, v in counts.items()}


def _best_thresholds(
    messages: list[list[Scored]], group: str, is_surface: bool
) -> tuple[float, float]:
    """Those that give the most usable messages within the limits, and of equals, the lowest."""
    sure, harmless = ([n / 100 for n in range(low, 100)] for low in FLOORS.get(group, (50, 50)))
    usable = {(sure[-1], harmless[-1]): -1.0}
    for pair in itertools.product(sure, harmless if is_surface else [2.0]):
        found = outcomes(messages, *pair)
        if found["harmed"] <= MOST_HARMED[group] and found["usable if rewritten"] >= LEAST_USABLE:
            usable[pair] = found["usable"]
    return max(usable, key=usable.__getitem__)


def fit_thresholds(config: Any, best: dict[tuple[str, str], Scored], real: list[Row]) -> None:
    for name, styles in GROUPS.items():
        keys = [
            [(row["target_style"], sentence.text) for sentence in readable(row)]
            for row in real
            if row["target_style"] in styles
        ]
        messages = [own for row in keys if (own := [best[key] for key in row if key in best])]

        least, harmless = _best_thresholds(messages, name, name in config.surface_styles)
        config.confidence_by_target |= dict.fromkeys(styles, least)
        if name in config.surface_styles:
            config.harmless_by_target[name] = harmless
        own = [one for message in messages for one in message]
        area = roc_auc_score([one.sample.usable for one in own], [one.confidence for one in own])
        shares = ", ".join(f"{k} {v:.2f}" for k, v in outcomes(messages, least, harmless).items())
        print(f"{name}: {len(messages)} messages, AUC {area:.3f}, threshold {least}: {shares}")


def write_prior(rows: Sequence[Labelled], polar: Sequence[str]) -> None:
    """Without the evidence of known edits, which an older model lacks."""

    def plain(features: dict[str, float]) -> dict[str, float]:
        return {k: v for k, v in features.items() if not k.startswith("pairs:")}

    lines = [
        '"""The judge of a style that has none of its own. data/general_judge.py writes this."""'
    ]
    for name, is_polar in [("PLAIN", False), ("POLAR", True)]:
        samples = [
            sample._replace(evidence=Evidence([*map(plain, edits)], plain(whole)))
            for key, sample, _ in rows
            if (key[0] in polar) == is_polar
            for edits, whole in [sample.evidence]
        ]
        weights = json.dumps(fit_judge(samples, {}, SHARED_SPREAD), indent=4)
        # With trailing commas, as the formatter leaves it.
        lines.append(f"\n{name} = " + re.sub(r"([\d}])\n", r"\1,\n", weights))
    PRIOR.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    parser.add_argument("output", type=Path)
    parser.add_argument("--prior", action="store_true", help="also fit other rewriters' judge")
    args = parser.parse_args()
    model: Any = load_model(args.model)
    config, real = model.config, real_messages(args.data)
    config.surface_styles = SURFACE_STYLES
    fit_gates(model, to_leave_alone(args.data))
    rows = weighed(model, judged([*real, *tidy_messages(args.data)]))
    fit_thresholds(config, best_attempts(rows), real)
    for name, judge in fit_groups(rows).items():
        config.judges |= dict.fromkeys(GROUPS[name], judge)
    if args.prior:
        write_prior(rows, config.polar_styles)
    model.save_pretrained(args.output, compact=True)


if __name__ == "__main__":
    main()

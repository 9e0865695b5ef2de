"""A stand-in model that replaces fixed phrases, so that every verdict is known in advance."""

import torch

from restyle.core.configuration_base import StyleTransferConfig
from restyle.core.modeling_base import StyleTransferModel
from restyle.core.rewrites import Assessment, Candidate, Judgement
from restyle.pipelines.style_transfer import TextStyleTransferPipeline

# What each style replaces, with its rewrites and their confidence.
RULES = {
    "civil": {
        "damn ": [("", 0.9), ("darn ", 0.8)],
        "sucks": [("ain't good", 0.7)],
        "junk": [("poor", 0.2)],
        ", jerk, ": [(". Now ", 0.9)],
    },
    "formal": {"ain't": [("is not", 0.8), ("isn't", 0.6)], "kinda": [("rather", 0.3)]},
    "casual": {"is not": [("ain't", 0.9)]},
}


class RuleModel(StyleTransferModel):
    config_class = StyleTransferConfig
    decodings = ("search",)
    tokenizer = None
    device = torch.device("cpu")

    def rewrites(self, request):
        text = request.sentence.text
        return [
            Candidate([{"start": at, "end": at + len(old), "before": old, "after": new}], sure)
            for old, news in RULES[self.config.styles[request.target]].items()
            if (at := text.find(old)) >= 0
            for new, sure in news
        ]

    def assess(self, requests, options):
        return [Assessment(bool(self.rewrites(request)), 0.5) for request in requests]

    def propose(self, cases, options, effort):
        return [self.rewrites(case.request) for case in cases]

    def judge(self, candidates, options):
        return [Judgement(candidate.memo, "meaning", 0.9) for _, candidate in candidates]


def rule_pipeline(styles=tuple(RULES), kind=RuleModel):
    return TextStyleTransferPipeline(kind(StyleTransferConfig(styles=list(styles))), device="cpu")

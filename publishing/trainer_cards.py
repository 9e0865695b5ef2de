"""Keeping a model's licence and terms in the card that `transformers.Trainer` writes.

`Trainer.create_model_card`, which its `push_to_hub` calls, writes over README.md and offers a model
no hook. So the summary that it builds is replaced, for our models alone.
"""

import copy
from typing import Any

from transformers.modelcard import TrainingSummary

from ..core.modeling_base import StyleTransferModel
from .cards import model_card
from .metadata import with_metadata

_PROCEDURE = "\n## Training procedure\n"


class _TrainerCard:
    """Our card, with the Trainer's metadata and its account of the run."""

    def __init__(self, model: StyleTransferModel, summary: Any) -> None:
        self.model, self.summary = model, summary

    def to_model_card(self) -> str:
        model, summary = copy.copy(self.model), self.summary
        if summary.license and summary.license != model.config.license:
            config = model.config = copy.deepcopy(model.config)
            if config.license:
                earlier = config.license_name or config.license
                config.terms.append(f"It derives from a model licensed as {earlier}.")
            config.license, config.license_name, model.card = summary.license, None, None
        card = model.card or model_card(model, summary.model_name)
        _, heading, procedure = summary.to_model_card().partition(_PROCEDURE)
        metadata = summary.create_metadata()
        return with_metadata(card.partition(_PROCEDURE)[0], metadata) + heading + procedure


def keep_cards_under_trainer() -> None:
    stock = vars(TrainingSummary)["from_trainer"].__func__

    def from_trainer(cls: type, trainer: Any, *args: Any, **kwargs: Any) -> Any:
        summary, model = stock(cls, trainer, *args, **kwargs), trainer.model
        return _TrainerCard(model, summary) if isinstance(model, StyleTransferModel) else summary

    TrainingSummary.from_trainer = classmethod(from_trainer)  # type: ignore[assignment,method-assign]

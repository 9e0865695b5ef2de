"""What is trained, in which order and how fast: the guide, then the phases of section 4.4."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from torch import nn

from ..core.guide import guide_stage
from ..core.stages import BALANCE, Example, Stage
from .examples_backinfer import SentenceCollator

if TYPE_CHECKING:
    from .modeling_backinfer import BackInferForStyleTransfer

PHASES = ("pretraining", "training", "back-inference")
TIME_SHARES = (0.4, 0.6, 1.0)


@dataclass(frozen=True)
class BackInferRecipe:
    """The defaults suit two CPU cores. docs/training.md describes each field."""

    vocabulary_size: int = 5000
    guide_epochs: float = 1.0
    pretraining_epochs: float = 0.6
    training_epochs: float = 0.25
    back_inference_epochs: float = 0.1
    min_steps: int = 300
    evaluations: int = 8
    batch_size: int = 64
    pretraining_learning_rate: float = 4e-3
    learning_rate: float = 1e-3
    first_temperature: float = 1.0
    last_temperature: float = 0.3
    noise: float = 0.9
    config: dict[str, Any] = field(default_factory=dict)


PRESETS = {
    "default": BackInferRecipe(),
    "paper": BackInferRecipe(
        pretraining_epochs=1.0,
        first_temperature=2.0,
        last_temperature=1.0,
        noise=0.0,
        config={
            "decoding": "paper",
            "generator": "initial-state",
            "attention": False,
            "language_model_weight": 1.0,
            "language_model_contrast": 0.0,
            "guide_weight": 0.0,
            "back_translation_weight": 0.0,
        },
    ),
}


def backinfer_stages(
    model: "BackInferForStyleTransfer", examples: Sequence[Example], recipe: BackInferRecipe
) -> Iterator[Stage]:
    yield guide_stage(model.guide, examples, recipe.guide_epochs, recipe.min_steps)
    for phase in PHASES:
        yield _phase(model, recipe, phase)


def _phase(model: "BackInferForStyleTransfer", recipe: BackInferRecipe, phase: str) -> Stage:
    first, last = recipe.first_temperature, recipe.last_temperature
    modules: list[nn.Module] = [
        model.words,
        model.encoder,
        model.style_embeddings,
        model.generators,
    ]
    number, pretraining = PHASES.index(phase), phase == "pretraining"
    if pretraining:
        modules.append(model.language_models)
    if phase != "training":
        modules.append(model.discriminator)
    epochs = recipe.pretraining_epochs, recipe.training_epochs, recipe.back_inference_epochs

    def schedule(done: float) -> dict[str, Any]:
        """The temperature falls through the second phase, and stays down in the third."""
        temperature = first * (last / first) ** done if phase == "training" else last
        return {"phase": phase, "temperature": temperature}

    return Stage(
        name=phase,
        module=model,
        collate=SentenceCollator(model, recipe.noise),
        parameter_groups=[
            {
                "params": [weight for module in modules for weight in module.parameters()],
                "lr": recipe.pretraining_learning_rate if pretraining else recipe.learning_rate,
            }
        ],
        batch_size=recipe.batch_size,
        epochs=epochs[number],
        min_steps=recipe.min_steps,
        time_share=TIME_SHARES[number] if any(epochs[number + 1 :]) else 1.0,
        select_by="reconstruction" if pretraining else BALANCE,
        decoding="paper",
        dev_rewrites=500,
        evaluations=recipe.evaluations,
        schedule=schedule,
    )

"""Everything before the first step: choosing a recipe, and building or adapting the model."""

import dataclasses
from collections.abc import Callable
from typing import Any

from accelerate.utils import set_seed

from ..core.configuration_base import StyleTransferConfig
from ..core.modeling_base import StyleTransferModel
from ..pipelines.loading import load_model
from ..pretrained import DEFAULT_MODEL, pretrained_path
from ..text.errors import InputError
from .arguments import TrainArguments, shareable
from .corpus import Corpus
from .reading import TrainingData
from .recipes.recipe_base import Recipe
from .recipes.registry import BY_SETTING, RECIPES, WITHOUT_PAIRS, recipe_for


def choose_recipe(data: TrainingData, args: TrainArguments) -> tuple[Recipe, Any]:
    """And the model to start from, if any. Pairs alone go to a rewriter, on top of `general`."""
    arch = args.arch or ("rlm" if data.splits else "rewriter")
    has_backbone = args.backbone or "backbone" in args.settings
    if arch == "rewriter" and data.pairs and not (args.start_from or has_backbone):
        args = dataclasses.replace(args, start_from=pretrained_path(DEFAULT_MODEL))
    start = load_model(args.start_from, "float32") if args.start_from else None
    kind = recipe_for(start) if start else RECIPES[arch]
    if args.arch and RECIPES[args.arch] is not kind:
        raise InputError(f"The model in --from isn't of the kind {args.arch}. Leave out --arch.")
    kind = kind if data.pairs else WITHOUT_PAIRS.get(kind, kind)
    for name in args.settings:
        kind = BY_SETTING.get((kind, name), kind)
    return kind(args), start


def prepare(
    data: TrainingData, recipe: Recipe, start: Any, report: Callable[[str], None]
) -> tuple[StyleTransferModel, Corpus]:
    args, raw = recipe.args, recipe.reads_raw(start)
    corpus = Corpus.read(data.splits, data.pairs, data.styles, raw, args.seed, report, data.plain)
    set_seed(args.seed)
    if start is None:
        model = recipe.new_model(corpus)
    else:
        model = recipe.continued_model(start, corpus, _changes(start, args, recipe))
    config = model.config
    if args.target_styles:
        # The flag chooses among the data's styles. Those that the model had before stay.
        earlier = [style for style in config.targets if style not in corpus.styles]
        config.target_styles = [*args.target_styles, *earlier]
    set_terms(config, args)
    model.check_decoding(config.decoding)
    for warning in recipe.warnings(model, corpus):
        report(warning)
    return model.eval(), corpus


def _changes(start: StyleTransferModel, args: TrainArguments, recipe: Recipe) -> dict[str, Any]:
    """What this run changes in the config of the model in --from."""
    config, changes = start.config, {}
    for name, value in recipe.given.items():
        in_config = name in recipe.settings.config
        is_fixed = in_config and (name.endswith("_size") or name in recipe.raw_settings)
        if name == "backbone" or (is_fixed and getattr(config, name) != value):
            raise InputError(f"{name} is fixed by the model in --from. Leave one of them out.")
        if in_config:
            changes[name] = value
    return changes | {"terms": inherited_terms(start, args)}


def inherited_terms(start: StyleTransferModel, args: TrainArguments) -> list[str]:
    config, terms = start.config, list(start.config.terms)
    if config.license and args.license and args.license != config.license:
        licence = config.license_name or config.license
        name = shareable(args.start_from or DEFAULT_MODEL)
        terms.append(f"It derives from {name}, licensed as {licence}.")
    return terms


def set_terms(config: StyleTransferConfig, args: TrainArguments) -> None:
    if args.license and (args.license_name or args.license != config.license):
        config.license, config.license_name = args.license, args.license_name
    config.terms = list(dict.fromkeys([*config.terms, *args.terms]))

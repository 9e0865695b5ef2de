"""The recipes, by the name that --arch takes."""

from ...core.modeling_base import StyleTransferModel
from .backinfer import BackInferRecipe
from .recipe_base import Recipe
from .rewriter import RewriterRecipe
from .rlm import RLMRecipe

RECIPES: dict[str, type[Recipe]] = {
    "rlm": RLMRecipe,
    "backinfer": BackInferRecipe,
    "rewriter": RewriterRecipe,
}


def recipe_for(model: StyleTransferModel) -> type[Recipe]:
    return next(recipe for recipe in RECIPES.values() if isinstance(model, recipe.model_class))

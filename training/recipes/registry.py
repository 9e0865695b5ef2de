"""The recipes, by the name that --arch takes."""

from ...core.modeling_base import StyleTransferModel
from .backinfer import BackInferRecipe
from .recipe_base import Recipe
from .rewriter import RewriterRecipe
from .rewriter_shallow import ShallowRecipe
from .rewriter_unpaired import UnpairedRecipe
from .rlm import RLMRecipe

RECIPES: dict[str, type[Recipe]] = {
    "rlm": RLMRecipe,
    "backinfer": BackInferRecipe,
    "rewriter": RewriterRecipe,
}
# The recipe that stands in for one that needs pairs, when the data has none.
WITHOUT_PAIRS: dict[type[Recipe], type[Recipe]] = {RewriterRecipe: UnpairedRecipe}
# The recipe that stands in for another when --set names this setting.
BY_SETTING: dict[tuple[type[Recipe], str], type[Recipe]] = {
    (RewriterRecipe, "decoder_layers"): ShallowRecipe
}


def recipe_for(model: StyleTransferModel) -> type[Recipe]:
    return next(recipe for recipe in RECIPES.values() if isinstance(model, recipe.model_class))

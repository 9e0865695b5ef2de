"""The models that this package has, and making Transformers aware of them."""

from typing import Any

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from ..core.modeling_base import StyleTransferModel
from ..modeling_backinfer.modeling_backinfer import BackInferForStyleTransfer
from ..modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from ..modeling_rlm.modeling_rlm import RLMForStyleTransfer
from ..pretrained import DEFAULT_MODEL, FOLDER
from .style_transfer import TextStyleTransferPipeline

TASK = "style-transfer"
ARCHITECTURES: dict[str, type[StyleTransferModel]] = {
    "rlm": RLMForStyleTransfer,
    "backinfer": BackInferForStyleTransfer,
    "rewriter": RewriterForStyleTransfer,
}


def register() -> None:
    for model in ARCHITECTURES.values():
        config: Any = model.config_class
        AutoConfig.register(config.model_type, config, exist_ok=True)
        AutoModel.register(config, model, exist_ok=True)
    PIPELINE_REGISTRY.register_pipeline(
        TASK,
        pipeline_class=TextStyleTransferPipeline,
        pt_model=AutoModel,
        default={"model": (str(FOLDER / DEFAULT_MODEL), "main")},
        type="text",
    )

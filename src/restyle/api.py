"""The public names. Importing this module ties the parts together, and registers them."""

from .core.checkpoints import CheckpointedModel
from .corpora.features import result_features
from .modeling_backinfer.configuration_backinfer import BackInferConfig
from .modeling_backinfer.modeling_backinfer import BackInferForStyleTransfer
from .modeling_rewriter.configuration_rewriter import RewriterConfig
from .modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from .modeling_rlm.configuration_rlm import RLMConfig
from .modeling_rlm.modeling_rlm import RLMForStyleTransfer
from .pipelines.loading import load_pipeline as pipeline
from .pipelines.registration import ARCHITECTURES, TASK, register
from .pipelines.style_transfer import TextStyleTransferPipeline
from .pretrained import pretrained_path
from .publishing.publisher import PackagePublisher
from .publishing.trainer_cards import keep_cards_under_trainer
from .training.collator import DataCollatorForStyleTransfer
from .training.train import train

__all__ = [
    "BackInferConfig",
    "BackInferForStyleTransfer",
    "DataCollatorForStyleTransfer",
    "RLMConfig",
    "RLMForStyleTransfer",
    "RewriterConfig",
    "RewriterForStyleTransfer",
    "TextStyleTransferPipeline",
    "pipeline",
    "pretrained_path",
    "result_features",
    "train",
]

register()
keep_cards_under_trainer()
CheckpointedModel.publisher = PackagePublisher(
    ARCHITECTURES.values(), TextStyleTransferPipeline, TASK
)

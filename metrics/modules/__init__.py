"""The scores as `evaluate.Metric` classes, one a file, which is what `evaluate.load` expects.

`evaluate.load` copies a file out of the package, so these files import by absolute name.
"""

from pathlib import Path

from ...text.errors import InputError
from .geometric_mean import GeometricMean
from .joint import Joint
from .meaning import Meaning
from .perplexity import Perplexity
from .post_fit_probe import PostFitProbe
from .reference_bleu import ReferenceBleu
from .self_bleu import SelfBleu
from .style_accuracy import StyleAccuracy
from .style_perplexity import StylePerplexity

__all__ = [
    "GeometricMean",
    "Joint",
    "Meaning",
    "Perplexity",
    "PostFitProbe",
    "ReferenceBleu",
    "SelfBleu",
    "StyleAccuracy",
    "StylePerplexity",
    "metric_path",
]


def metric_path(name: str) -> str:
    """The file of a module such as "self_bleu", for `evaluate.load`."""
    paths = {path.stem: path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
    if name not in paths:
        raise InputError(f"unknown metric {name!r}; choose from {', '.join(paths)}")
    return str(paths[name])

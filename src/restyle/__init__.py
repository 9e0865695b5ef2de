"""Text style transfer that leaves everything else alone.

Importing this package registers its models and the `style-transfer` task with Transformers.
"""

from .api import *  # noqa: F403
from .api import __all__ as __all__

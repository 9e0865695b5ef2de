"""Text style transfer that leaves everything else alone.

Importing this package registers its models and the `style-transfer` task with Transformers.
"""

import sys as _sys
from pathlib import Path as _Path

# That takes seconds, so the command reads its flags first, and then imports `api` itself.
_is_script = bool(_sys.argv) and _Path(_sys.argv[0]).name in ("restyle", "restyle.exe")
if not _is_script and _sys.orig_argv[1:3] != ["-m", "restyle"]:
    from .api import *  # noqa: F403
    from .api import __all__ as __all__

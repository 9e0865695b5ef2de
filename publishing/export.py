"""Making a saved folder self-contained, so that it loads where restyle isn't installed.

Transformers follows only imports of the form `from .sibling import name`. So the modules that
inference needs are copied flat, as `restyle_<module>.py`, behind one entry module.
"""

import importlib.util
import json
import re
from pathlib import Path
from typing import Any

ENTRY = "restyle_entry"
_RELATIVE_IMPORT = re.compile(r"^( *from )(\.+[\w.]+)(?= import )", re.MULTILINE)


def add_code(folder: Path, architecture: Any, pipeline: type, task: str) -> None:
    classes = [architecture.config_class, architecture, pipeline]
    sources = flat_sources([kind.__module__ for kind in classes])
    # Naming every module here makes Transformers copy them all, however deep it looks.
    sources[ENTRY] = (
        '"""The classes that config.json names. restyle wrote this file and its siblings."""\n\n'
        + "".join(f"from .{name} import __name__ as _\n" for name in sorted(sources))
        + "".join(f"from .{_flat(kind.__module__)} import {kind.__name__}\n" for kind in classes)
    )
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source, encoding="utf-8")
    config_name, model_name, pipeline_name = (f"{ENTRY}.{kind.__name__}" for kind in classes)
    config = json.loads((folder / "config.json").read_text(encoding="utf-8")) | {
        "auto_map": {"AutoConfig": config_name, "AutoModel": model_name},
        "custom_pipelines": {task: {"impl": pipeline_name, "pt": ["AutoModel"], "type": "text"}},
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2, sort_keys=True) + "\n")


def flat_sources(roots: list[str]) -> dict[str, str]:
    """The source of these modules and all that they import, under their flat names."""
    sources: dict[str, str] = {}
    owners = {ENTRY: ENTRY}
    waiting = list(roots)
    while waiting:
        module = importlib.import_module(waiting.pop())
        owner = owners.setdefault(_flat(module.__name__), module.__name__)
        if owner != module.__name__:
            raise RuntimeError(f"{owner} and {module.__name__} would share a file. Rename one.")
        if _flat(module.__name__) in sources:
            continue
        source = Path(str(module.__file__)).read_text(encoding="utf-8")
        names = [match[2] for match in _RELATIVE_IMPORT.finditer(source)]
        waiting += [importlib.util.resolve_name(name, module.__package__) for name in names]
        sources[_flat(module.__name__)] = _RELATIVE_IMPORT.sub(
            lambda match: f"{match[1]}.{_flat(match[2])}", source
        )
    return sources


def _flat(module: str) -> str:
    return f"restyle_{module.rpartition('.')[2]}"

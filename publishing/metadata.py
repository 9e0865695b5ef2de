"""What the Hub demands of a card's metadata."""

import difflib
import re
from collections.abc import Mapping
from typing import Any

import yaml
from huggingface_hub.repocard import REGEX_YAML_BLOCK

from ..text.errors import InputError, first_line

_LICENSES = """
afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m
bigscience-bloom-rail-1.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear
bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0
cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0
cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2
fair-noncommercial-research-license gemma gfdl gpl gpl-2.0 gpl-3.0 grok2-community h-research
intel-research isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 llama3.3 llama4
lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 open-mdw openmdw-1.0 openrail openrail++
osl-3.0 other pddl postgresql unknown unlicense wtfpl zlib
"""
_DATASET_TYPE = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)


def check_license(identifier: str, name: str | None = None) -> None:
    if identifier not in _LICENSES.split():
        near = difflib.get_close_matches(identifier.lower(), _LICENSES.split(), 1, 0.5) or ["mit"]
        raise InputError(
            f"{identifier!r} isn't a licence as the Hub names them. Give one like {near[0]}, or "
            "give other and name it with --license-name."
        )
    if name is not None and not re.fullmatch(r"[a-z0-9.-]+", name):
        raise InputError(f"The licence's name {name!r} may hold only a to z, digits, . and -.")


def dataset_type(name: str) -> str:
    """A Hub dataset's id without its subset, or any other name in the letters that ids have."""
    if _DATASET_TYPE.fullmatch(name.partition(":")[0]):
        return name.partition(":")[0]
    return re.sub(r"[^\w.]+", "-", name, flags=re.ASCII).strip("-.") or "local"


def check_card(card: str) -> None:
    """For a dry run. In a real one the Hub decides, since it may have added a licence."""
    metadata = _split(card)[0]
    given = metadata.get("license") or []
    for identifier in given if isinstance(given, list) else [given]:
        check_license(str(identifier), metadata.get("license_name"))


def with_metadata(card: str, changes: Mapping[str, Any]) -> str:
    """The card with these entries. Tags are added to those that it has."""
    before, text = _split(card)
    metadata = before | {key: value for key, value in changes.items() if value}
    if changes.get("tags"):
        metadata["tags"] = list(dict.fromkeys([*(before.get("tags") or []), *changes["tags"]]))
    if metadata == before:
        return card
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---\n{text}"


def _split(card: str) -> tuple[dict[str, Any], str]:
    if not (match := REGEX_YAML_BLOCK.search(card)):
        return {}, card
    try:
        return dict(yaml.safe_load(match[2]) or {}), card[match.end() :]
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"The card's metadata isn't valid YAML: {first_line(error)}") from error

"""The model card that training writes."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from huggingface_hub import ModelCardData

from ..core.modeling_base import StyleTransferModel


def _text(value: str) -> str:
    """A user's words, so that neither Markdown nor HTML acts on them."""
    return re.sub(r"([\\`*_\[\]|~$])", r"\\\1", html.escape(" ".join(value.split()), quote=False))


def model_card(
    model: StyleTransferModel,
    command: str,
    sizes: Mapping[str, int],
    records: Sequence[Mapping[str, Any]],
) -> str:
    metadata = ModelCardData(
        library_name="transformers",
        base_model=model.backbone_name(),
        tags=["restyle", "style-transfer"],
    )
    styles = model.config.styles
    data = "\n".join(f"| {_text(style)} | {count:,} |" for style, count in sizes.items())
    scores = "\n".join(
        f"| {record['stage']} | {record['step']:,} | "
        + ", ".join(
            f"{name.replace('_', ' ')} {value:.3g}" for name, value in record["dev"].items()
        )
        + " |"
        for record in records
    )
    return f"""---
{metadata.to_yaml()}
---

# Style transfer: {", ".join(map(_text, styles))}

Rewrites text into one of these styles, and leaves the rest of it alone.

    import restyle
    from transformers import pipeline

    pipe = pipeline("style-transfer", model="path/to/this/folder")
    pipe("Your text.", target_style={json.dumps(styles[-1])})

## Training

    {" ".join(command.splitlines())}

| Style | Training sentences |
|---|---|
{data}

| Stage | Best step | Dev scores |
|---|---|---|
{scores}

Guide accuracy is judged by the classifier that steers the model, so it flatters.
`restyle evaluate` gives independent scores.

## Limits

A rewrite can be ungrammatical or change what a sentence says, and the model knows only the kind of
text that it was trained on. Don't present rewritten text as what its author wrote: flipping
sentiment can fake reviews.
"""

"""What a model's `save_pretrained` and `push_to_hub` call."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.model_folders import CARD_NAME, ENDPOINT_FILES, Publisher
from .cards import model_card
from .export import add_code
from .upload import publish


class PackagePublisher(Publisher):
    def __init__(self, architectures: Iterable[type], pipeline: type, task: str) -> None:
        self.architectures, self.pipeline, self.task = list(architectures), pipeline, task

    def add_code_and_card(self, model: Any, folder: Path, name: str) -> None:
        # A user's subclass isn't ours to copy; its weights load into the class that it extends.
        architecture: Any = next(kind for kind in self.architectures if isinstance(model, kind))
        add_code(folder, architecture, self.pipeline, self.task)
        for file in ENDPOINT_FILES:
            shutil.copyfile(Path(__file__).with_name(file), folder / file)
        card = model.card or model_card(model, name)
        (folder / CARD_NAME).write_text(card, encoding="utf-8", errors="replace")

    def upload(self, model: Any, repo_id: str, **options: Any) -> str:
        return publish(model, repo_id, **options)

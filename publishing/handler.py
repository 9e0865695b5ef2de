"""What Hugging Face's Inference Endpoints run. Saving a model copies this file into its folder."""

from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = ".") -> None:
        # The code to trust is the folder's own, which stands beside this file.
        self.pipe = pipeline("style-transfer", model=str(path), trust_remote_code=True)  # type: ignore[call-overload]

    def __call__(self, data: dict[str, Any]) -> Any:
        """`{"inputs": TEXT or [TEXT, ...], "parameters": {"target_style": ...}}` to the result."""
        if not isinstance(data, dict) or "inputs" not in data:
            raise ValueError('A request needs the key "inputs", with a text or a list of texts.')
        parameters = data.get("parameters") or {}
        if not isinstance(parameters, dict):
            raise ValueError('"parameters" must be an object, such as {"target_style": "formal"}.')
        return self.pipe(data["inputs"], **parameters)

"""The Gradio page of `restyle demo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from html import escape
from typing import Any

import gradio as gr

from ..corpora.sources import Result
from ..pipelines.loading import load_pipeline
from ..pretrained import bundled_names
from ..text.errors import InputError
from .display import changes, versions

_ALTERNATIVES = 4
_EXAMPLE = "The soup was AWFUL, and the waiter was rude. We came on 3/4 with @sam."
_TAGS = {"removed": "del", "added": "ins"}
_MEANINGS = {
    "rewritten": "Rewritten.",
    "unchanged": "Unchanged.",
    "failed": "Failed: some of it is still in another style.",
}
_CSS = """
.restyled { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 1.1em; line-height: 1.7 }
.restyled del, .restyled ins { padding: 0.1em 0.2em; border-radius: 0.2em }
.restyled del { background: #ffd7d5; color: #82071e }
.restyled ins { background: #c8f2d2; color: #044f1e }
"""


def build_page(model: str, device: str | None = None) -> gr.Blocks:
    """A page that starts with `model` and also offers the bundled ones."""

    @cache
    def pipeline(name: str) -> Any:
        return load_pipeline(name, device)

    def style_choices(name: str, current: str | None = None) -> dict[str, Any]:
        styles = pipeline(name).model.config.targets
        return {"choices": styles, "value": current if current in styles else styles[-1]}

    def change_model(name: str, current: str) -> dict[str, Any]:
        with _shown_to_user():
            return gr.update(**style_choices(name, current))

    def rewrite(text: str, name: str, style: str, strength: float) -> tuple[str, str, str]:
        with _shown_to_user():
            result = pipeline(name)(
                text or "", target_style=style, strength=strength, num_alternatives=_ALTERNATIVES
            )
        others = "".join(f"<li>{_marked(other)}</li>" for other in versions(result)[1:])
        return (
            result["generated_text"],
            f"<h3>Edits</h3>{_marked(result)}",
            "<h3>Alternatives</h3>" + (f"<ol>{others}</ol>" if others else "<p>None found.</p>"),
        )

    first_styles = style_choices(model)  # A wrong name fails here, before anything is served.
    with gr.Blocks(title="restyle", analytics_enabled=False) as page:
        gr.Markdown("# restyle\nChange a text's style, and leave everything else alone.")
        with gr.Row():
            with gr.Column():
                text = gr.Textbox(_EXAMPLE, label="Text", lines=4)
                names = list(dict.fromkeys([model, *bundled_names()]))
                name = gr.Dropdown(names, value=model, label="Model", filterable=False)
                style = gr.Radio(**first_styles, label="Target style")
                strength = gr.Slider(0, 1, 0.5, step=0.05, label="Strength")
                button = gr.Button("Rewrite", variant="primary")
            with gr.Column():
                output = gr.Textbox(
                    label="Result", lines=4, interactive=False, buttons=["copy"], elem_id="result"
                )
                edits = gr.HTML(elem_id="edits")
                alternatives = gr.HTML(elem_id="alternatives")
        name.change(change_model, [name, style], style)
        inputs, outputs = [text, name, style, strength], [output, edits, alternatives]
        gr.on([button.click, text.submit], rewrite, inputs, outputs)
    return page


def serve(page: gr.Blocks, port: int | None = None) -> str:
    """Start serving on loopback, whatever Gradio's environment variables say; return the URL."""
    # The stock themes fetch their fonts from Google.
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])
    try:
        _, url, _ = page.launch(
            server_name="127.0.0.1",
            server_port=port,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            prevent_thread_lock=True,
            quiet=True,
            footer_links=[],
            theme=theme,
            css=_CSS,
        )
    except OSError as error:
        taken = f"port {port} is" if port else "the usual ports are"
        raise InputError(f"{taken} not free; choose another with --port") from error
    return url


@contextmanager
def _shown_to_user() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise gr.Error(escape(str(error)), print_exception=False) from error


def _marked(result: Result) -> str:
    parts = [
        f"<{_TAGS[change]}>{escape(text)}</{_TAGS[change]}>" if change else escape(text)
        for text, change in changes(result)
        if text
    ]
    verdict = _MEANINGS[result["status"]]
    if result["style_score"] is not None:
        verdict += f" Score for {escape(result['target_style'])}: {result['style_score']:.2f}"
    return f'<div class="restyled" dir="auto">{"".join(parts)}</div><small>{verdict}</small>'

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
from ..text.edits import apply_edits
from ..text.errors import InputError
from ..text.sentences import read_sentences
from .display import changes, versions

_ALTERNATIVES = 3
# Requests take turns, and one can't be stopped, so none may take long.
_MOST_CHARACTERS = 3000
_EXAMPLE = "The soup was AWFUL, and the waiter was rude. We came on 3/4 with @sam."
_TAGS = {"removed": "del", "added": "ins"}
_MEANINGS = {
    "rewritten": "<b>Rewritten.</b>",
    "unchanged": "<b>Unchanged.</b> The model found nothing to change.",
    "failed": "<b>Failed.</b> Some of it is still in another style, or may say something else.",
}
_CSS = """
.restyled { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 1.1em; line-height: 1.7 }
.restyled del, .restyled ins { padding: 0.1em 0.2em; border-radius: 0.2em }
.restyled del, .status.failed { background: #ffd7d5; color: #82071e }
.restyled ins, .status.rewritten { background: #c8f2d2; color: #044f1e }
.status { padding: 0.6em 0.8em; border: 2px solid; border-radius: 0.4em; font-size: 1.1em }
.status b { color: inherit }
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

    def rewrite(text: str, name: str, style: str, strength: float) -> list[Any]:
        if hint := _hint(text or "", strength):
            return [_status("hint", hint), "", "", *_boxes([])]
        with _shown_to_user():
            # The style may still be one of the model that was chosen before.
            style = style_choices(name, style)["value"]
            result = pipeline(name)(
                text, target_style=style, strength=strength, num_alternatives=_ALTERNATIVES + 1
            )
        score = f" Score for {escape(style)}: {result['style_score']:.2f}"
        return [
            _status(result["status"], _MEANINGS[result["status"]] + score),
            result["generated_text"],
            f"<h3>Edits</h3>{_marked(result)}",
            *_boxes(
                [(_differing(text, result, one), one["status"]) for one in versions(result)[1:]]
            ),
        ]

    first_styles = style_choices(model, "positive")  # A wrong name fails before anything is served.
    with gr.Blocks(title="restyle", analytics_enabled=False) as page:
        gr.Markdown("# restyle\nChange a text's style, and leave everything else alone.")
        with gr.Row():
            with gr.Column():
                text = gr.Textbox(_EXAMPLE, label="Text", lines=4)
                names = list(dict.fromkeys([model, *bundled_names()]))
                name = gr.Radio(names, value=model, label="Model")
                style = gr.Radio(**first_styles, label="Target style")
                strength = gr.Slider(0, 1, 0.5, step=0.05, label="Strength")
                button = gr.Button("Rewrite", variant="primary")
            with gr.Column():
                copyable: dict[str, Any] = {"interactive": False, "buttons": ["copy"]}
                outputs = [
                    gr.HTML(elem_id="status"),
                    gr.Textbox(label="Result", lines=4, elem_id="result", **copyable),
                    gr.HTML(elem_id="edits"),
                    *(
                        gr.Textbox(visible=False, elem_classes="alternative", **copyable)
                        for _ in range(_ALTERNATIVES)
                    ),
                ]
        # Gradio would refuse a style of the model before, so these two skip its checks.
        in_turn: dict[str, Any] = {"concurrency_id": "model", "trigger_mode": "always_last"}
        name.change(change_model, [name, style], style, preprocess=False, **in_turn)
        inputs = [text, name, style, strength]
        gr.on([button.click, text.submit], rewrite, inputs, outputs, preprocess=False, **in_turn)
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
    return f'<div class="restyled" dir="auto">{"".join(parts)}</div>'


def _hint(text: str, strength: float) -> str | None:
    if not text.strip():
        return "Type or paste some text to rewrite."
    if len(text) > _MOST_CHARACTERS:
        return (
            f"This page takes up to {_MOST_CHARACTERS:,} characters, and the text has "
            f"{len(text):,}. Shorten it, or rewrite it as a file with restyle transfer."
        )
    return None if strength else "At strength 0 nothing is changed. Raise it to allow edits."


def _status(kind: str, html: str) -> str:
    return f'<div class="status {kind}" role="status">{html}</div>'


def _differing(text: str, result: Result, other: Result) -> str:
    """The sentences of an alternative that aren't as the result has them, a line each."""
    lines = []
    for sentence in read_sentences(text):
        start, end = sentence.start, sentence.start + len(sentence.text)
        first, second = (
            [edit for edit in one["edits"] if start <= edit["start"] <= end]
            for one in (result, other)
        )
        if first != second:
            lines.append(apply_edits(text[:end], second)[start:].strip())
    return "\n".join(lines)


def _boxes(alternatives: list[tuple[str, str]]) -> list[Any]:
    shown = [
        gr.update(value=text, label=f"Alternative {number} ({status})", visible=True)
        for number, (text, status) in enumerate(alternatives, 1)
    ]
    return shown + [gr.update(value="", visible=False)] * (_ALTERNATIVES - len(shown))

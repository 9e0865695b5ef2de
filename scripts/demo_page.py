"""The Gradio page of `restyle demo`."""

from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from ..pipelines.loading import load_pipeline
from ..pretrained import bundled_names
from ..text.errors import InputError
from .demo_corrections import corrections_workbook
from .demo_review import review_pieces

_ALTERNATIVES = 3
# Requests take turns, and one can't be stopped, so none may take long.
_MOST_CHARACTERS = 3000
_FIRST_STYLE = "civil"
_EXAMPLE = (
    "Thanks for the update. The damn export is broken again. Whoever wrote it is a complete "
    "idiot. Please fix it by Friday."
)


def build_page(model: str, device: str | None = None) -> gr.Blocks:
    """A page that starts with `model`, and also offers the bundled `general` models."""

    @cache
    def pipeline(name: str) -> Any:
        return load_pipeline(name, device)

    def style_choices(name: str, wanted: str) -> dict[str, Any]:
        styles = pipeline(name).model.config.targets
        return {"choices": styles, "value": wanted if wanted in styles else styles[-1]}

    def load(name: str) -> None:
        try:
            pipeline(name)
        except (InputError, OSError) as error:
            raise gr.Error(escape(str(error)), print_exception=False) from error

    def offer_styles(name: str, wanted: str) -> dict[str, Any]:
        return gr.update(**style_choices(name, wanted))

    def rewrite(text: str, name: str, style: str, strength: float) -> dict[str, Any]:
        if hint := _hint(text or "", strength):
            return {"hint": hint}
        try:
            # The style may still be one of the model that was chosen before.
            pipe, style = pipeline(name), style_choices(name, style)["value"]
            result = pipe(
                text, target_style=style, strength=strength, num_alternatives=_ALTERNATIVES + 1
            )
        except (InputError, OSError) as error:
            return {"hint": str(error)}
        sentences = pipe.model.read(text, (), (), pipe.model.config.raw_by_default)
        pieces = review_pieces(text, sentences, result)
        return {"pieces": pieces, "style": style, "settings": [text, name, style, strength]}

    first_styles = style_choices(model, _FIRST_STYLE)  # A wrong name fails before it is served.
    general = [name for name in bundled_names() if name.startswith("general")]
    names = list(dict.fromkeys([model, *general]))
    with gr.Blocks(title="restyle", analytics_enabled=False) as page:
        gr.Markdown("# restyle\nChange a text's style, and review it a sentence at a time.")
        with gr.Row():
            with gr.Column(scale=2):
                text = gr.Textbox(_EXAMPLE, label="Text", lines=5)
                name = gr.Radio(names, value=model, label="Model")
                style = gr.Radio(**first_styles, label="Target style")
                strength = gr.Slider(0, 1, 0.5, step=0.05, label="Strength")
                button = gr.Button("Rewrite", variant="primary")
            with gr.Column(scale=3):
                gr.HTML(
                    _asset("demo_review.html"),
                    js_on_load=_asset("demo_review.js"),
                    server_functions=[corrections_workbook],
                    apply_default_css=False,
                    elem_id="review",
                )
        reply = gr.JSON(visible=False)
        # The user's own last choice, which outlasts a model that lacks that style.
        wanted = gr.Textbox(first_styles["value"], visible=False)
        style.input(None, style, wanted, js="(style) => style")
        # The style is read after the wait for the model, during which it may change.
        in_turn: dict[str, Any] = {"concurrency_id": "model", "trigger_mode": "always_last"}
        name.change(load, name, **in_turn).success(offer_styles, [name, wanted], style, **in_turn)

        settings, asked = [text, name, style, strength], [button.click, text.submit]
        gr.on(asked, None, js=_in_browser("wait"))
        # Gradio would refuse a style of the model before, so this skips its checks.
        run = gr.on(asked, rewrite, settings, reply, preprocess=False, **in_turn)
        run.success(None, [reply, *settings], js=_in_browser("show"))
        run.failure(None, js=_in_browser("fail"))
        changed = [text.change, name.change, style.change, strength.change]
        gr.on(changed, None, settings, js=_in_browser("markIfOld"))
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
            run_history=False,
            footer_links=[],
            theme=theme,
            css=_asset("demo_page.css"),
        )
    except OSError as error:
        taken = f"port {port} is" if port else "the usual ports are"
        raise InputError(f"{taken} not free; choose another with --port") from error
    return url


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _in_browser(function: str) -> str:
    """A listener that calls a function of demo_review.js."""
    return f"(...values) => {{ window.restyleReview?.{function}(...values); }}"


def _hint(text: str, strength: float) -> str | None:
    if not text.strip():
        return "Type or paste some text to rewrite."
    if len(text) > _MOST_CHARACTERS:
        return (
            f"This page takes up to {_MOST_CHARACTERS:,} characters, and the text has "
            f"{len(text):,}. Shorten it, or rewrite it as a file with restyle transfer."
        )
    return None if strength else "At strength 0 nothing is changed. Raise it to allow edits."

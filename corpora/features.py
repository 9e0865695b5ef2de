"""The pipeline's results as typed `datasets` columns."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datasets import Features


def result_features(alternatives: bool = False, several_styles: bool = False) -> "Features":
    """The `Features` of a result, for `Dataset.map`, which can't infer them from empty `edits`."""
    from datasets import Features, List, Value

    text, offset = Value("string"), Value("int64")
    result = {
        "generated_text": text,
        "target_style": List(text) if several_styles else text,
        "status": text,
        "style_score": Value("float64"),
        "edits": List({"start": offset, "end": offset, "before": text, "after": text}),
        "findings": List(
            {
                "start": offset,
                "end": offset,
                "status": text,
                "confidence": Value("float64"),
                "reason": text,
                "suggestion": text,
            }
            | ({"target_style": text} if several_styles else {})
        ),
    }
    return Features(result | {"alternatives": List(result)} if alternatives else result)

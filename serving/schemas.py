"""What a request may hold, and what a reply does."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..core.rewrites import Reason

_ONE_OR_MANY = ("inputs", "target_style", "protect", "allow")

Phrases = Annotated[
    list[Annotated[str, Field(max_length=200)]],
    Field(max_length=200),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class Parameters(BaseModel):
    """The pipeline's options. One that is left out has the server's default."""

    model_config = ConfigDict(extra="forbid", strict=True)

    # The upper limits keep one request from making a turn long for everyone.
    target_style: str | Annotated[list[str], Field(max_length=8)] | None = Field(
        None, description="A style, or several to apply in order"
    )
    min_confidence: float | None = Field(None, ge=0, le=1)
    strength: float | None = Field(None, ge=0, le=1)
    decoding: str | None = None
    num_candidates: int | None = Field(None, ge=1, le=16)
    num_alternatives: int | None = Field(None, ge=1, le=8)
    protect: Phrases | None = Field(None, description="Phrases never to edit, taken literally")
    allow: Phrases | None = Field(None, description="The same, and not counted against the text")
    raw: bool | None = None


class Payload(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    inputs: str | list[str] = Field(description="A text, or a list of texts")
    parameters: Parameters | None = None

    @property
    def options(self) -> dict[str, Any]:
        return self.parameters.model_dump(exclude_none=True) if self.parameters else {}


class Edit(BaseModel):
    """Offsets count Unicode code points of the input."""

    start: int
    end: int
    before: str
    after: str


class Finding(BaseModel):
    """A sentence that needed a change."""

    start: int
    end: int
    status: Literal["rewritten", "failed"]
    confidence: float
    reason: Reason | None
    suggestion: str | None
    target_style: str | None = Field(None, description="Only with several styles")


class Result(BaseModel):
    generated_text: str
    target_style: str | list[str]
    status: Literal["rewritten", "unchanged", "failed"]
    style_score: float
    edits: list[Edit]
    findings: list[Finding]
    alternatives: list["Result"] = Field([], description="Only with num_alternatives")


class Error(BaseModel):
    error: str


def payload_schema() -> dict[str, Any]:
    """Without references, which would point nowhere once it is inside an OpenAPI document."""
    schema = Payload.model_json_schema()
    schema["properties"]["parameters"] = schema.pop("$defs")["Parameters"]
    return schema


def explain(error: ValidationError) -> str:
    """One fault of a payload, in a line. A misspelt key comes first, as it causes others."""
    faults = error.errors(include_input=False)
    faults = [one for one in faults if one["type"] == "extra_forbidden"] or faults
    # A union reports a fault for each of its members. The deepest is of the one that was meant.
    fault = max(faults, key=lambda one: (len(one["loc"]), one["type"] != "string_type"))
    if fault["type"] == "extra_forbidden":
        known = (Parameters if len(fault["loc"]) > 1 else Payload).model_fields
        return f"Unknown key {fault['loc'][-1]!r:.60}. The keys there are {', '.join(known)}."
    keys = Payload.model_fields | Parameters.model_fields
    path = [part for part in fault["loc"] if isinstance(part, int) or part in keys]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    # Pydantic's message would name just one of the two forms.
    is_neither = fault["type"] in ("string_type", "list_type") and path[-1] in _ONE_OR_MANY
    cause = "Input should be a string or a list of strings" if is_neither else fault["msg"]
    return f"{place[1:] or 'The body'}: {cause}."

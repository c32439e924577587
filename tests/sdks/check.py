"""Reads recorded requests and replies with the vendors' own SDK types.

The argument is a JSON file of exchanges, which tests/engine/wire_formats/sdks.rs writes.
A missing or unknown field, or a value of another type, makes it exit with 1.
"""

import json
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Required

import anthropic.types as claude
import ollama._types as ollama
import openai.types as openai
from anthropic.types import message_create_params
from anthropic.types.beta import message_create_params as beta_create_params
from google.genai import types as gemini
from openai.types import chat, responses
from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, SchemaValidator
from typing_extensions import TypedDict


class Exchange(TypedDict):
    service: str
    path: str
    betas: str | None
    request: str
    status: int
    reply: str


# The SDKs build or unwrap these outer objects without a type. What is inside them has one.


class OpenAiError(TypedDict):
    error: openai.ErrorObject


class OpenAiModels(TypedDict):
    object: Literal["list"]
    data: list[openai.Model]


class ClaudeModels(TypedDict):
    data: list[claude.ModelInfo]
    has_more: bool
    first_id: str | None
    last_id: str | None


class ClaudePing(TypedDict):
    type: Literal["ping"]


class GeminiRequest(TypedDict, total=False):
    contents: Required[list[gemini.Content]]
    systemInstruction: gemini.Content | None
    generationConfig: gemini.GenerationConfig | None
    safetySettings: list[gemini.SafetySetting] | None
    tools: list[gemini.Tool] | None
    toolConfig: gemini.ToolConfig | None


class GeminiModel(gemini.Model):
    """The SDK renames this field as it reads it."""

    supported_generation_methods: list[str]


class GeminiModels(TypedDict):
    models: list[GeminiModel]


class GoogleStatus(TypedDict, total=False):
    code: Required[int]
    message: Required[str]
    status: Required[str]
    details: list[dict[str, str]]


class GeminiError(TypedDict):
    error: GoogleStatus


class OllamaError(TypedDict):
    error: str


# Ollama's server (0.24) has five fields that its SDK lacks. The SDK also lets any mapping pass
# for a message or for options, which these do not.


class OllamaFunction(ollama.Message.ToolCall.Function):
    index: int | None = None


class OllamaCall(ollama.Message.ToolCall):
    id: str | None = None
    function: OllamaFunction


class OllamaMessage(ollama.Message):
    # The SDK writes each of its image objects as a string.
    images: Sequence[str] | None = None  # type: ignore[assignment]
    tool_call_id: str | None = None
    tool_calls: Sequence[OllamaCall] | None = None


class OllamaRequest(ollama.ChatRequest):
    messages: Sequence[OllamaMessage]
    options: ollama.Options | None = None
    shift: bool | None = None
    truncate: bool | None = None


class OllamaReply(ollama.ChatResponse):
    message: OllamaMessage


class Endpoint(NamedTuple):
    """The types of a request, of a whole reply, and of an event in a streamed one."""

    request: Any
    reply: Any
    event: Any = None


TAGS = [("type",), ("role",)]
ERRORS: dict[str, Any] = {
    "OpenAi": OpenAiError,
    "Azure": OpenAiError,
    "Anthropic": claude.ErrorResponse,
    "Gemini": GeminiError,
    "Ollama": OllamaError,
}


def endpoint(exchange: Exchange) -> Endpoint:
    """Find the types for an exchange by its service and path."""
    messages = beta_create_params if exchange["betas"] else message_create_params
    generated = gemini.GenerateContentResponse
    endpoints = {
        r"(OpenAi|Azure) .*/chat/completions": Endpoint(
            chat.completion_create_params.CompletionCreateParamsStreaming,
            chat.ChatCompletion,
            chat.ChatCompletionChunk,
        ),
        r"(OpenAi|Azure) .*/responses": Endpoint(
            responses.response_create_params.ResponseCreateParamsStreaming,
            responses.Response,
            responses.ResponseStreamEvent,
        ),
        r"(OpenAi|Azure) .*/models": Endpoint(None, OpenAiModels),
        r"Anthropic /v1/messages": Endpoint(
            messages.MessageCreateParamsStreaming,
            claude.Message,
            claude.RawMessageStreamEvent | ClaudePing,
        ),
        r"Anthropic /v1/models": Endpoint(None, ClaudeModels),
        r"Anthropic /v1/models/.+": Endpoint(None, claude.ModelInfo),
        r"Gemini /v1beta/models/.+:\w+": Endpoint(GeminiRequest, generated, generated),
        r"Gemini /v1beta/models/.+": Endpoint(None, GeminiModel),
        r"Gemini /v1beta/models": Endpoint(None, GeminiModels),
        r"Ollama /api/chat": Endpoint(OllamaRequest, OllamaReply, OllamaReply),
        r"Ollama /api/show": Endpoint(ollama.ShowRequest, ollama.ShowResponse),
        r"Ollama /api/tags": Endpoint(None, ollama.ListResponse),
    }
    address = f"{exchange['service']} {exchange['path'].partition('?')[0]}"
    for pattern, types in endpoints.items():
        if re.fullmatch(pattern, address):
            return types
    raise LookupError(f"no SDK type is known for {address}")


def eager(schema: Any) -> Any:
    """Make lists of a schema's iterables, whose items pydantic would leave unread."""
    if isinstance(schema, list):
        return [eager(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {key: eager(value) for key, value in schema.items()}
    return {**copy, "type": "list"} if schema.get("type") == "generator" else copy


@cache
def validator(kind: Any) -> SchemaValidator:
    """Build the validator of a type."""
    adapter: TypeAdapter[Any] = TypeAdapter(kind)
    adapter.rebuild()
    return SchemaValidator(eager(adapter.core_schema))


def likeliest(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Pick the deepest errors, outside a union's members of another type or role."""
    others = {it["loc"][:-1] for it in errors if it["loc"][-1:] in TAGS}
    meant = [
        it
        for it in errors
        if not any(it["loc"][:end] in others for end in range(len(it["loc"])))
    ]
    return sorted(meant or errors, key=lambda it: -len(it["loc"]))[:2]


def faults(kind: Any, text: str) -> Iterator[str]:
    """Say where JSON is not of a type."""
    try:
        with warnings.catch_warnings():
            # Google's SDK only warns of a word that an enumeration lacks.
            warnings.simplefilter("error", UserWarning)
            validator(kind).validate_json(text, strict=True, extra="forbid")
    except ValidationError as error:
        for it in likeliest(error.errors()):
            place = ".".join(str(part)[:40] for part in it["loc"])
            yield f"{place}: {it['msg']}: {str(it['input'])[:80]}"
    # Its enumerations raise the second for a value that is no string.
    except (UserWarning, AttributeError) as error:
        yield str(error)


def events(stream: str) -> list[str]:
    """Split server-sent events or lines of JSON. A whole reply has none."""
    if not stream.endswith("\n"):
        return []
    lines = [line.removeprefix("data: ").strip() for line in stream.split("\n")]
    return [it for it in lines if it not in ("", "[DONE]") and it[:7] != "event: "]


def documents(exchange: Exchange) -> Iterator[tuple[str, Any, str]]:
    """List each piece of JSON in an exchange, with its side and its type."""
    types = endpoint(exchange)
    if exchange["request"]:
        yield "request", types.request, exchange["request"]
    if exchange["status"] != 200:
        yield "error", ERRORS[exchange["service"]], exchange["reply"]
    elif streamed := events(exchange["reply"]):
        yield from (("event", types.event, event) for event in streamed)
    else:
        yield "reply", types.reply, exchange["reply"]


def main() -> int:
    """Print each fault once, and a count."""
    exchanges: list[Exchange] = json.loads(Path(sys.argv[1]).read_bytes())
    told: set[str] = set()
    wrong = read = 0
    for exchange in exchanges:
        found = set()
        for side, kind, text in documents(exchange):
            read += 1
            found |= {f"{exchange['path']} {side} {it}" for it in faults(kind, text)}
        for fault in sorted(found - told):
            print(fault)
        told |= found
        wrong += bool(found)
    print(f"{wrong} of {len(exchanges)} exchanges are wrong ({read} documents read)")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Prints Convene's model catalogue, made from LiteLLM's table at the path given."""

import json
import sys
from pathlib import Path
from typing import Any

Row = dict[str, Any]

VENDORS = [
    "anthropic",
    "azure",
    "dashscope",
    "deepseek",
    "gemini",
    "groq",
    "mistral",
    "moonshot",
    "openai",
    "zai",
]
RATES = {
    "input": "input_cost_per_token",
    "cached": "cache_read_input_token_cost",
    "written": "cache_creation_input_token_cost",
    "output": "output_cost_per_token",
}


def tier(row: Row, above: int, suffix: str = "") -> Row:
    """Dollars for a million tokens, in a request of more than `above` input tokens."""
    rates = {ours: row.get(theirs + suffix) for ours, theirs in RATES.items()}
    # The table has 0 where a cached token has no price of its own.
    known = {name: round(rate * 1e6, 6) for name, rate in rates.items() if rate}
    return {"above": above, **known} if {"input", "output"} <= known.keys() else {}


def tiers(row: Row) -> list[Row]:
    found = [tier(it, int(it["range"][0])) for it in row.get("tiered_pricing", [])]
    if not found:
        found.append(tier(row, 0))
        for thousands in range(1, 1000):
            suffix = f"_above_{thousands}k_tokens"
            if RATES["input"] + suffix in row:
                found.append(tier(row, thousands * 1000, suffix))
    return found if all(found) else [it for it in found[:1] if it]


def entry(row: Row) -> Row:
    outputs = set(row.get("supported_output_modalities", ["text"]))
    if row.get("mode") not in ("chat", "responses") or outputs - {"image"} != {"text"}:
        return {"not_chat": True}
    is_claude = row["litellm_provider"] == "anthropic"
    facts = {
        "context": int(row.get("max_input_tokens") or 0),
        # Only Claude has to be told. For others the table often repeats the context's size.
        "output": is_claude and int(row.get("max_output_tokens") or 0),
        "responses_only": row["mode"] == "responses",
        "max_effort": row.get("supports_max_reasoning_effort"),
        "prices": tiers(row),
    }
    images = {"images": row["supports_vision"]} if "supports_vision" in row else {}
    return {name: fact for name, fact in facts.items() if fact} | images


def main() -> None:
    table: dict[str, Row] = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    models: dict[str, Row] = {}
    for name, row in table.items():
        vendor = row.get("litellm_provider")
        # Names with a further prefix are the table's own, for regions and image sizes.
        model = name.removeprefix(f"{vendor}/")
        if vendor in VENDORS and ("/" not in model or vendor == "groq"):
            models[f"{vendor}/{model.lower()}"] = entry(row)
    lines = (
        f"{json.dumps(name)}:{json.dumps(models[name], separators=(',', ':'))}"
        for name in sorted(models)
    )
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()

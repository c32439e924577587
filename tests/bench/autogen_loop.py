"""The benchmark's loop of read_file in AutoGen. The argument is the model server's address."""

import asyncio
import sys
from pathlib import Path

from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient


def read_file(path: str) -> str:
    """Read a text file of the project."""
    return Path(path).read_text(encoding="utf-8")


async def main(url: str) -> None:
    client = OpenAIChatCompletionClient(
        model="coder",
        base_url=url,
        api_key="none",
        model_info={
            "family": "unknown",
            "function_calling": True,
            "json_output": False,
            "structured_output": False,
            "vision": False,
        },
    )
    agent = AssistantAgent(
        "coder",
        client,
        tools=[read_file],
        max_tool_iterations=200,
        model_client_stream=True,
    )
    await agent.run(task="Read the files.")
    await client.close()


asyncio.run(main(sys.argv[1]))

"""Try an MCP server, written in Python, as a client would."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from . import libraries
from .files import InputError, existing

TIMEOUT = 30


def check(server: str, *, tool: str = "", arguments: str = "{}") -> None:
    """Start a server and list its tools, or call one."""
    try:
        values = dict(json.loads(arguments))
    except (ValueError, TypeError) as error:
        raise InputError("""--arguments must be a JSON object in single quotes, as in '{"text": "hi"}'.""") from error
    paths = os.pathsep.join(filter(None, [str(libraries.folder("mcp")), os.environ.get("PYTHONPATH")]))
    command = StdioServerParameters(
        command=sys.executable, args=[str(existing(server))], env={**os.environ, "PYTHONPATH": paths}
    )
    try:
        problem = asyncio.run(asyncio.wait_for(converse(command, tool, values), TIMEOUT))
    except Exception as error:  # the library wraps every cause in groups of exceptions
        raise InputError(f"{server} stopped or did not answer. Fix the error above, and end it with run().") from error
    if problem:
        raise InputError(problem)


async def converse(command: StdioServerParameters, tool: str, values: dict[str, object]) -> str:
    """Return what is wrong, if anything is."""
    async with Client(command) as client:
        tools = (await client.list_tools()).tools
        if not tool:
            for listed in tools:
                print(f"{listed.name}: {listed.description}\n  {json.dumps(listed.input_schema)}")
            if vague := [listed.name for listed in tools if not listed.description]:
                return f"give these tools a docstring: {', '.join(vague)}."
            return "" if tools else "the server has no tools. Put @server.tool() above a function."
        result = await client.call_tool(tool, values)
        text = "\n".join(part.text if isinstance(part, TextContent) else f"[{part.type}]" for part in result.content)
        if result.is_error:
            return f"the tool failed: {text}"
        print(text)
        return ""


ACTIONS = [check]

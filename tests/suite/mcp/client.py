"""Drives `headcount mcp` with the official client. Arguments: the binary, and the database."""

import asyncio
import sys
from typing import Any, Literal

from mcp import Client, StdioServerParameters


async def call(
    client: Client, tool: str, *, fails: bool = False, **arguments: Any
) -> Any:
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    return result.structured_content


async def use_every_tool(client: Client) -> None:
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["describe", "measure", "audit"]
    assert all(tool.annotations and tool.annotations.read_only_hint for tool in tools)

    described = await call(client, "describe", table="orders")
    assert described["columns"][0]["name"] == "id", described

    refused = await call(client, "describe", table="ordrs", fails=True)
    assert refused["error"]["code"] == "unknown-table", refused

    request: dict[str, Any] = {
        "from": "orders",
        "constraints": [{"where": "total < 5"}],
        "expect": {"joint": {"max": 500}},
    }
    measured = await call(client, "measure", **request)
    assert (measured["outcome"], measured["joint"]["count"]) == ("pass", 100), measured

    audited = await call(client, "audit", sql="select id from orders where total < 5")
    assert audited["action"]["level"] == "execute-with-monitoring", audited


async def main(binary: str, database: str) -> None:
    arguments = ["mcp", "--db", database, "--timeout", "120s"]
    server = StdioServerParameters(command=binary, args=arguments)
    # The newest protocol that both sides know, and then the older one with its handshake.
    modes: list[Literal["auto", "legacy"]] = ["auto", "legacy"]
    for mode in modes:
        async with Client(server, mode=mode) as client:
            await use_every_tool(client)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

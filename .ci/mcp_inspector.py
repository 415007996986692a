"""Lists and calls the installed command's tools with the MCP Inspector, on both transports."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from oceandb.files import write_private

PROGRAM = str(Path(sys.executable).with_name("oceandb"))


def output(*command: str) -> str:
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, timeout=180)


def check(inspector: str, config: Path, server: str) -> None:
    def ask(method: str, *options: str) -> str:
        chosen = ["--config", str(config), "--server", server, "--stored-auth-only"]
        return output(inspector, "--cli", *chosen, "--method", method, *options)

    def call(tool: str, argument: str) -> str:
        result = json.loads(ask("tools/call", "--tool-name", tool, "--tool-arg", argument))
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    names = [tool["name"] for tool in json.loads(ask("tools/list", "--strict"))["tools"]]
    assert {"recall", "remember", "graphql"} <= set(names), names
    call("add_entry", f"content=The kiln was lit over {server}.")
    assert f"lit over {server}" in call("recall", "query=kiln")
    assert "type Query" in ask("resources/read", "--uri", "oceandb://schema")
    print(f"{server}: {', '.join(names)}")


def main(inspector: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        own = {"OCEANDB_HOME": f"{folder}/data", "OCEANDB_DATABASE_URL": ""}
        os.environ |= own | {"MCP_STORAGE_DIR": folder, "MCP_INSPECTOR_SECRET_STORE": "memory"}
        try:
            url = json.loads(output(PROGRAM, "status", "--json"))["url"]
            token = output(PROGRAM, "token", "create", "--agent", "inspector").strip()
            servers = {
                "stdio": {"command": PROGRAM, "args": ["mcp"], "env": own},
                "http": {
                    "type": "http",
                    "url": f"{url}/mcp",
                    "headers": {"Authorization": f"Bearer {token}"},
                },
            }
            config = Path(folder, "servers.json")
            write_private(config, json.dumps({"mcpServers": servers}))
            for server in servers:
                check(inspector, config, server)
        finally:
            output(PROGRAM, "stop")


main(sys.argv[1])

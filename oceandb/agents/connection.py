"""An agent's identity, with the server and settings that `oceandb connect` fixed for it."""

from oceandb.access import Keyring
from oceandb.agents.harnesses import HARNESSES
from oceandb.client import Client
from oceandb.files import PrivateJson
from oceandb.folders import Binding
from oceandb.settings import Settings


class Agent:
    """A connected one keeps to its own server and tokens, whatever the environment says."""

    def __init__(self, settings: Settings, name: str) -> None:
        self.name = name
        self.folder = settings.home / "agents" / name
        self.queue = self.folder / "queue"
        self.connection = PrivateJson(self.folder / "connection.json")
        commands = {harness.agent: command for command, harness in HARNESSES.items()}
        saved = self.connection.read() if name in commands else {}
        self.is_connected = "settings" in saved
        if self.is_connected:
            unset = {"url": None, "database_url": None, "token": None, "home": settings.home}
            self.settings = Settings(**unset | saved["settings"])
            url = f" --url {self.settings.url}" if self.settings.url else ""
            self.cure = f"Run `oceandb connect {commands[name]}{url}` to make another."
        else:
            self.settings = settings
            self.cure = "Try again, or give the MCP server a new OCEANDB_TOKEN."

    def client(self, binding: Binding | None) -> Client:
        return Keyring(self.settings).client(binding, self.name, renew=not self.is_connected)


def connected_agents(settings: Settings) -> list[Agent]:
    agents = [Agent(settings, harness.agent) for harness in HARNESSES.values()]
    return [agent for agent in agents if agent.is_connected]

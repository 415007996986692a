"""What an agent is told when a run starts."""

import asyncio
import json
import os
from pathlib import Path

from oceandb.agents.connection import Agent
from oceandb.folders import Folders
from oceandb.place import Place, asking, repository_at
from oceandb.settings import load_settings

# At most 6,000 characters. The agents cut a hook's output at 10,000.
_TOKENS = 2000


def print_briefing(agent_name: str, folder: Path) -> None:
    agent = Agent(load_settings(), agent_name)
    folders = Folders(agent.settings.home)
    # A run that is compacted after a `cd` still belongs to the folder that it began in.
    if (began := os.environ.get("CLAUDE_PROJECT_DIR")) and folders.binding_for(began):
        folder = Path(began)
    with agent.client(folders.binding_for(folder)) as client:
        place = Place(asking(client), repository_at(folder))
        text = asyncio.run(place.context(None, None, _TOKENS))
    if text:
        output = {"hookEventName": "SessionStart", "additionalContext": text}
        print(json.dumps({"hookSpecificOutput": output}), flush=True)

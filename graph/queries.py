"""The named statements in sql/*.sql.

`queries.NAME` is the text under `-- name: NAME`. In it, `{{other}}` stands for another's text.
"""

import re

from graph.resources import data_folder


class Queries:
    def __init__(self) -> None:
        self._sources: dict[str, str] = {}
        for path in data_folder("sql").glob("*.sql"):
            _, *parts = re.split(r"^-- name: (\w+)$", path.read_text("utf-8"), flags=re.MULTILINE)
            for name, text in zip(parts[::2], parts[1::2], strict=True):
                if name in self._sources:
                    raise ValueError(f"Two statements are named {name}.")
                uncommented = re.sub(r"^\s*--.*\n", "", text, flags=re.MULTILINE)
                self._sources[name] = uncommented.strip().removesuffix(";")

    def __getattr__(self, name: str) -> str:
        text = self.variant(name)
        setattr(self, name, text)
        return text

    def variant(self, name: str, /, **chosen: str) -> str:
        """The statement with the one named `chosen[other]` in place of each `{{other}}`."""
        if name not in self._sources:
            raise AttributeError(f"No statement is named {name}.")
        return re.sub(
            r"\{\{(\w+)\}\}",
            lambda found: self.variant(chosen.get(found[1], found[1]), **chosen),
            self._sources[name],
        )


queries = Queries()

"""The log of servers and workers: a JSON object a line, with no user's text and no token."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import PurePath

from oceandb.errors import StartupError

_OUR_PACKAGES = ("graph", "resolvers", "oceandb")
# PostgreSQL's message and DETAIL quote values. These name only parts of the schema.
_DATABASE_FIELDS = ("sqlstate", "table_name", "column_name", "constraint_name")


def configure(role: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(role))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)


class JsonLines(logging.Formatter):
    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "role": self._role,
            "pid": record.process,
            "logger": record.name,
            "message": _message(record),
        }
        if record.exc_info and record.exc_info[1]:
            line["errors"] = [_described(error) for error in _chain(record.exc_info[1], [])]
        return json.dumps(line)


def _message(record: logging.LogRecord) -> str:
    package = record.name.partition(".")[0]
    if package in _OUR_PACKAGES:
        values = tuple(_named(v) if isinstance(v, BaseException) else v for v in record.args or ())
        return str(record.msg) % values if values else str(record.msg)
    if package == "uvicorn":
        return str(record.msg).strip()
    # Other libraries write requests and errors into their messages.
    return f"A library's message, from {_place(record.pathname, record.lineno)}"


def _named(error: BaseException) -> str:
    """An error's text may quote anything, unless it is about this machine."""
    if isinstance(error, StartupError):
        return str(error)
    detail = error.strerror if isinstance(error, OSError) else getattr(error, "sqlstate", None)
    return f"{type(error).__name__} ({detail})" if detail else type(error).__name__


def _chain(error: BaseException, found: list[BaseException]) -> list[BaseException]:
    if error not in found:
        found.append(error)
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        for cause in filter(None, (*members, error.__cause__ or error.__context__)):
            _chain(cause, found)
    return found


def _described(error: BaseException) -> dict[str, object]:
    return {
        "type": type(error).__name__,
        **{name: value for name in _DATABASE_FIELDS if (value := getattr(error, name, None))},
        "stack": [
            f"{_place(frame.f_code.co_filename, number)} {frame.f_code.co_name}"
            for frame, number in traceback.walk_tb(error.__traceback__)
        ],
    }


def _place(file: str, line: int) -> str:
    return f"{PurePath(*PurePath(file).parts[-2:])}:{line}"

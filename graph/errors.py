"""Failures that a caller can act on. The class gives the code, the message the next step."""


class OceanError(Exception):
    code = "INTERNAL"

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field = field

    @property
    def extensions(self) -> dict[str, str]:
        return {"code": self.code} | ({"field": self.field} if self.field else {})


class Unauthenticated(OceanError):
    code = "UNAUTHENTICATED"


class Forbidden(OceanError):
    code = "FORBIDDEN"


class NotFound(OceanError):
    code = "NOT_FOUND"


class BadInput(OceanError):
    code = "BAD_INPUT"


class Conflict(OceanError):
    code = "CONFLICT"


class LimitExceeded(OceanError):
    code = "LIMIT_EXCEEDED"


class Unavailable(OceanError):
    code = "UNAVAILABLE"

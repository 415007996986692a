"""The stretch of time that an English question names, such as "on 8 May 2023" or "last week"."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_DAY_LONG = timedelta(days=1)
# Times are stored in UTC, and the asker's day may start this much earlier or later.
_ZONE_SLACK = timedelta(hours=8)
_TOLD_WITHIN = timedelta(days=7)

_MONTHS = "january february march april may june july august september october november december"
_SHORT_MONTHS = [name[:3] for name in _MONTHS.split()]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = rf"(?P<month>{'|'.join([*_MONTHS.split(), 'sept', *_SHORT_MONTHS])})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
# Without one of these before it, "may" is a verb and 2048 a number.
_CUE = r"(?:in|during|of|since|from|last|this|early|late|mid|around|before|after|until)[ -]"


def _compiled(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"\b{pattern}", re.IGNORECASE | re.ASCII) for pattern in patterns]


_DATES = _compiled(
    rf"{_YEAR}[-/](?P<month>[01]?\d)(?:[-/](?P<day>[0-3]?\d))?(?!\d)",
    rf"{_DAY}(?: of)? {_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"{_CUE}{_MONTH}",
    rf"{_CUE}{_YEAR}",
)
_RELATIVES = _compiled(
    r"(?P<today>today|tonight|this (?:morning|afternoon|evening))\b",
    r"(?P<yesterday>yesterday|last night)\b",
    rf"(?:on|last|this|since) (?P<weekday>{'|'.join(_WEEKDAYS)})\b",
    rf"{_COUNT} {_UNIT} (?P<ago>ago)\b",
    rf"(?P<which>this|last|past) (?:{_COUNT} )?{_UNIT}",
)


@dataclass(frozen=True, slots=True)
class Period:
    start: datetime
    end: datetime
    # No year was named, so the same days of earlier years count too.
    yearly: bool = False

    @property
    def reach(self) -> tuple[datetime, datetime]:
        """When something said about this period was probably said."""
        return self.start - _ZONE_SLACK, self.end + _TOLD_WITHIN

    def closeness(self, moment: datetime) -> float:
        """1 within the period, fading after it: people tell of things a little later."""
        since_start = moment - self.start + _ZONE_SLACK
        if self.yearly:
            since_start %= timedelta(days=365.25)
        if since_start < timedelta(0):
            return 0
        late = since_start - (self.end - self.start) - 2 * _ZONE_SLACK
        return 1 if late <= timedelta(0) else 0.7 * math.exp(-late / _TOLD_WITHIN)


def named_in(question: str, now: datetime) -> Period | None:
    for patterns, read in ((_DATES, _date), (_RELATIVES, _relative)):
        for pattern in patterns:
            if (found := pattern.search(question)) and (period := read(found.groupdict(), now)):
                lead = question[: found.start()].lower().split()[-1:] + found[0].lower().split()
                return Period(period.start, now) if "since" in lead else period
    return None


def _date(parts: dict[str, str | None], now: datetime) -> Period | None:
    month_text, day, year = parts.get("month"), parts.get("day"), parts.get("year")
    if month_text is None:
        start = datetime(int(year or now.year), 1, 1, tzinfo=UTC)
        return Period(start, start.replace(year=start.year + 1))
    month = int(month_text) if month_text.isdigit() else _month_number(month_text)
    is_ahead = (month, int(day or 1)) > (now.month, now.day)
    try:
        start = datetime(int(year or now.year - is_ahead), month, int(day or 1), tzinfo=UTC)
    except ValueError:
        return None
    end = start + _DAY_LONG if day else (start + 31 * _DAY_LONG).replace(day=1)
    return Period(start, end, yearly=year is None)


def _month_number(name: str) -> int:
    return _SHORT_MONTHS.index(name[:3].lower()) + 1


def _relative(parts: dict[str, str | None], now: datetime) -> Period:
    said = {name: text.lower() for name, text in parts.items() if text}
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if "unit" not in said:
        back = int("yesterday" in said)
        if "weekday" in said:
            back = (today.weekday() - _WEEKDAYS.index(said["weekday"])) % 7 or 7
        return Period(today - back * _DAY_LONG, today - (back - 1) * _DAY_LONG)

    unit = _UNIT_DAYS[said["unit"]] * _DAY_LONG
    count_text = said.get("count", "a")
    span = unit * (int(count_text) if count_text.isdigit() else _COUNTS.index(count_text) + 1)
    if "ago" in said:
        return Period(now - span - unit / 2, now - span + unit / 2)
    if "count" in said or said["which"] == "past":
        return Period(now - span, now)
    current = _start_of(said["unit"], today)
    if said["which"] == "this":
        return Period(current, now)
    return Period(_start_of(said["unit"], current - _DAY_LONG), current)


def _start_of(unit: str, day: datetime) -> datetime:
    if unit == "week":
        return day - day.weekday() * _DAY_LONG
    if unit == "month":
        return day.replace(day=1)
    return day.replace(month=1, day=1) if unit == "year" else day

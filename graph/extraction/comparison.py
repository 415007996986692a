"""Compare two statements. A missed match costs a duplicate, a false one a fact, so doubt is no."""

import hashlib
import re
from enum import StrEnum

from graph.extraction.names import category
from graph.extraction.reading import Reading, Tokens, read
from graph.extraction.vocabulary import COMMON_WORDS, MONTH, WEEKDAY, pattern, words

_MOST_TERMS = 32
_LONGEST_TERM = 60
_QUANTITY = pattern(rf"""
    [-~^v]?\d.*|[$€£¥%]|{WEEKDAY}s?|{MONTH}|[ap]m|[kmgt]b|ms|k|hourly|daily|nightly|weekly|monthly
    |(?:second|minute|hour|day|week|month|year)s?
""")
_VERBS = words("""
    is are am be use need require allow listen run runs ship ships start starts end ends open opens
    close closes expire expires live go goes meet meets cost costs take takes last lasts indent
""")
# After the verb, these begin the circumstances in which a statement holds.
_CIRCUMSTANCE = words("for in when during before after while since until")
_PREPOSITIONS = words("at on in")
_USING = {("use",), *((verb, "on") for verb in ("host", "run", "deploy", "are")), ("deploy", "to")}
_THIS_PROJECT = pattern("(?:in|for) this (?:repo|repository|project|codebase)")
_OPPOSITES = [
    frozenset(pair.split("/"))
    for pair in words("""
        on/off enabled/disabled enable/disable with/without like/dislike love/hate use/avoid
        tabs/spaces allowed/forbidden required/optional public/private true/false dark/light
    """)
]
# Things of which there is one, so that naming another replaces it.
_SLOTS = words("""
    name editor shell database timezone owner lead manager contact provider host server region
    branch url address email endpoint framework language licence license currency client vendor
    codename
""")


class Relation(StrEnum):
    SAME = "same"
    CORRECTS = "corrects"
    CONFLICTS = "conflicts"
    UNRELATED = "unrelated"


def fingerprint(statement: str) -> str:
    """Equal exactly when two statements are `SAME`."""
    return hashlib.sha256("\n".join(read(statement).tokens).encode()).hexdigest()[:32]


def subject_terms(statement: str) -> list[str]:
    """Index keys: two statements can correct or conflict only if they share one."""
    return _terms(read(statement))


def compare(earlier: str, later: str, *, is_correction: bool = False) -> Relation:
    """How `later` stands to `earlier`.

    `is_correction` says that `later` was offered as one, in words that it no longer holds.
    """
    old, new = read(earlier), read(later)
    if old.tokens == new.tokens:
        return Relation.SAME
    if old.tentative or new.tentative or set(_terms(old)).isdisjoint(_terms(new)):
        return Relation.UNRELATED
    revises = is_correction or new.revises
    if _rejects(new, old):
        # "X, not Y" and "Y, not X" may be two standing opinions.
        clear = revises or not old.rejected
    elif _denies(old.claim, new.claim) or _gives_another_value(old, new):
        clear = revises or new.says_now
    elif _ends_on_another_time(old.claim, new.claim):
        clear = revises
    elif _names_a_rival(old, new) or _reverses_preference(old.claim, new.claim):
        # "We now use Rust" may add to "We use Python"; "for the parser" leaves room for only one.
        clear = revises or (new.says_now and "for" in new.claim)
    elif revises and _serve_one_purpose(old.claim, new.claim):
        # Several things can serve one purpose, so this is for a person to judge.
        clear = False
    elif _rejects_loosely(new, old):
        clear = revises and len(new.claim) == 2 and _is_about_the_project(old, new.rejected)
    else:
        return Relation.UNRELATED
    return Relation.CORRECTS if clear else Relation.CONFLICTS


def _terms(reading: Reading) -> list[str]:
    tokens = [token.lower() for token in reading.claim + reading.rejected]
    terms = [token for token in tokens if token not in COMMON_WORDS and len(token) > 1]
    terms += [f"kind:{kind}" for token in tokens if (kind := category(token))]
    terms += sorted(f"kind:{min(pair)}" for pair in _OPPOSITES if not pair.isdisjoint(terms))
    return list(dict.fromkeys(term[:_LONGEST_TERM] for term in terms))[:_MOST_TERMS]


def _difference(old: Tokens, new: Tokens) -> tuple[Tokens, Tokens, Tokens, Tokens]:
    """The shared opening, each one's own middle, and the shared ending."""
    shortest = min(len(old), len(new))
    start = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    room = shortest - start
    end = next((i for i in range(room) if old[-1 - i] != new[-1 - i]), room)
    return (
        old[:start],
        old[start : len(old) - end],
        new[start : len(new) - end],
        old[len(old) - end :],
    )


def _rejects(new: Reading, old: Reading) -> bool:
    """Whether `old` is `new` with the rejected alternative in place of the chosen one."""
    if not new.rejected or "not" in new.claim:
        return False
    claim = old.claim
    if claim[:2] in _USING and new.claim[:1] == ("use",):
        claim = ("use", *claim[2:])
    opening, was, now, ending = _difference(claim, new.claim)
    if not (opening and was and 0 < len(now) <= len(was) + 1 and _CIRCUMSTANCE.isdisjoint(now)):
        return False
    # The rejected words may repeat their neighbours: "port 5433, not port 5432".
    return set(was) <= set(new.rejected) <= {opening[-1], *was, *ending[:1]}


def _rejects_loosely(new: Reading, old: Reading) -> bool:
    """Whether `new` rejects a part of `old`, opens as it does, and adds only what it chooses."""
    added = set(new.claim) - set(old.claim) - COMMON_WORDS
    return (
        bool(new.rejected)
        and set(new.rejected) <= set(old.claim)
        and new.claim[:1] == old.claim[:1]
        and len(added) == 1
        and "not" not in old.claim + new.claim
    )


def _is_about_the_project(old: Reading, choice: Tokens) -> bool:
    """Whether it says no more than "use X in this project"."""
    return old.claim[:-3] == ("use", *choice) and bool(
        _THIS_PROJECT.fullmatch(" ".join(old.claim[-3:]))
    )


def _serve_one_purpose(old: Tokens, new: Tokens) -> bool:
    """As in "use X for Z" and "use Y for Z", unless X and Y are known to differ in kind."""
    opening, was, now, ending = _difference(old, new)
    return (
        opening == ("use",)
        and ending[:1] in (("for",), ("as",))
        and bool(was and now)
        and _CIRCUMSTANCE.isdisjoint(was + now)
        and len({*map(category, was + now)} - {""}) < 2
    )


def _denies(old: Tokens, new: Tokens) -> bool:
    _, was, now, _ = _difference(old, new)
    return {was, now} in ({(), ("not",)}, {(), ("no",)})


def _gives_another_value(old: Reading, new: Reading) -> bool:
    """Whether both fill the same slot, which holds one value, differently."""
    opening, was, now, ending = _difference(_singular(old.claim), _singular(new.claim))
    verbs = [index for index, token in enumerate(opening) if token in _VERBS]
    if not (was and now and verbs) or "not" in opening:
        return False
    # "Use tabs in version 2" differs from "…in version 3" in where it holds, not in its value.
    complement = opening[verbs[-1] + 1 :]
    if opening[verbs[-1]] != "use" and _PREPOSITIONS.intersection(complement[:1]):
        complement = complement[1:]
    if not (_CIRCUMSTANCE | _PREPOSITIONS).isdisjoint(complement):
        return False
    if _is_quantity(was) and _is_quantity(now):
        return True
    holds_one = opening[-2:] == ("live", "in") or (
        opening[-1] == "is" and not _SLOTS.isdisjoint(opening[-2:])
    )
    return holds_one and not ending and _is_name(was, old) and _is_name(now, new)


def _ends_on_another_time(old: Tokens, new: Tokens) -> bool:
    """Whatever the verb: "deploy on Tuesdays", "keep backups for 30 days"."""
    opening, was, now, ending = _difference(_singular(old), _singular(new))
    return (
        opening[-1:] in (("on",), ("at",), ("for",), ("every",), ("after",))
        and "not" not in opening
        and bool(was and now)
        # In "close at 5pm on Mondays", the day says when the statement holds.
        and not any(map(_QUANTITY.fullmatch, opening))
        # A bare number may name a thing, as in "work on 2".
        and all(_is_quantity(v + ending) and not "".join(v + ending).isdigit() for v in (was, now))
    )


def _singular(tokens: Tokens) -> Tokens:
    """Make "2 approvals" and "1 approval" differ only in their number."""
    return tuple(
        token.removesuffix("s")
        if index and tokens[index - 1].isdigit() and len(token) > 3
        else token
        for index, token in enumerate(tokens)
    )


def _is_quantity(tokens: Tokens) -> bool:
    values = tokens[1:] if tokens[0] in ("at", "on") else tokens
    return bool(values) and all(_QUANTITY.fullmatch(token) for token in values)


def _is_name(tokens: Tokens, reading: Reading) -> bool:
    return all(
        token in reading.names or category(token) or re.search(r"\w[./@]\w|[a-z]-\d", token)
        for token in tokens
    )


def _names_a_rival(old: Reading, new: Reading) -> bool:
    opening, was, now, _ = _difference(old.claim, new.claim)
    if len(was) != 1 or len(now) != 1 or "not" in opening:
        return False
    if {*was, *now} in _OPPOSITES:
        return _CIRCUMSTANCE.isdisjoint(opening[-1:])
    chooses = opening[-1:] in (("use",), ("prefer",)) or opening[-2:] in {
        *_USING,
        ("written", "in"),
    }
    return chooses and category(was[0]) == category(now[0]) != ""


def _reverses_preference(old: Tokens, new: Tokens) -> bool:
    opening, was, now, _ = _difference(old, new)
    return (
        opening[-1:] == ("prefer",)
        and sorted(was) == sorted(now)
        and not {"over", "to"}.isdisjoint(was)
    )

"""Seeded, awkward input: texts for parsers, and variables for any root field."""

import base64
import json
import os
import re
from collections import defaultdict

from graphql import (
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_list_type,
    is_non_null_type,
    is_required_argument,
    is_required_input_field,
)

SEED = int(os.environ.get("FUZZ_SEED", 1))
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 4))
WORD = "plankton"
PIECES = [
    *" \t\n\r\x0b\x1c\x7f\x85\xa0\u2028\u200b\u200d\u202e\ufeff\uffff\u0301\ufe0f\U0010ffff",
    *"'\"\\`%_*#|^~&!?:;,./-+=$@<>()[]{}“”’…İßẞǅﬃﷺΣ²½٣①中。😀𝒜",
    *(
        "\r\n",
        "\n\n",
        "---\n",
        "```",
        "[[",
        "]]",
        "![[",
        "](",
        "%%",
        "<!--",
        "..",
        "../",
        "\\u0000",
    ),
    *("a: [", "tags: ", "aliases: ", "date: ", "&a ", "*a", "!!set ", "? ", "- ", ".nan", ".md"),
    *("https://", "git@", "http://[", ":99999", "password=", "Bearer ", "OR", "NOT ", "null"),
    *("0", "1", "31", "9999", "9" * 30, "0001-01-01", "9999-12-31", "2023-02-30", "1e999"),
    *(" days ago", " years ago", "last ", "since ", "before ", "between ", " and ", " in ", "May "),
    *("I prefer ", "We decided to use ", "Always ", " never ", " instead of ", " until ", ". "),
    *(WORD, f" {WORD} ", f"{WORD} page", f"[[{WORD} page]]", f"#{WORD}", "Postgres", "src/a.py"),
]
PLAIN = [WORD, f"{WORD} notes", f"{WORD} page", f"{WORD} note.md", f"/{WORD}", "#12ab34", "b.md"]
LENGTHS = [64, 100, 199, 200, 255, 500, 1000, 3000, 20_000]
SCALARS = {
    "Boolean": ([True, False], [True, False]),
    "Int": ([1, 2, 3, 200], [0, -1, 100, 201, 5000, 2**31 - 1, -(2**31), 2**31]),
    "Float": ([0.5, 1], [0, -0.0, -1, 5e-324, 1e-46, 1e39, 1.7e308, 1 - 1e-16, 10**400]),
    "DateTime": (
        ["2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"],
        [
            *("0001-01-01T00:00:00Z", "0001-01-01T00:00:01Z", "0001-01-01T00:00:00+23:59"),
            *("9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:58Z", "9999-12-31T23:59:59-23:59"),
            *("1969-12-31", "2020-W01-1", "2016-12-31T23:59:60Z", "infinity", "", 0),
        ],
    ),
    "JSON": ([{}], [{"": [[{"\\": None}]]}, [1e308, 2**70], "\\u0000"]),
}
# The first letter of the ids that a slot takes, by how its name starts.
KINDS = {"workspace": "w", "project": "j", "user": "u", "vault": "v", "run": "r", "page": "p"}
ID = re.compile(r"\b[a-z]_[0-9a-f]{20}\b")
CURSOR = re.compile(r'"\w*[cC]ursor": "([^"]+)"')


def awkward_text(random):
    if random.random() < 0.15:
        return random.choice(["", " ", "\n\t", "\u200b"])
    if random.random() < 0.15:
        # Varied, because PostgreSQL compresses a repetitive value until it fits in an index.
        first = random.choice([0x61, 0x3B1, 0x4E00, 0x20000, 0xFDF0])
        letters = [chr(first + offset) for offset in range(2000 if first == 0x20000 else 12)]
        return "".join(random.choices(letters, k=random.choice(LENGTHS)))
    text = "".join(random.choices(PIECES, k=random.choice([0, 1, 1, 2, 3, 5, 10, 40])))
    return (text * 5000)[: random.choice(LENGTHS)] if random.random() < 0.1 else text


class Fuzzer:
    """Most values are plausible, so that the awkward ones get past the checks before them."""

    def __init__(self, random):
        self.random = random
        self.ids = defaultdict(list)
        # Ids that are never used, so that the callers do not lock themselves out.
        self.spared = set()
        self.cursors = [""]
        # The variables of the calls that succeeded, by field. Later calls vary them.
        self.accepted = defaultdict(list)
        # The kind of id that the present call gets where a slot's name does not say.
        self._kind = "e"

    def notice(self, data):
        text = json.dumps(data, default=str)
        for found in dict.fromkeys(ID.findall(text)):
            if found not in self.spared and found not in self.ids[found[0]]:
                self.ids[found[0]].append(found)
        self.cursors += CURSOR.findall(text)[:2]

    def variables(self, call, like=None):
        earlier = self.accepted[call.name]
        if not like and earlier and self.random.random() < 0.9:
            like = self.random.choice(earlier)
        self._kind = self.random.choice([*sorted(self.ids), *"ccpp"])
        return self._object(call.field.args, is_required_argument, like)

    def _object(self, parts, is_required, like):
        """A fresh object, or `like` with a part or two changed."""
        chance, made = self.random.random, dict(like or {})
        changed = self.random.choices(list(parts), k=1 + (chance() < 0.3)) if parts else []
        for name, part in parts.items():
            if name in changed if like else (is_required(part) or chance() < 0.15):
                made[name] = self._value(name, part.type, made.get(name), 0.6 if like else 0.1)
        return made

    def _value(self, name, given_type, like, oddness):
        random, inner = self.random, get_nullable_type(given_type)
        if random.random() < (0.003 if is_non_null_type(given_type) else 0.08):
            return None
        if is_list_type(inner):
            like = like[0] if like else None
            size = random.choice([0, 1, 1, 1, 1, 2, 3])
            items = [self._value(name, inner.of_type, like, oddness) for _ in range(size)]
            return items * random.choice([1, 1, 2])
        if is_input_object_type(inner):
            return self._object(inner.fields, is_required_input_field, like)
        if is_enum_type(inner):
            return random.choice(list(inner.values))
        odd = random.random() < oddness
        if inner.name in SCALARS:
            return random.choice(SCALARS[inner.name][odd])
        if name == "after":
            return self._cursor()
        if inner.name == "ID":
            return self._id(name, like if isinstance(like, str) else None)
        if odd:
            return awkward_text(random)
        return random.choice(PLAIN) + random.choice(["", "", str(random.randrange(1000))])

    def _id(self, name, like):
        random = self.random
        if random.random() < 0.05:
            return random.choice([awkward_text(random), f"{random.choice('cemrw')}_{'0' * 20}"])
        named = (kind for start, kind in KINDS.items() if name.startswith(start))
        kind = next(named, (like or self._kind)[0])
        if kind not in self.ids or random.random() < 0.15:
            kind = random.choice(sorted(self.ids))
        # The earliest are the furnished ones, which have most that depends on them.
        return random.choice(self.ids[kind][: random.choice([1, 8, None])])

    def _cursor(self):
        """Any list's cursor, or one that is made up."""
        random = self.random
        if random.random() < 0.5:
            return random.choice(self.cursors)
        parts = [*SCALARS["DateTime"][1], *SCALARS["Int"][1], 1e308, -1e308, None, [], "\0", "e_0"]
        made_up = json.dumps(random.choices(parts, k=random.randint(0, 3)))
        return base64.urlsafe_b64encode(made_up.encode()).decode()

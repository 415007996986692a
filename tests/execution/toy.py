"""A small schema with every kind of declaration and every way to fail, over a store in memory."""

from __future__ import annotations

import asyncio
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from typing import Annotated

import strawberry
from strawberry.scalars import JSON

from graph.errors import Conflict, Forbidden, NotFound, Unauthenticated
from graph.limits import Limits
from resolvers.execution import Source, action, column, computed, make_schema, relation, root
from resolvers.execution.errors import refusal
from resolvers.execution.executor import PlannedExecutor
from resolvers.execution.runner import Runner

SIZE = 30
KINDS = ("Cat", "Dog", "Fish")
TOKEN = "secret"


class Store:
    """Stands in for a session, and notes each thing that it is asked to do."""

    def __init__(self, token=TOKEN):
        self.token = token
        self.names = {number: f"pet {number}" for number in range(SIZE)}
        self.calls = []

    def _check(self):
        if self.token != TOKEN:
            raise Unauthenticated("Wrong token.")

    async def authenticate(self):
        self.calls.append("authenticate")
        self._check()

    async def write(self, change):
        self.calls.append("write")
        self._check()
        return await change()

    async def call(self, name):
        self.calls.append(name)
        await asyncio.sleep(0)

    async def close(self):
        self.calls.append("close")


@strawberry.enum
class Mood(StrEnum):
    CALM = "calm"
    WILD = "wild"


def whole(db, number):
    return {
        "id": number,
        "kind": KINDS[number % 3],
        "name": db.names[number],
        "nickname": None if number % 2 else f"nick {number}",
        "owner": None if number % 5 == 0 else number % 4,
        "mood": "unheard of" if number == 13 else ("calm", "wild")[number % 2],
        "age": 2**40 if number == 17 else number,
        "chip": None if number % 11 == 0 else f"chip {number}",
        "born": datetime(2020, 1, 1 + number, tzinfo=UTC),
        "toys": ["ball", None] if number % 7 == 0 else "not a list" if number == 8 else ("rope",),
    }


def pet(db, number):
    """Some rows are whole, and the others have only their key."""
    number %= SIZE
    if number % 4 == 0:
        return whole(db, number)
    return {"id": number, "kind": "Dragon" if number == 29 else KINDS[number % 3]}


async def load_pets(db, numbers):
    await db.call("pets")
    return [
        None if number == 19 else Forbidden("Not yours.") if number == 23 else whole(db, number)
        for number in numbers
    ]


async def load_owners(db, keys):
    await db.call("owners")
    return [None if key == 3 else {"id": str(key), "name": f"owner {key}"} for key in keys]


async def load_friends(db, numbers, first: int = 2, mood: Mood | None = None):
    await db.call("friends")
    step = 7 if mood is Mood.WILD else 3
    return [
        {"nodes": [pet(db, number + step * (n + 1)) for n in range(min(first, number % 4 + 1))]}
        for number in numbers
    ]


async def load_litters(db, keys):
    await db.call("litters")
    return [[[pet(db, number + 1), None], [], [pet(db, len(name))]] for number, name in keys]


async def load_nothing(db, keys, coded: bool = True):
    raise NotFound("Nothing is there.") if coded else RuntimeError("the password is hunter2")


def half(row):
    if row["id"] % 9 == 1:
        raise Conflict("It will not be halved.")
    return row["id"] / 2


PETS = Source("id", load_pets)


@strawberry.type
class Owner:
    id: strawberry.ID = column(description="")
    name: str = column(description="")
    absent: str | None = column(description="")


@strawberry.interface
class Pet:
    id: strawberry.ID = column(description="")
    name: str = column(source=PETS, description="")
    nickname: str | None = column(source=PETS, description="")
    mood: Mood | None = column(source=PETS, description="")
    half: float | None = computed(half, description="")
    owner: Owner | None = relation(key="owner", load=load_owners, source=PETS, description="")
    friends: Friends = relation(key="id", load=load_friends, description="")
    broken: Pet | None = relation(key="id", load=load_nothing, description="")

    @classmethod
    def resolve_type(cls, row, *_):
        return row["kind"]


@strawberry.type
class Cat(Pet):
    age: int = column(source=PETS, description="")
    tag: str = column("chip", source=PETS, description="")
    itself: Cat = computed(lambda row: row, description="")


@strawberry.type
class Dog(Pet):
    age: int = column(source=PETS, description="")
    toys: list[str] | None = column(source=PETS, description="")
    keeper: Owner = relation(key="owner", load=load_owners, source=PETS, description="")
    litters: list[list[Pet | None]] | None = relation(
        key=("id", "name"), load=load_litters, source=PETS, description=""
    )


@strawberry.type
class Fish(Pet):
    born: datetime = column(source=PETS, description="")
    wet: bool = computed(lambda _: True, description="")


@strawberry.type
class Friends:
    nodes: list[Pet] = column(description="")
    count: int = computed(lambda row: len(row["nodes"]), description="")


@strawberry.input
class Note:
    text: str = "plain"
    due_at: datetime | None = None
    moods: list[Mood] | None = None
    extra: JSON | None = None
    title: strawberry.Maybe[str] = None
    replies: list[Note] | None = None


def number_of(id):
    if not id.isdigit():
        raise NotFound(f"No pet {id}.")
    return int(id) % SIZE


async def one(db, id: strawberry.ID):
    await db.call("one")
    return pet(db, number_of(id))


async def some(db, ids: list[strawberry.ID]):
    return [pet(db, int(id)) if id.isdigit() else None for id in ids]


async def page(db, first: int = 5, start: Annotated[int, strawberry.argument(name="from")] = 0):
    return {"nodes": [pet(db, start + number) for number in range(first)]}


async def echo(db, notes: list[Note]):
    return repr(notes)


async def give_name(db, id: strawberry.ID, name: str):
    db.names[number_of(id)] = name
    return {"id": number_of(id), "kind": KINDS[number_of(id) % 3]}


@strawberry.type
class Query:
    pet: Pet | None = root(one, description="")
    pets: list[Pet | None] = root(some, description="")
    page: Friends | None = root(page, description="")
    echo: str = root(echo, description="")
    version: int = computed(lambda _: 1, description="")


@strawberry.type
class Mutation:
    rename: Pet | None = action(give_name, description="")
    insist: Pet = action(give_name, description="")


@cache
def schema(planned=True):
    return make_schema(Query, Mutation, [Cat, Dog, Fish], PlannedExecutor if planned else None)


class Toy:
    """Has what the HTTP endpoint needs of an Api and of its database."""

    def __init__(self, planned=True, **limits):
        self.limits = Limits(**limits)
        self.runner = Runner(schema(planned), self.limits)
        self.database = self

    def session(self, token):
        self.store = Store(token)
        return self.store

    async def execute(self, document, variables=None, name=None, token=TOKEN):
        try:
            return await self.runner.run(self.session(token), document, variables, name)
        except Exception as error:
            return refusal(error)

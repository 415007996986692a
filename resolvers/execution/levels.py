"""Runs a plan on all the rows of a level at once.

Nothing here knows where a value stands in the response. A failure is left in the value's place,
as the exception itself, and `failures` looks for it afterwards if there was one.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress, islice
from types import NoneType
from typing import Any

from graphql import GRAPHQL_MAX_INT, GRAPHQL_MIN_INT
from graphql.pyutils import is_iterable

from graph.errors import LimitExceeded
from graph.limits import Limits
from resolvers.execution.context import Arguments, Context, Load
from resolvers.execution.cost import characters_in, check_size
from resolvers.execution.declarations import read_either
from resolvers.execution.plan import Field, Items, Leaf, Objects, Shape

Out = dict[str, Any]
Receiver = Callable[[list[Any]], None]

LISTS = {list, tuple}
_CONTAINERS = {dict, *LISTS}
INTS = range(GRAPHQL_MIN_INT, GRAPHQL_MAX_INT + 1)
# The classes seen so far whose instances are neither null nor a failure.
_value_classes: set[type] = set()


@dataclass(slots=True)
class _Batch:
    load: Load
    arguments: Arguments
    loaded: dict[Any, Any]
    waiting: list[tuple[list[Any], Receiver]]


class Levels:
    """Resolves some root fields and all that is selected under them."""

    def __init__(self, context: Context, arguments: list[Arguments], limits: Limits) -> None:
        self.context = context
        self.arguments = arguments
        self.limits = limits
        self.batches: dict[Load, list[_Batch]] = {}
        self.queue: deque[_Batch] = deque()
        self.objects = self.characters = 0
        # Whether a failure or a forbidden null may have been left anywhere.
        self.failed = False
        # The name of each object's type, where its field leaves that open.
        self.typed: list[tuple[list[Out], list[Any]]] = []

    async def run(self, fields: list[Field], data: Out) -> None:
        context = self.context
        self.failed = False
        self.typed.clear()
        size_before = self.objects, self.characters
        try:
            for field in fields:
                if field.root is None:
                    self._read(field, [data], [context.event])
                    continue
                arguments = self.arguments[field.call]
                try:
                    if field.root.writes:
                        value = await context.write(field.root.resolve, arguments)
                    else:
                        value = await field.root.resolve(context.db, **arguments)
                except Exception as error:
                    value = error
                [data[field.key]] = self._complete(field.shape, [value])
            # One connection runs one statement at a time, so nothing is gained by overlapping.
            while self.queue:
                await self._load(self.queue.popleft())
            self._check_size()
        except LimitExceeded as error:
            self.failed = True
            # All of this is dropped, and takes no room from the fields that follow.
            self.objects, self.characters = size_before
            data.update(dict.fromkeys([field.key for field in fields], error))
        finally:
            # What was loaded may be out of date after the next write.
            self.batches.clear()
            self.queue.clear()

    def _check_size(self, coming: int = 0) -> None:
        check_size(self.objects + coming, self.characters, self.limits)

    def _request(self, load: Load, arguments: Arguments, keys: list[Any], then: Receiver) -> None:
        batches = self.batches.setdefault(load, [])
        for batch in batches:
            if batch.arguments == arguments:
                break
        else:
            batches.append(batch := _Batch(load, arguments, {None: None}, []))
        if not batch.waiting:
            self.queue.append(batch)
        batch.waiting.append((keys, then))

    async def _load(self, batch: _Batch) -> None:
        waiting, batch.waiting, loaded = batch.waiting, [], batch.loaded
        wanted = [
            key
            for key in dict.fromkeys(chain.from_iterable([keys for keys, _ in waiting]))
            if key not in loaded and not isinstance(key, Exception)
        ]
        if wanted:
            try:
                values = await batch.load(self.context.db, wanted, **batch.arguments)
                loaded.update(zip(wanted, values, strict=True))
            except Exception as error:
                loaded.update(dict.fromkeys(wanted, error))
        for keys, then in waiting:
            # A failure in place of a key becomes its value.
            then(list(map(loaded.get, keys, keys, strict=True)))

    def _fill(self, fields: list[Field], outs: list[Out], rows: Sequence[Any]) -> None:
        for field in fields:
            name = field.text
            if name is not None:
                # Most fields are text that the row has, and take this one pass.
                key, names, characters = field.key, field.names, 0
                pairs = zip(outs, rows)  # noqa: B905 (the keyword is slow)
                try:
                    if names:
                        for out, row in pairs:
                            out[key] = names[row[name]]
                        continue
                    for out, row in pairs:
                        out[key] = value = row[name]
                        if type(value) is str:
                            characters += len(value)
                        elif value is not None or field.shape.required:
                            break
                    else:
                        self.characters += characters
                        continue
                except LookupError, TypeError:
                    pass
            self._read(field, outs, rows)

    def _read(self, field: Field, outs: list[Out], rows: Sequence[Any]) -> None:
        try:
            values = list(map(field.read, rows))
        except Exception:
            if source := field.source:
                columns = field.columns
                if isinstance(columns, str):
                    lacking = [columns not in row for row in rows]
                else:
                    lacking = [any(name not in row for name in columns) for row in rows]
                keys = _each(source.key_of, rows)
                if not all(lacking):
                    keys = [
                        key if lacks else None for key, lacks in zip(keys, lacking, strict=True)
                    ]
                then = partial(self._read_loaded, field, outs, rows, lacking)
                self._request(source.load, {}, keys, then)
                return
            values = _each(field.read, rows)
        self._deliver(field, outs, values)

    def _read_loaded(
        self,
        field: Field,
        outs: list[Out],
        rows: Sequence[Any],
        lacking: list[bool],
        loaded: list[Any],
    ) -> None:
        def read(row: Any, lacks: bool, more: Any) -> Any:
            if not lacks:
                return field.read(row)
            return more if isinstance(more, Exception) else read_either(field.columns, row, more)

        try:
            # Rows that lacked nothing, and rows that were not found, have None here.
            values = list(map(field.read, loaded)) if isinstance(field.columns, str) else None
        except Exception:
            values = None
        self._deliver(field, outs, values or _each(read, rows, lacking, loaded))

    def _deliver(self, field: Field, outs: list[Out], values: list[Any]) -> None:
        if field.load is None:
            self._store(field, outs, values)
        else:
            then = partial(self._store, field, outs)
            self._request(field.load, self.arguments[field.call], values, then)

    def _store(self, field: Field, outs: list[Out], values: list[Any]) -> None:
        key = field.key
        for out, value in zip(outs, self._complete(field.shape, values), strict=True):
            out[key] = value

    def _complete(self, shape: Shape, values: list[Any]) -> list[Any]:
        """What the response holds for each value. Objects may still wait for a load."""
        classes = set(map(type, values))
        if not classes <= _value_classes:
            absent = {each for each in classes if issubclass(each, (NoneType, Exception))}
            _value_classes.update(classes - absent)
            if absent:
                self.failed |= shape.required or absent != {NoneType}
                present = [value for value in values if type(value) not in absent]
                done = iter(self._complete(shape, present))
                return [value if type(value) in absent else next(done) for value in values]
        if not values:
            return values
        if type(shape) is Objects:
            return self._complete_objects(shape, values)
        if type(shape) is Items:
            return self._complete_lists(shape, values, classes)
        assert type(shape) is Leaf
        if not classes.isdisjoint(_CONTAINERS):
            self.characters += sum(map(characters_in, values))
        if len(classes) == 1 and shape.ready in classes:
            if shape.ready is str:
                self.characters += sum(map(len, values))
            if shape.ready is not int or (min(values) in INTS and max(values) in INTS):
                return values
        try:
            return list(map(shape.serialize, values))
        except Exception:
            self.failed = True
            return _each(shape.kind.coerce_output_value, values)

    def _complete_lists(self, shape: Items, lists: list[Any], classes: set[type]) -> list[Any]:
        if not classes <= LISTS:
            return self._complete(shape, _each(_as_list, lists))
        self._check_size(sum(map(len, lists)))
        done = self._complete(shape.item, list(chain.from_iterable(lists)))
        if len(lists) == 1:
            return [done]
        items = iter(done)
        return [list(islice(items, len(each))) for each in lists]

    def _complete_objects(self, shape: Objects, rows: list[Any]) -> list[Any]:
        self.objects += len(rows)
        self.characters += len(rows) * shape.key_characters
        self._check_size()
        selections, resolve_type = shape.selections, shape.resolve_type
        if resolve_type is None:
            [selection] = selections.values()
            copy = selection.template.copy
            outs = [copy() for _ in rows]
            self._fill(shape.common, outs, rows)
            return outs
        try:
            names = [resolve_type(row, None, None) for row in rows]
            outs = [selections[name].template.copy() for name in names]
        except Exception:
            found = _each(lambda row: selections[resolve_type(row, None, None)] and row, rows)
            return self._complete(shape, found)
        self.typed.append((outs, names))
        self._fill(shape.common, outs, rows)
        for name, fields in shape.particular.items():
            if name in names:
                chosen = [each == name for each in names]
                self._fill(fields, list(compress(outs, chosen)), list(compress(rows, chosen)))
        return outs


def _each(function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """`map`, with each exception left in place of its result."""
    try:
        return list(map(function, *columns, strict=True))
    except Exception:
        results = []
        for arguments in zip(*columns, strict=True):
            try:
                results.append(function(*arguments))
            except Exception as error:
                results.append(error)
        return results


def _as_list(value: Any) -> list[Any]:
    if not is_iterable(value):
        raise TypeError(f"Expected a list, not {type(value).__name__}.")
    return list(value)

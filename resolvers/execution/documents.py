"""Reads a document: parses it, refuses it if it is too large, and validates it."""

from dataclasses import dataclass

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    GraphQLSchema,
    GraphQLSyntaxError,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    TokenKind,
    VariableNode,
    get_operation_ast,
    parse,
    specified_rules,
    validate,
)
from graphql.execution.collect_fields import FragmentDetails
from graphql.validation.validate import ValidationAbortedError
from strawberry.schema.validation_rules.maybe_null import MaybeNullValidationRule
from strawberry.schema.validation_rules.one_of import OneOfInputValidationRule

from graph.errors import BadInput, LimitExceeded
from graph.limits import Limits
from resolvers.execution.errors import InvalidRequest

RULES = (*specified_rules, MaybeNullValidationRule, OneOfInputValidationRule)
MOST_ERRORS = 20
# Of brackets, and of fields and fragments together. Python's stack sets this limit.
DEEPEST_NESTING = 100
BRACKETS = {
    TokenKind.BRACE_L: 1,
    TokenKind.BRACKET_L: 1,
    TokenKind.BRACE_R: -1,
    TokenKind.BRACKET_R: -1,
}


@dataclass(frozen=True, slots=True)
class Operation:
    definition: OperationDefinitionNode
    fragment_definitions: dict[str, FragmentDefinitionNode]
    fragments: dict[str, FragmentDetails]
    # The variables of @skip and @include, which decide what is selected.
    conditions: tuple[str, ...]
    tokens: int


def read_operation(schema: GraphQLSchema, text: str, name: str | None, limits: Limits) -> Operation:
    document = _parse(text, limits)
    _check_tokens(document, limits)
    survey = _Survey(document, limits)
    errors = validate(schema, document, RULES, max_errors=MOST_ERRORS)
    if len(errors) == 1 and isinstance(errors[0], ValidationAbortedError):
        raise LimitExceeded("The document repeats too much. Select each field and fragment once.")
    if errors:
        raise InvalidRequest(errors)
    definition = get_operation_ast(document, name)
    if definition is None:
        problem = "Name one of its operations" if name is None else f"It has no operation {name!r}"
        raise BadInput(
            f"Cannot tell what to run in this document. {problem}.", field="operationName"
        )
    return Operation(
        definition,
        survey.fragments,
        {key: FragmentDetails(fragment, None) for key, fragment in survey.fragments.items()},
        tuple(survey.conditions[id(definition)]),
        document.token_count,
    )


def _parse(text: str, limits: Limits) -> DocumentNode:
    advice = "Send long values as variables, or split the request."
    if len(text) > limits.document_characters:
        raise LimitExceeded(
            f"A document may have {limits.document_characters:,} characters. {advice}"
        )
    # Each error's location is found by counting the lines before it.
    if max(text.count("\n"), text.count("\r")) > limits.document_lines:
        raise LimitExceeded(f"A document may have {limits.document_lines:,} lines. {advice}")
    try:
        return parse(text, max_lexical_tokens=limits.document_tokens)
    except GraphQLError as error:
        if isinstance(error, GraphQLSyntaxError) and error.description.endswith("Parsing aborted."):
            if "nested too deeply" in error.description:
                raise _too_many_brackets() from None
            raise LimitExceeded(f"{error.description} {advice}") from None
        raise InvalidRequest([error]) from None


def _too_many_brackets() -> LimitExceeded:
    return LimitExceeded(f"Brackets may be nested {DEEPEST_NESTING} deep. Flatten them.")


def _check_tokens(document: DocumentNode, limits: Limits) -> None:
    token, depth = document.loc and document.loc.start_token, 0
    while token:
        depth += BRACKETS.get(token.kind, 0)
        # The parser allows values nested more deeply than orjson can write them.
        if depth > DEEPEST_NESTING:
            raise _too_many_brackets()
        if token.kind is TokenKind.NAME and token.end - token.start > limits.name_characters:
            raise name_too_long(limits)
        token = token.next


class _Survey:
    """Walks a document with its fragments written out, and stops at the first limit it meets."""

    def __init__(self, document: DocumentNode, limits: Limits) -> None:
        self.limits = limits
        self.fragments = {
            node.name.value: node
            for node in document.definitions
            if isinstance(node, FragmentDefinitionNode)
        }
        # By the id of each operation.
        self.conditions: dict[int, set[str]] = {}
        self.selections = self.aliases = 0
        for node in document.definitions:
            if isinstance(node, OperationDefinitionNode):
                self._conditions = self.conditions[id(node)] = set()
                self._walk(node.selection_set, 1, 1, ())

    def _walk(
        self, selection_set: SelectionSetNode, depth: int, nesting: int, inside: tuple[str, ...]
    ) -> None:
        limits = self.limits
        if depth > limits.depth:
            raise LimitExceeded(f"Fields may be nested {limits.depth} deep. Split the query.")
        if nesting > DEEPEST_NESTING:
            raise LimitExceeded(f"Fragments may be nested {DEEPEST_NESTING} deep. Use fewer.")
        self.selections += len(selection_set.selections)
        if self.selections > limits.fields:
            raise too_many_fields(limits)
        for node in selection_set.selections:
            for directive in node.directives or ():
                for argument in directive.arguments or ():
                    if isinstance(argument.value, VariableNode):
                        self._conditions.add(argument.value.name.value)
            if isinstance(node, FieldNode):
                self.aliases += node.alias is not None
                if self.aliases > limits.aliases:
                    raise LimitExceeded(
                        f"A document may have {limits.aliases:,} aliases. Split the request."
                    )
                if node.selection_set:
                    self._walk(node.selection_set, depth + 1, nesting + 1, inside)
            elif isinstance(node, InlineFragmentNode):
                self._walk(node.selection_set, depth, nesting + 1, inside)
            elif isinstance(node, FragmentSpreadNode):
                # Validation reports unknown fragments and cycles.
                name = node.name.value
                if name in self.fragments and name not in inside:
                    spread = self.fragments[name].selection_set
                    self._walk(spread, depth, nesting + 1, (*inside, name))


def name_too_long(limits: Limits) -> LimitExceeded:
    """Looking for what an unknown name might have meant takes thirty times its size."""
    return LimitExceeded(f"A name may have {limits.name_characters:,} characters. Shorten it.")


def too_many_fields(limits: Limits) -> LimitExceeded:
    return LimitExceeded(
        f"A document may select {limits.fields:,} fields, with its fragments written out."
        " Select fewer, or split the request."
    )

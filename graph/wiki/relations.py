"""Which of the six relations a typed line such as `- depends_on [[Target]]` means."""

import re

_WORDINGS = {
    "mentions": "mentions links_to references refers_to",
    "part_of": "part_of is_part_of belongs_to child_of member_of component_of contained_in "
    "subtopic_of parent up",
    "derived_from": "derived_from derives_from based_on sourced_from extracted_from summarizes "
    "summarises",
    "contradicts": "contradicts contradicted_by conflicts_with disagrees_with refutes disputes",
    "merged_into": "merged_into",
    "relates": "relates related implements requires extends uses contains includes supersedes",
}
_RELS = {wording: rel for rel, wordings in _WORDINGS.items() for wording in wordings.split()}
_PROSE = frozenset(("see", "also", "and", "or", "the", "a", "an", "cf", "via", "in", "from", "to"))


def rel_of(wording: str, *, every_word_is_a_type: bool) -> str | None:
    """None for what reads as prose, like `- See [[Note]]`, outside a Basic Memory note."""
    if rel := _RELS.get(re.sub(r"[\s-]+", "_", wording.strip("\"'").lower())):
        return rel
    is_type = "_" in wording or wording[0] in "\"'" or (wording.islower() and wording not in _PROSE)
    return "relates" if is_type or every_word_is_a_type else None

"""What the Markdown scanner takes for a link, a tag or a property."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from graph.markdown import scan


def targets(text):
    return [(ref.name, ref.fragment) for ref in scan(text).references]


@pytest.mark.parametrize(
    ("text", "name", "fragment"),
    [
        ("[[Note]]", "Note", None),
        ("[[dir/Note.md|shown]]", "dir/Note.md", None),
        ("| [[Note\\|shown]] |", "Note", None),
        ("[[Note#A#B]]", "Note", "A#B"),
        ("![[Note#^id]]", "Note", "^id"),
        ("[[#A]]", "", "A"),
        ("[[C#]]", "C#", None),
        ("[[C##Generics]]", "C#", "Generics"),
        ("[[C#Pointers]]", "C", "Pointers"),
        ("[[Report [draft] 2]]", "Report [draft] 2", None),
        ("[a `b` c](My%20Note.md#A%20B)", "My Note.md", "A B"),
        ('[text](<My Note.md> "title")', "My Note.md", None),
        ("[text](Note_(old).md)", "Note_(old).md", None),
        ("[text][ref]\n\n[REF]: Note.md", "Note.md", None),
        ('[[Note]]\n\n[Note]: Note.md "Note"', "Note", None),
        ("- a\n\t- b\n\n\t\t[[Note]]", "Note", None),
        ("a stray ` tick\n\n[[Note]] and ` another", "Note", None),
        ("`%%` [[Note]] `%%`", "Note", None),
        ("> ```\n> code\n\n[[Note]]", "Note", None),
        ('---\nup: "[[Note]]"\n---\n', "Note", None),
        ("---\nSee [[Note]] first\n\n---\n", "Note", None),
    ],
)
def test_every_form_of_link_is_found(text, name, fragment):
    assert targets(text) == [(name, fragment)]


@pytest.mark.parametrize(
    "text",
    [
        "`[[Note]]`",
        "`` a ` [[Note]] ``",
        "`a\n[[Note]]`",
        "```\n[[Note]]\n```",
        "````\n```\n[[Note]]\n```\n[[Note]]\n````",
        "> [!note]\n> ~~~\n> [[Note]]\n> ~~~",
        "text\n\n    [[Note]]",
        "\\[\\[Note]]",
        "%% a\n\n[[Note]] %%",
        "<!-- [[Note]] -->",
        "$$ [[1, 2]] $$",
        "[a](https://example.com/Note.md) [b](mailto:a@example.com) [[1]](https://example.com)",
    ],
)
def test_code_comments_and_urls_hold_no_links(text):
    assert targets(text) == []


def test_tags_come_from_properties_and_prose():
    text = (
        "---\ntags: [no, 007, '#a/b']\n---\n# Title\n#one, #日本語 #2024 #y2024 a#b `#code`\n"
        '[x](#heading) https://example.com/#part <b style="color: #fff">#two</b>'
    )
    assert scan(text).tags == ["no", "007", "a/b", "one", "日本語", "y2024", "two"]


def test_a_broken_property_costs_only_itself():
    document = scan("---\ntitle: a: b\nmade: {{date}}\nalias: One, Two\nv: 1.10\nn: 3\n---\nBody")
    assert document.properties == {"alias": "One, Two", "v": "1.10", "n": 3}
    assert document.aliases == ["One", "Two"]


def test_hostile_front_matter_is_not_expanded():
    assert scan("---\nok: 1\ndeep: " + "[" * 50_000 + "\n---\n").properties == {"ok": 1}
    assert scan("---\na: &a [x, x]\nb: [*a, *a]\n---\n").properties["b"] == ["*a", "*a"]


PREFIXES = ["", "", " ", "  ", "    ", "> ", "- ", "1. ", "  - ", "> - ", "# "]
BODIES = ["", "[[@]]", "a [[@]] b", "```", "````", "~~~", "`[[@]]`", "a ` [[@]]", "***"]
line = st.tuples(st.sampled_from(PREFIXES), st.sampled_from(BODIES))
# The scanner lets an empty list item end a paragraph, as editors do while it is being typed.
lines = st.lists(line.map(lambda parts: parts if parts[1] else ("", "")), max_size=8)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(lines, st.sampled_from(["\n", "\r\n"]))
def test_links_are_found_where_commonmark_sees_prose(lines, ending):
    text = ending.join(a + b.replace("@", f"n{i}") for i, (a, b) in enumerate(lines))
    rendered = re.sub(r"(?s)<code.*?</code>", "", MarkdownIt().render(text))

    references = scan(text).references

    assert [ref.name for ref in references] == re.findall(r"\[\[(\w+)\]\]", rendered)
    for reference in references:
        quote, start = reference.quote(text)
        assert text.startswith(quote, start)
        assert f"[[{reference.name}]]" in quote

"""Word lists that several parts of extraction share."""

import re


def words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def pattern(source: str) -> re.Pattern[str]:
    """Compile a case-blind pattern that is wrapped over lines: line breaks and indents vanish."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE)


def straighten(text: str) -> str:
    """Make typographic quotes plain, keeping every offset."""
    return text.replace("’", "'").replace("“", '"').replace("”", '"')


WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"

COMMON_WORDS = words("""
    a about above actually add added after again all already also always am an and another any
    anything are as at avoid back be because been before being below best better between both but
    by can can't cannot check could currently decided did didn't do does doesn't doing don't done
    dont down each either else even ever every everything exactly few find fine first fix for from
    get gets give go goes going good got great had has have he hello her here here's hi him his how
    i i'd i'll i'm i've if im in instead into is isn't it it's its just keep know last let let's
    lets like ll longer look make many may maybe me might more most much must my need needs never
    new next no none not note nothing now of off ok okay on once one only or other our out over own
    perfect please pls prefer put rather really remember reply right run runs said same say see she
    should show since so some something start still stop such sure take than thank thanks that
    that's the their them then there there's these they thing things think this those through to
    too try two under until up us use used uses using very via want was way we we'll we're we've
    well were what what's when whenever where whether which while who why will with without won't
    work works would write yeah yes yet you you'll you're you've your
""")

"""The signs that words will not last, or should not be kept."""

from graph.extraction.vocabulary import pattern
from graph.redaction import REDACTED, redact

_PASSING = pattern(r"""
    \b(?:for now|right now|just now|today|tonight|tomorrow|yesterday|yet|this once|at the moment
    |temporar\w+|for a (?:sec|second|minute|moment|bit)|in (?:\w+ )?minutes|(?<!or )(?<!and )later
    |anything else|until i|in an hour|a break
    |this (?:time|morning|afternoon|week|one|task|run|session|turn|chat|conversation|question|pr
    |commit|change|step|case)|(?:this|that|these|those) (?:function|method|file|test|line|variable
    |button|heading|paragraph|sentence|loop|query|class|bug|part|idea|approach|error|page|one)s?)\b
""")
_UNSURE = pattern(r"""
    \b(?:maybe|perhaps|might|probably|possibly|wonder|not sure|guess|seems?|apparently|whether
    |what if|could|thinking (?:of|about)|considering|haven'?t decided|kidding|says?|said|claims?
    |told|according to|thinks|suggests|recommends)\b
""")
TROUBLE = pattern(r"""
    \b(?:errors?|fail\w*|broke\w*|breaks|crash\w*|bugs?|wrong|slow|stuck|hangs?|freezes|missing
    |problems?|issues?(?! track)|down|again|still|throws?|blank|empty|flaky|weird|times out|nothing
    |too \w+|keeps \w+ing|(?:not|n'?t) work\w*|ready|done|fine|red|green|[45]0\d(?! \w*s\b)
    |instead of|returns?|shows?|prints?|takes|gives|looks|expects|twice|end up|behind)\b
""")
SMALL_TALK = pattern(r"""
    \b(?:awesome|amazing|great|cool|fun|wonderful|cute|special|happy|glad|proud|dreams?|passion\w*
    |inspir\w+|rewarding|worth it|excited|so much|each other|together|give up|believe|feel\w*
    |a must)\b
""")
# Without what these stand for, a statement does not read on its own.
LEANS_ON_CONTEXT = pattern(r"""
    \b(?:it|them|those|there|him|(?:this|these)(?! (?:repo|project|codebase|app|team|company))
    |option \w)\b|\w\(\)
""")


def is_excluded(clause: str) -> bool:
    """Whether the words limit themselves to the moment, hedge, or report another's view."""
    return bool(_PASSING.search(clause) or _UNSURE.search(clause))


def holds_secret(text: str) -> bool:
    return REDACTED in redact(text)

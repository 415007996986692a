"""The English forms in which people say things that last.

Each pattern reads one clause, from its start, after lead-ins such as "ok, so" are removed.
"""

import re

from graph.extraction.doubts import LEANS_ON_CONTEXT, SMALL_TALK, TROUBLE
from graph.extraction.names import category, entities
from graph.extraction.records import Kind
from graph.extraction.vocabulary import MONTH, WEEKDAY, pattern, words

_NOT = "(?:don'?t|do not)"
_SUBJECT = r"(?:[^\s,]+ ){1,6}?"
_PREDICATE = r"(?:is|are|has|have|[a-z]+s)\b"

STANDING = pattern(r"""
    \b(?:from now on|from here on|going forward|moving forward|henceforth|as a rule|at all times
    |no exceptions|every time you|whenever you|any ?time you)\b
    |^(?:in (?:the )?future|by default|in general|always\W*$)
""")
_IN_THIS_PROJECT = pattern(r"""
    \b(?:in|for|across|throughout) (?:this|our) (?:repo|repository|project|codebase|team|company)\b
""")
POINTER = pattern(r"""
    (?:(?:it|this|that|these|those|them|so|yours|both|either|(?:the |your )?(?:\w+ )?(?:one|option
    |approach|plan|idea|suggestion|recommendation|proposal)|the (?:first|second|third|former|latter)
    |(?:option|number|#) ?\w)(?: then| please| one| instead)?)\W*$
""")
_ENDS_IN_POINTER = pattern(r"^(?:\S+ ){1,4}(?:it|this|that|them|these|those|you)\W*$")
_SCHEDULE = pattern(rf"""
    \b(?:{WEEKDAY}s|nightly|daily|weekly|monthly|quarterly|annually|weekends|weekdays
    |(?:every|each|of the|per) (?:other |\w+ )?(?:{WEEKDAY}|day|night|morning|week|month|quarter
    |year)s?)\b
""")
_GENERAL = pattern(r"\b(?:all|every|any|anything|everything|everywhere|always|never|ever|only)\b")
_QUALITY = r"""(?:cross[- ]\w+|[\w-]+[- ](?:compatible|compliant|agnostic|independent|first|safe)
    |read-only|accessible|portable|responsive|idempotent|stateless|self-hosted
    |open[- ]source|offline)"""

_PART_OF_A_LIFE = """(?:name|pronouns|time ?zone|birthday|address|email|username|job|role|title
    |wife|husband|partner|son|daughter|kids|children|mother|father|mum|mom|dad|manager|boss|team
    |company|employer|clients?|customers|students|readers|audience|doctor|dog|cat|editor|shell|os
    |laptop|machine|phone|car|house|office|budget|rate|hours|language|thesis|book|blog|business)"""

_CHOICE = pattern(r"""
    (?:(?:let'?s|we(?:'?ll| will|'?re| are| should|'?re going to| are going to)?|i(?:'?ll| will|'?m)
    |i(?:'?d like| would like| want) to) )?(?:just |also |now )?
    (?P<verb>use|using|do(?! not\b)|go with|going with|go for|stick(?:ing)? (?:with|to)
    |adopt(?:ing)?|pick
    |(?:switch|migrat|mov|go)(?:e|ing)? (?:back |over )?to|standardi[sz]e on|stay(?:ing)? (?:with
    |on))
    [ ](?P<object>.+)
""")
_SETTLED = pattern(r"""
    (?:(?:we|i|the team)(?:'?ve| have| has)? (?:\w+ly |all )?)?
    (?:decided|agreed (?:on|to|that(?! you))|settled on|opted|chose|went with|standardi[sz]ed on)
    \b(?! (?:to \w+ (?:\w+ )?)?(?:it|them|this|that one)\b).{4}
    |(?:the|our) plan is to |we (?:won'?t|will not) (?:be )?(?:support|us|allow)
    |(?:we'?ll|we will|let'?s) (?:store|host) (?!it\b|th[eo]se\b|this\b|that\b|them\b)
    (?:\S+ ){1,4}(?:in|on|as) \w
    |let'?s (?:name|call) the (?:project|product|package|app|service|library)\b
    |(?:the |final )?decision(?: is|:) |(?!here|there|what|how|so|as|yes|if|i\b
    |sure)(?:\S+ ){1,2}it is(?:,? then)?\W*$
""")
_CHANGED = pattern(rf"""
    (?:we|i)(?:'?ve| have|'?re| are)? (?:switched|migrated|(?:moved|moving|switching) (?:from|to
    |off)
    |dropp\w+ support|stopped using|deprecated|replaced \S+ with)\b
    |we(?:'?ve| have|'?re| are)? (?:moved|moving|switching|changed) (?:the|our) (?:\S+ ){{1,5}}
    to (?:\d|(?-i:[A-Z])\w+\b(?![./]\w))
    |(?!it\b|this\b|that\b){_SUBJECT}(?:no longer|(?:has|have) (?:moved|changed) to) \w
    |(?:we|i) {_NOT} .+ any ?more\b
""")
_LIKING = pattern(rf"""
    (?:i|we)(?:'?d| would)? (?:\w+ly |much |always |just |now )?(?:prefer|favou?r|rather(?! not))
    |(?:i|we) (?:\w+ly |always )?(?:(?:hate|dislike|can'?t stand|(?:{_NOT} (?:really )?)?like|love)
    [ ](?!(?:how|the|this|that|what|your|where|to see|all)\b)
    |(?:want|expect|need) (?:all|every|you to (?:always|never))\b|never want|{_NOT} want any\b)
    |(?:i'?m |i am )?not a (?:big )?fan of |my (?:preference|favou?rite \w+ is|preferred)\b
    |i(?:'?d| would) like (?:all|every)\b|i want you to use .+ everywhere\b
    |(?:use|indent with) (?:\w+ )?(?:tabs|spaces|(?:single|double) quotes)\b(?!.* here\b)
    |(?:call me|address me|refer to me)\b
""")
_RULE = pattern(rf"""
    (?:(?:you|we) (?:should|must) )?(?:always|never)
    [ ](?!(?:mind|seen|saw|heard|been|had|thought|knew|t?here|good|up|an?|the|\w+ us
    |\w{{2,}}(?:ed|ing)|\w+[^s ]s)\b)
    |only (?:ever )?use |(?:ask|check with) me (?:before|first)|it'?s (?:important|essential) that\b
    |{_NOT} ever |under no circumstances|avoid |prefer |(?:stop|quit) \w+ing (?!and\b)|no more \w
    |(?:make sure|remember|be sure) (?:to |you )?(?:always|never)
""")
_PROHIBITION = pattern(rf"{_NOT} (?!worry|bother|know|think|care|mind|forget|see|get|understand)\w")
_PLAIN_PROHIBITION = pattern(r"""
    \S+ (?:not )?(?:use|mock|push|merge|deploy|log|store|hard-?code|commit|book|schedule|send|share
    |put|include|add|write|suggest) (?!(?:the|it|that|this|any|an?|to the|code|until|tools)\b)
""")
_BAN = pattern(r"no (?!worries|idea|problem|need|luck|thanks|change|errors?)\w+(?: \w+)? ")
_BAN_REACH = pattern(r"\b(?:without|allowed|ever|please|before|after|in (?:the )?\w+s)\b")
_OBLIGATION = pattern(rf"""
    (?P<subject>{_SUBJECT})(?P<modal>must(?:n'?t)?(?!')|ha(?:s|ve) to|needs?(?: to)?|requires?
    |should(?:n'?t)?
    |can'?t|cannot|may not|(?:is|are)(?: not|n'?t)? (?:allowed|required|forbidden|banned|mandatory
    |off[- ]limits|protected))\b(?P<rest>.*)
""")
# "Must" and "should" can say what the speaker supposes, rather than what they require.
_EXPECTATION = pattern(r"""
    must (?:have (?:been|\w+ed)|be (?:an?|so|really|very|quite|the|\w+ing))\b|should .*\bnow\b
""")
_LASTING_DUTY = pattern(rf"""
    \b(?:support|comply|meet|exceed|stay|remain|(?:work|run) (?:on|in|with|without)|approv\w+
    |{_QUALITY}|at (?:least|most))\b
""")
_QUALITY_GOAL = pattern(
    rf"(?:let'?s |we should )?(?:make|keep) (?:it|this|everything|the \w+) {_QUALITY}"
)
_MANNER = pattern(r"""
    (?:keep|make) (?:your|all|my) \w+s\b|be (?:more )?(?:concise|brief|direct|terse)\b
    |[\w-]+ for [\w ]+, [\w-]+ (?:for|in) \w|(?:\w+ )?\w+s over (?:\w+ )?\w+s\W*$
    |(?:write|answer|reply|respond|format|sign|name|store|log) (?:all|every)\b
    |(?:run|update|check)\b.* (?:before|after|with|on) (?:every|each) (?:commit|push|deploy|release
    |pr)
""")
_WE_DO = pattern(
    rf"we (?:(?:always|never|only|usually|all|now|mostly|{_NOT}) )*+(?P<verb>[a-z]+) \S"
)
_NOT_HABITS = words("""
    are were can could should would will may might must need want get got see saw had did made
    went ran found took left lost know knew think just already still also both seem try hit came
    said met spoke sent built wrote broke thought dont cant wont really began bought gave
    held fought won told put set even gotta love learn make pass call read kept felt
""")
_ABOUT_ME = pattern(rf"""
    (?:i'?m|i am) (?:an? (?!bit|little|lot|few|tad|big|huge|fan)\w|allergic|based in|new to|vegan
    |vegetarian|(?:\w+[- ])?(?:intolerant|blind|handed)|diabetic|dyslexic|deaf|retired|from \w)
    |i have an? (?:\w+ )?(?:allergy|intolerance|disability)|(?:we'?re|we are) an? (?!bit|little
    |lot)\w
    |i (?:usually |always |only |mostly |normally |never |{_NOT} )?(?:live|work|speak|use|teach
    |study
    |own|eat|drink|drive|manage|maintain|lead) \w
""")
_OURS = pattern(rf"""
    (?:(?:(?:most|all) of )?our (?!guess|question|last)|my (?=(?:\w+ )?{_PART_OF_A_LIFE}\b))
    {_SUBJECT}{_PREDICATE}(?<!was)(?! (?:\w+ing|been)\b) \S
""")
_WE_RUN = pattern(r"""
    (?:(?:we|i)(?:'?re|'?m| are| am) (?:using|on|running)
    |this (?:project|repo|\w*app|codebase) \w+s)[ ]
""")
_ARRANGEMENT = pattern(rf"""
    {_SUBJECT}(?:(?:is|are) (?:always |only |all |now )?(?:written|built|hosted|stored|kept|managed
    |deployed|called|named|owned|maintained|located|capped|limited|generated|tracked|based|licensed)
    |(?:is|are) (?:always|never) (?:\w+ed|in|\S*\d)|(?:lives?|go|belongs?) (?:in|at|under)
    |lives? on|runs? on|listens? on|owns|depends on
    |belongs to|reports to|only (?:accepts?|supports?|allows?)|uses|hates|prefers|insists|expires)\b
""")
_SETTING = pattern(rf"""
    (?:\S+ ){{0,4}}(?:port|limit|deadline|budget|timeout|period|url|address|endpoint|region|branch
    |database|server|version|launch|policy|convention|rule|sla|timezone|owner|contact|lead|currency
    |codename)
    (?: for(?: \S+){{1,3}})? (?:is|are) (?:now |on |at )?(?:\S*\d|(?-i:[A-Z])|□|\S+\.\w|{MONTH}
    |(?:main|master|trunk|develop)\b)
""")
_STATEMENT = pattern(rf"{_SUBJECT}(?:{_PREDICATE}|go|run|ship|happen|meet|come|get)\b")
_NOT_A_SUBJECT = pattern(r"""
    (?:it|its|this|that|thats|these|those|there|here|he|she|they|you|i|im|we|what|which|who|how|why
    |where|when|if|let|lets|something|nothing|things|your|my|looks
    |(?!staging|billing|marketing)\w{3,}ing (?:an?|the|and|\w+s)
    |(?:the )?(?:output|input|result|fix|answer|problem|reason|function|method|line|file|test|loop
    |error)s?(?= (?!go|live|belong|must (?:not|never))))\b
""")
_ASKS = pattern(r"(?:what|how|why|where|which|who|is|are|should|shall|do (?:we|you|i))\b")
_DIRECTIVE = pattern(rf"(?:use|only|no|{_NOT})\b")
_CLAIM = pattern(r"(?:the|our|my|we|i)\b|(?:\S+ ){1,3}(?:is|are)\b")
TASK = pattern(r"""
    (?:can|could|would|will) (?:you|u|we)\b|(?:what|how|why|where|is|are|do|does|any) (?!not\b)
    |(?:add|ask|build|change|check|convert|create|delete|draft|explain|find|fix|generate|give|help
    |implement|install|list|look|make|move|open|plan|put|read|redo|refactor|remove|rename|replace
    |review|rewrite|run|schedule|send|set|show|start|tell|try|update|write|book|remind|drop|go ahead
    |ship|commit|verify|test that|print|reply|answer|search|take)\b
    (?! (?:\w+s )?(?:is|are|must|should|need|go)\b)
""")


def choice(clause: str) -> tuple[str, str] | None:
    """The verb and the thing chosen in "let's go with X" and its like."""
    match = _CHOICE.match(clause)
    return (match["verb"].lower(), match["object"]) if match else None


def classify(clause: str, condition: str, *, standing: bool, corrects: bool) -> Kind | None:
    """What kind of lasting statement a clause is, if any.

    `condition` is what leads up to it, as in "in this repo, …". `standing` says that it came with
    words like "from now on", `corrects` with "actually".
    """
    if len(clause.split()) < 2 or (_ENDS_IN_POINTER.match(clause) and not _SETTLED.match(clause)):
        return None
    if SMALL_TALK.search(clause):
        return None
    if _CHANGED.match(clause) and not TROUBLE.search(clause):
        return Kind.CORRECTION
    if _SETTLED.match(clause) or _is_lasting_choice(clause):
        return Kind.DECISION
    if _IN_THIS_PROJECT.search(f"{condition} {clause}"):
        is_claim = _CLAIM.match(clause) and not (_NOT_A_SUBJECT.match(clause) or TASK.match(clause))
        standing |= bool((is_claim or _DIRECTIVE.match(clause)) and not TROUBLE.search(clause))
    complete = not LEANS_ON_CONTEXT.search(clause.partition(",")[0])
    if _MANNER.match(clause) or (complete and _LIKING.match(clause)):
        return Kind.PREFERENCE
    if _is_rule(clause) or _is_obligation(clause):
        return Kind.CONSTRAINT
    if standing and not _ASKS.match(clause):
        return Kind.FACT if _CLAIM.match(clause) else Kind.PREFERENCE
    if complete and _is_fact(clause, corrects=corrects) and not TROUBLE.search(clause):
        return Kind.FACT
    return None


def _is_lasting_choice(clause: str) -> bool:
    verb, chosen = choice(clause) or ("", "")
    if (
        not verb
        or POINTER.match(chosen.partition(",")[0])
        or chosen.lower().rstrip(".! ").endswith(" here")
    ):
        return False
    bare = clause.lower().startswith(verb)
    named = bool(entities(f"use {' '.join(chosen.split()[:2])}")) or chosen.startswith("□")
    if verb == "do":
        return named and not bare
    if bare:
        # "Use Playwright to take a screenshot" and "go to GitHub" are steps of a task.
        known = category(chosen.split()[0].rstrip(".,!")) and verb not in ("go to", "move to")
        is_step = re.search(r" (?:to|and) \w", chosen)
        return bool((known and not is_step) or (verb == "use" and _GENERAL.search(chosen)))
    return named or verb.endswith(("with", "back to")) or (verb == "use" and " for " in chosen)


def _is_rule(clause: str) -> bool:
    if _RULE.match(clause) or _QUALITY_GOAL.match(clause):
        return True
    if _PROHIBITION.match(clause):
        return bool(_PLAIN_PROHIBITION.match(clause) or _SCHEDULE.search(clause))
    return bool(_BAN.match(clause) and (_SCHEDULE.search(clause) or _BAN_REACH.search(clause)))


def _is_obligation(clause: str) -> bool:
    match = _OBLIGATION.match(clause)
    if not match or TASK.match(clause):
        return False
    subject, modal, rest = (match[part].lower().strip() for part in ("subject", "modal", "rest"))
    if _EXPECTATION.match(f"{modal} {rest}"):
        return False
    if subject in ("it", "we") and _LASTING_DUTY.match(rest.removeprefix("be ")):
        return True
    if subject == "we":
        return rest.startswith(("use ", "always ", "never "))
    if _NOT_A_SUBJECT.match(clause) or {"i", "we", "you", "it"} & set(subject.split()):
        return False
    generic = not subject.startswith(("the ", "a ", "my ", "your ")) and subject.endswith("s")
    return bool(
        generic
        or modal.startswith(("is", "are"))
        or modal == "must"
        or _GENERAL.search(f"{subject} {rest.partition(' ')[0]}")
        or _LASTING_DUTY.search(rest)
    )


def _is_fact(clause: str, *, corrects: bool) -> bool:
    if _ABOUT_ME.match(clause) or _OURS.match(clause):
        return True
    if setup := _WE_RUN.match(clause):
        return bool(entities(f"on {clause[setup.end() :]}"))
    if habit := _WE_DO.match(clause):
        verb = habit["verb"].lower()
        if verb == "have":
            return any(character.isdigit() for character in clause)
        return verb not in _NOT_HABITS and not verb.endswith("ed")
    if _NOT_A_SUBJECT.match(clause) or TASK.match(clause):
        return False
    if _ARRANGEMENT.match(clause) or _SETTING.match(clause):
        return True
    has_value = any(character.isdigit() for character in clause) or bool(entities(clause))
    return bool(_STATEMENT.match(clause) and (_SCHEDULE.search(clause) or (corrects and has_value)))

"""Takes keys, tokens and passwords out of text, and leaves code that only names them.

Every pattern starts at a literal and repeats possessively or within a bound, so the time is linear.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

REDACTED = "[REDACTED]"

_ISSUED_TOKENS = (
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}+",
    r"sk-[\w-]{0,12}?[A-Za-z0-9]{20}[\w-]*+",
    r"[sr]k_(?:live|test)_\w{16,}+",
    r"whsec_[\w+/=]{20,}+",
    r"gh[pousr]_[A-Za-z0-9]{20,}+",
    r"github_pat_\w{20,}+",
    r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+",
    r"(?:xox[abeprs]|xapp)-\d[\w-]{10,}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}+",
    r"GOCSPX-[\w-]{20,}+",
    r"ya29\.[\w.-]{20,}+",
    r"(?:hf|npm|gsk|r8|shpat|sbp|dop_v1|lin_api|ntn)_[A-Za-z0-9]{30,}+",
    r"(?:xai|pplx|tvly)-[A-Za-z0-9]{30,}+",
    r"pypi-Ag[\w-]{30,}+",
    r"dckr_pat_[\w-]{20,}+",
    r"hvs\.[\w-]{24,}+",
    r"SG\.[\w-]{16,64}+\.[\w-]{16,}+",
    r"AGE-SECRET-KEY-1[A-Z0-9]{40,}+",
    r"odb_[\w-]{30,}+",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
)
# A token starts a word, or follows an escaped line end inside a JSON string.
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_ISSUED = re.compile(rf"{_WORD_START}(?:{'|'.join(_ISSUED_TOKENS)})", re.ASCII)
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<=[_-])(?:pass|pwd)|(?<=;)pwd"
# These count only as a whole word, or as the last part of a name such as dbPw.
_SHORT_NAME = (
    r"(?:(?<![a-z0-9])|(?<=\\[nrt])|(?-i:(?<=[a-z])(?=[A-Z][a-z])))"
    r"(?P<short>pass|pwd|pw|pword|pswd|passw|psk|(?P<pin>pin(?:[ _-]?code)?|otp))"
)
# What comes before a `pass` that is a key, rather than a word of a sentence.
_BEFORE_A_KEY = re.compile(r"""(?:^|\n|\\n|[{,;?&(|."'/])[\s#*-]*\Z|\bexport \Z""")
_ACCOUNT = re.compile(
    r"(?i)\b(?:(?:user(?:name)?|login|e?mail)[:= ]+\S+\s+|(?:admin|root|wi-?fi|db|ssh|my) ?)\Z"
)
_FOLDER = re.compile(r"[~.]|[A-Za-z]:|.*/|pwd$")
_PIN = re.compile(r"\d{4,12}")
_KEY = r"secret(?:_key_base)?|token|credentials?|(?P<key>key)"
_KIND_OF_KEY = re.compile(
    r"(?i)(?:api|access|secret|private|account|auth|signing|encryption|master|license)[ _-]?$"
)
# A value without quotes is judged by this many of its characters.
_JUDGED = 100
_VALUE = (
    r"""(?:(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){1,512}+)(?P=quote)"""
    rf"""|(?P<bare>(?:(?![&;,][\w-]{{1,32}}+[=:])[^\s"'`\\]){{1,{_JUDGED}}}+))"""
)
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Za-z_]+$|\$[A-Z_0-9]+$|\$\d$|[{<\[]|%[s(]|%\w+%$|\*+$|x+$|.*(?:\.\.\.|…)$"
    r"|(?i:your[ _-]|(?:true|false|null|none|nil|undefined|string|required|password)$)"
)
_CODE = re.compile(r"[\w.:&*!?<>-]*[(\[<]|[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+[!?]?$")
_PATH = re.compile(r"(?:~|\.{1,2})/|/[a-z]+/|https?://")
_NAME = re.compile(
    r"[A-Za-z]+\d?|u?int\d+|[A-Za-z]{1,5}\d{1,2}(?:[A-Z][a-z]{3,}+)+"
    r"|_*[A-Za-z]+\d{0,3}(?:[_-]+[A-Za-z]+\d{0,3})+"
)
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+")
_NOT_A_SECRET = re.compile(r"(?i)(?:page|next|continuation|max|cancel(?:lation)?)[_-]?$")
_VARIABLE = re.compile(r"(?i)pass|pwd|(?:^|_)pw$|hash|^(?:-|text$|bytes$|bool|any$|value$|flag$)")
_REST_OF_WORD = re.compile(r"""[^\s"'`\\]++""")
_LINE_END = re.compile(r"\r?\n|\Z")
_SENTENCE_END = re.compile(r"[.,;!]?(?:\r?\n|\Z)|[.,;!] ")
# What people say about a password, as in "the password is wrong".
_DESCRIPTION = re.compile(
    r"""(?ix)\w+(?:ed|ing|ble|ly|ive|less|ory|ary|ent|al|ous)|(?:in|un)?(?:correct|valid|secure
    |safe|known|set|clear)|wrong|right|empty|blank|weak|strong|short|long|fine|good|okay|same|reset
    |hidden|shown|given|taken|stolen|written|forgotten|chosen|lost|gone|kept|read|here|there|below
    |above|elsewhere|public|private|plain(?:text)?|stale|ready|done|too|out|now|this|that|them|you
    |secret|default|either|mine|yours
    |use|login|continue|proceed|connect|unlock|authenticate|disk|file|logs?|stdin"""
)
_TYPE_OR_HINT = re.compile(
    r"(?i)&?(?:\w*str(?:ing)?|u?int\d*|number|float|see|ask|in|the|an?|n/a|todo|tbd|\W+)"
)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16}")

Span = tuple[int, int]


def _literal(match: re.Match[str]) -> Span | None:
    return None if _PLACEHOLDER.match(match["secret"]) else match.span("secret")


def _private_key(match: re.Match[str]) -> Span | None:
    return match.span() if _KEY_LINE.search(match[0]) else None


def _looks_random(value: str) -> bool:
    letters = sum(map(str.isalpha, value))
    if len(value) < 8 or " " in value or _PATH.match(value):
        return False
    if any(map(str.isdigit, value)):
        return (letters > 0 or len(value) >= 16) and not _NAME.fullmatch(value)
    capitals = sum(map(str.isupper, value))
    return len(value) >= 20 and 0.3 < capitals / len(value) < 0.7


def _looks_chosen(value: str) -> bool:
    """Whether a word could be a password rather than a name or a word of the sentence."""
    if len(value) < 5 or _PATH.match(value) or ("_" in value and _NAME.fullmatch(value)):
        return False
    marked = any(char.isdigit() or char in "!@#$%^&+" for char in value.rstrip("!"))
    return marked or value.count("-") >= 3


def _stands_as_a_setting(match: re.Match[str], before: str, value: str) -> bool:
    """A plain word is a password after an option, in a URL, or alone on a configuration line."""
    if len(value) < 4 or _VARIABLE.search(value):
        return False
    if before.endswith(("--", "?", "&", ";")):
        return match["sign"] in ("=", " ")
    ends_line = match["bare"] == value and bool(_LINE_END.match(match.string, match.end()))
    return ends_line and (match["sign"] == "=" or (match["sign"] == ": " and value.islower()))


def _ends_a_statement(match: re.Match[str], before: str, value: str) -> bool:
    """A plain word is a password in "my password is swordfish", unless it describes one."""
    states = re.search(r" (?:is|was)\b", match["sign"]) or (
        match["sign"] == " to " and re.search(r"(?i)chang|\b(?:re)?set\b", before)
    )
    ends = _SENTENCE_END.match(match.string, match.start("bare") + len(value.rstrip("!")))
    word = value.rstrip("!")
    return bool(states and ends and len(word) >= 4 and word.isalpha()) and not (
        _DESCRIPTION.fullmatch(word)
    )


def _means_a_password(match: re.Match[str], value: str) -> bool:
    """`pwd` is also a folder, and `pass` a word or a test's result."""
    name, is_assigned = match["short"].lower(), any(sign in match["sign"] for sign in ":=")
    if name == "pwd":
        return not _FOLDER.match(value) and (is_assigned or _looks_chosen(value))
    if name == "pass":
        before = match.string[max(0, match.start() - 64) : match.start()]
        is_result = value.isdigit() or (match["short"] == "PASS" and match["sign"] != "=")
        is_key = _BEFORE_A_KEY.search(before) and not is_result
        return is_assigned and bool(is_key or _ACCOUNT.search(before))
    return True


def _follows_pw(match: re.Match[str], value: str) -> bool:
    """`pw` is no word, so anything after its colon counts, but for a type or a sentence."""
    return (
        match["name"].lower() == "pw"
        and match["sign"].strip() == ":"
        and not (_VARIABLE.search(value) or _TYPE_OR_HINT.fullmatch(value) or _PATH.match(value))
        and not _DESCRIPTION.fullmatch(value)
    )


def _given_value(match: re.Match[str]) -> Span | None:
    """The value given to a secret's name, unless it is a reference, a type or a placeholder."""
    group = "quoted" if match["quoted"] else "bare"
    value, start = match[group], match.start(group)
    before = match.string[max(0, match.start() - 16) : match.start()]
    sign, is_password = match["sign"], bool(match["password"])
    if group == "bare":
        value = value.rstrip(".,;:)]}>") or value
    if _PLACEHOLDER.match(value) or _NOT_A_SECRET.search(before):
        return None
    if match["pin"]:
        return (start, start + len(value)) if _PIN.fullmatch(value) and sign != " to " else None
    if match["short"] and not _means_a_password(match, value):
        return None
    if match["key"] and not _KIND_OF_KEY.search(before):
        return None
    is_variable = sign == "=" and match["name"].isupper()
    if group == "quoted":
        is_label = _CONSTANT.fullmatch(value) or (" " in value and "password" in value.lower())
        is_stated = (is_password or is_variable) and len(value) >= 3 and not is_label
        found = is_stated or _looks_random(value)
    elif _CODE.match(value) and not (is_variable and _looks_random(value)):
        found = False
    elif is_variable:
        found = len(value) >= 4 and not (_PATH.match(value) or _CONSTANT.fullmatch(value))
    elif is_password:
        found = (
            _looks_chosen(value)
            or _stands_as_a_setting(match, before, value)
            or _ends_a_statement(match, before, value)
            or _follows_pw(match, value)
        )
    else:
        found = _looks_random(value)
    if (
        found
        and len(match["bare"] or "") == _JUDGED
        and (rest := _REST_OF_WORD.match(match.string, start))
    ):
        return rest.span()
    return (start, start + len(value)) if found else None


class _Rule(NamedTuple):
    openings: tuple[str, ...]  # what a match starts with, in lower case
    pattern: re.Pattern[str]
    secret: Callable[[re.Match[str]], Span | None]


_RULES = (
    _Rule(
        ("-----begin ",),
        re.compile(
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{0,40}-----"
            r"|(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)++)"
        ),
        _private_key,
    ),
    _Rule(
        ("://",),
        re.compile(r"""://[^\s:/"'<>]{0,128}+:(?P<secret>[^\s/"'<>]{1,256})@(?=[\w\[])"""),
        _literal,
    ),
    _Rule(
        ("hooks.slack.com/", "/api/webhooks/"),
        re.compile(r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{30,}+)"),
        _literal,
    ),
    _Rule(
        ("authorization", "bearer "),
        re.compile(
            r"""(?i:authorization\\?["']?[:=] ?\\?["']?(?:basic|bearer|token) """
            r"|bearer (?=[\w.~+/=-]{16})(?=[A-Za-z_.~+/=-]{0,64}+\d))"
            r"(?![a-z]{1,15}\b(?![.-]\w))(?![A-Z_]+\b)(?P<secret>[\w.~+/=-]{6,}+)"
        ),
        _literal,
    ),
    _Rule(
        ("cookie: ",),
        re.compile(r"""(?i:cookie): (?P<secret>[\w.-]{1,64}+=[^\n"'\\]{12,8192}+)"""),
        _literal,
    ),
    _Rule(
        ("curl ", "mysql", "sshpass ", "identified by "),
        re.compile(
            r"""(?:curl [^\n]{0,200}?(?<= )(?:-u|--user) ["']?[^\s:]{1,64}+:"""
            r"""|mysql(?:dump|admin)? [^\n]{0,100}?(?<= )-p["']?|sshpass -p ?["']?"""
            r"""|(?:IDENTIFIED BY|(?<=['`] )identified by) ')(?P<secret>[^\s"'\\]{3,}+)"""
        ),
        _literal,
    ),
    _Rule(
        ("pass", "pw", "psw", "psk", "pin", "otp", "secret", "token", "credential", "key"),
        re.compile(
            rf"(?P<name>(?P<password>{_PASSWORD}|{_SHORT_NAME})|{_KEY})"
            r"""(?P<sign>(?:\\?["'`]|\*\*)?\]?(?:: ?(?:str|string))?[ \t]{0,32}+(?::=|=>|=|:)"""
            r"(?![=:])(?:\*\*)?[ \t]{0,32}+"
            r"|(?: (?:for|of|to|on)(?: [\w.@-]{1,40}){1,4}?)? (?:is|was)(?: now)?:? "
            r"| to | (?=')|(?<=and password) |(?<=with password) |(?<=, password) "
            r"|(?<=--password) |(?<=--pw) |(?<=--token) |(?<=--api-key) |(?<=-secret) )"
            rf"{_VALUE}",
            re.IGNORECASE,
        ),
        _given_value,
    ),
)


def redact(text: str) -> str:
    # Only a long word can hold an issued token, and looking at those alone is far quicker.
    if _ISSUED.search(" ".join([word for word in text.split() if len(word) > 14])):
        text = _ISSUED.sub(REDACTED, text)
    # This is the one letter whose lower case is longer, which would shift the offsets.
    lowered = text.replace("İ", "i").lower()
    spans = [span for rule in _RULES for span in _secrets(rule, text, lowered)]
    kept, copied = [], 0
    for start, end in sorted(spans):
        if start >= copied:
            kept += [text[copied:start], REDACTED]
        copied = max(copied, end)
    return "".join([*kept, text[copied:]])


def _secrets(rule: _Rule, text: str, lowered: str) -> Iterator[Span]:
    for opening in rule.openings:
        offset = 0
        while (offset := lowered.find(opening, offset)) >= 0:
            match = rule.pattern.match(text, offset)
            span = rule.secret(match) if match else None
            if span:
                yield span
            offset = span[1] if span else offset + 1

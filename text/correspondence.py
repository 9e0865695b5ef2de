"""The parts of a message that aren't its author's prose: signatures, and other people's mail."""

from collections.abc import Sequence
from typing import Literal

import regex

from .english import COMMON, GIVEN_NAMES, RUDE, TELLING, word_set
from .wrapping import dangles, is_closed

Part = Literal["signature", "header", "forwarded"]

# No line of a signature or a greeting is longer, so no pattern here meets a long one.
_LONGEST = 200


def _pattern(source: str) -> regex.Pattern:
    return regex.compile(source, regex.IGNORECASE | regex.VERBOSE)


_FORWARD = _pattern(
    r"""[-_=*]{2,}+\ *(?:(?:original|forwarded|reply|previous)\ (?:message|e?-?mail|appointment)
        |forwarded\ by\ .*?|reply\ above\ this\ line)\ *[-_=*]*+
      | (?:begin\ forwarded|forwarded|original)\ message:?"""
)
_FIELD = _pattern(r"\**(from|sent|date|to|cc|bcc|subject|reply-to|importance|attachments):")
_ADDRESS = _pattern(r"\w@\w")
_ATTRIBUTION = _pattern(r".{2,}\b(?:wrote|writes|said|a\ écrit|escribió|schrieb\b[^:]*+)\ ?:")
_DATED = _pattern(r"(?:on|am|le|el)\ .*(?:\d:\d\d|\d{4}|\d/\d|@)")
_QUOTED = regex.compile(r"[\"“][^\"“”]++[\"”]\.?")

_FAREWELL = r"""(?:with\ )?(?:(?:very\ )?(?:kind(?:est)?|best|warm(?:est)?|thanks\ (?:and|&))\ )?
    (?:regards|rgds|wishes) | (?:yours\ )?(?:sincerely|faithfully|truly|respectfully|cordially)
    (?:\ yours)? | all\ the\ best | warmly"""
_THANKS = r"""(?:many\ |with\ )?(?:thanks?|thank\ you)(?:\ (?:again|so\ much|very\ much|a\ lot
    |in\ advance))? | cheers | best | yours | take\ care | (?:talk|speak|see\ you)\ soon
    | (?:lots\ of\ |much\ )?love | br | have\ a\ (?:good|great|nice|lovely)\ (?:day|one|weekend)"""
_SIGN_OFF = _pattern(rf"(?:{_FAREWELL})[,.!]?|(?:{_THANKS}),")
_MAY_SIGN_OFF = _pattern(rf"(?:{_THANKS}|thx|thanx|tks|ty|ta|laters?|bye|xo?x?o?)[,.!]*+")
_CLOSING_WISH = _pattern(
    r"(?:thank|thx|hop(?:e|ing)|looking|wishing|with|have|enjoy|happy|stay|apologies)[^.!?]{0,60},"
)
_SIGNED_IN_LINE = _pattern(rf"(?:(?:{_FAREWELL}),?\ |(?:{_THANKS}),\ |(?:--|[–—~])\ ?|-)(\w.*)")
_FOOTER = _pattern(
    r"sent\ (?:from\ my|from\ (?:mail|outlook)|via|with)(?:\ [\w-]++){1,4}+|get\ outlook\ .*"
)
_NOTICE = _pattern(
    r"""confidential | disclaimer | (?:important\ |legal\ )?notice
      | please\ consider\ the\ environment
      | (?:this|the\ (?:information|contents?))\ .{0,60}(?:confidential|privileged|intended)"""
)
_CONTACT = _pattern(
    r"""(?:tel|phone|mobile|mob|cell|fax|e-?mail|web|office|direct|ext|[tmpfew])\b\.?\ ?[:+(\d]
      | \+?\(?\d[\d\ ().-]{7} | \S+@\S+\.\w | www\. | https?:// | \(?(?:she|he|they)/"""
)
_ROLE = _pattern(
    r"""\b(?:support|team|services?|success|care|sales|billing|accounts?|desk|helpdesk|department
      |manager|director|engineer|specialist|agent|representative|assistant|officer|lead|analyst
      |consultant|coordinator|advis[eo]r|founder|president|ceo|cto|inc|ltd|llc|gmbh|corp)\b"""
)
_GREETING = _pattern(
    r"""(?:hi|hello|hey|hiya|dear|greetings|(?:good\ )?(?:morning|afternoon|evening))\b,?\ ?(.*?)
        \ ?([,:!.–—-]?)"""
)
_ADDRESSEES = word_set(
    """all everyone everybody team there folks guys both sir sirs madam or and customer colleagues
    friends support again valued"""
)
_HONORIFICS = word_set("mr mrs ms mx miss dr prof")
_PARTICLES = word_set("of and at for the in de van von der da di la bin al")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’-]*+")
_NAME = regex.compile(r"(?:\p{L}[\p{L}\p{M}'’-]*+\.?+ ?+){1,4}+")
_IS_RUDE = regex.compile(RUDE).search


def find_parts(lines: Sequence[str], is_prose: Sequence[bool]) -> list[Part | None]:
    """What each stripped line is, if it isn't the author's prose."""
    parts: list[Part | None] = [None] * len(lines)
    filled = [index for index, line in enumerate(lines) if line]
    texts = [lines[index][:_LONGEST] for index in filled]
    at = 0
    while at < len(filled):
        part: Part | None = None
        count = 1
        if is_prose[filled[at]]:
            part, count = _other_mail(texts, at)
            previous = lines[filled[at] - 1] if filled[at] else ""
            if part == "forwarded":
                parts[filled[at] :] = [part] * (len(lines) - filled[at])
                break
            if not part and not dangles(previous):
                count = _signature(texts, filled, is_prose, at)
                part = "signature" if count else None
        for index in filled[at : at + count]:
            parts[index] = part
        at += max(1, count)
    return parts


def _other_mail(texts: Sequence[str], at: int) -> tuple[Part | None, int]:
    """What opens at a line, and how many lines it has."""
    line = texts[at]
    if _FORWARD.fullmatch(line):
        return "forwarded", 1
    if _FIELD.match(line):
        fields: list[str] = []
        for text in texts[at : at + 8]:
            if not (field := _FIELD.match(text)):
                break
            fields.append(field[1].lower())
        # "From:" and "To:" alone may be a journey.
        if "subject" in fields or {"from", "sent"} <= set(fields) or _ADDRESS.search(line):
            # Headers at the very top are the author's own.
            is_other = at > 0 and "from" in fields and len(fields) > 1
            return ("forwarded" if is_other else "header"), len(fields)
    for count in (1, 2) if _DATED.match(line) else (1,):
        heading, below = (
            " ".join(texts[at : at + count]),
            "".join(texts[at + count : at + count + 1]),
        )
        if heading.endswith(":") and _ATTRIBUTION.fullmatch(heading):
            if below.startswith(">") and (_DATED.match(heading) or heading.count(" ") < 6):
                return "header", count
            if _DATED.match(heading):
                return "forwarded", count
    if at and texts[at - 1].endswith(":") and _QUOTED.fullmatch(line):
        return "header", 1
    return None, 1


def _signature(
    texts: Sequence[str], numbers: Sequence[int], is_prose: Sequence[bool], start: int
) -> int:
    """How many of the lines from `start` on are a sign-off or a signature."""
    line, following = texts[start], "".join(texts[start + 1 : start + 2])
    end = start + 1
    in_line = _SIGNED_IN_LINE.fullmatch(line)
    if line == "--" or _SIGN_OFF.fullmatch(line):
        end += _may_be_name(following, after_sign_off=True)
    elif _signs_off_before(line, following):
        end += 1
    elif not (
        _FOOTER.fullmatch(line)
        or (in_line and _may_be_name(in_line[1]))
        or _is_signer(line)
        or (_may_be_name(line) and _is_detail(following) and _tells_who(following))
    ):
        return 0
    is_signed, in_notice = end > start + 1, False
    while end < len(texts) and is_prose[numbers[end]] and not _other_mail(texts, end)[0]:
        is_adjacent = numbers[end] == numbers[end - 1] + 1
        in_notice = (in_notice and is_adjacent) or bool(_NOTICE.match(texts[end]))
        belongs = line == "--" or (is_signed and _says_nothing(texts[end]))
        if not (in_notice or (is_adjacent and belongs) or _is_detail(texts[end])):
            break
        end += 1
    return end - start


def _signs_off_before(line: str, name: str) -> bool:
    """Some words are a sign-off only because a name follows."""
    if _MAY_SIGN_OFF.fullmatch(line):
        return name in GIVEN_NAMES or _may_be_name(name, after_sign_off=line.endswith(","))
    is_wish = _CLOSING_WISH.fullmatch(line) and not _IS_RUDE(line.lower())
    return bool(is_wish) and _may_be_name(name)


def _says_nothing(line: str) -> bool:
    words = set(_WORD.findall(line.lower())) - _PARTICLES
    return len(words) <= 5 and TELLING.isdisjoint(words) and not _IS_RUDE(line.lower())


def _may_be_name(line: str, after_sign_off: bool = False) -> bool:
    if not _NAME.fullmatch(line) or (_IS_RUDE(line.lower()) and not after_sign_off):
        return False
    words = [word for word in _WORD.findall(line) if word.lower() not in _PARTICLES]
    is_cased = bool(words) and all(word[0].isupper() for word in words)
    says_nothing = not any(word.lower() in TELLING and len(word) > 1 for word in words)
    if after_sign_off:
        return is_cased or (says_nothing and len(words) <= 2)
    return is_cased and says_nothing


def _tells_who(line: str) -> bool:
    return bool(_ROLE.search(line) or _CONTACT.match(line))


def _is_signer(line: str) -> bool:
    """A name, a name with its role, or a team's name, with nothing around it to tell by."""
    words = _WORD.findall(line)
    if not words or is_closed(line) or line.endswith((",", ":")) or not _is_titled(line):
        return False
    first = words[0].lower()
    if first in GIVEN_NAMES or (first in _HONORIFICS and len(words) > 1):
        return len(words) <= 4 or _tells_who(line)
    is_team = words[-1].lower() in ("team", "support", "desk", "department")
    return is_team and 1 < len(words) <= 5 and (first == "the" or bool(_ROLE.match(words[-2])))


def _is_titled(line: str) -> bool:
    words = [word for word in _WORD.findall(line) if word.lower() not in _PARTICLES]
    return not _IS_RUDE(line.lower()) and all(
        word[0].isupper() and (word.lower() not in TELLING or len(word) < 3) for word in words
    )


def _is_detail(line: str) -> bool:
    """A further line of a signature: a role, a firm, an address or a way to get in touch."""
    if not line or is_greeting(line):
        return False
    words = [word for word in line.split() if word.isalpha() and word.lower() not in _PARTICLES]
    lower = [word for word in words if word.islower()]
    if _FOOTER.fullmatch(line) or (_CONTACT.match(line) and len(lower) < 3):
        return True
    if is_closed(line) and not _ROLE.search(line[-6:]):
        return False
    if "|" in line or _tells_who(line):
        return len(lower) < 4 and not TELLING.intersection(lower) and line[0].isupper()
    return not lower and not _IS_RUDE(line.lower()) and TELLING.isdisjoint(map(str.lower, words))


def is_greeting(line: str) -> bool:
    """Whether a line is only a salutation, whom it is for, or both."""
    if len(line) > 60:
        return False
    if match := _GREETING.fullmatch(line):
        names = _WORD.findall(match[1])
        if not names:
            return match[2] in (",", ":") and not match[1]
        return len(names) <= 5 and all(
            name.lower() in _ADDRESSEES
            or name.lower() in GIVEN_NAMES
            or (name.istitle() and (len(names) == 1 or name.lower() not in TELLING))
            or (name.lower() not in COMMON and len(names) == 1 and line[0] in "hHdD")
            for name in names
        )
    name = line[:-1]
    return line.endswith((",", ":")) and (
        name.lower() in _ADDRESSEES
        or name.lower() == "to whom it may concern"
        or _may_be_name(name)
    )


def may_be_only_a_name(line: str) -> bool:
    """A few capitalised words that no list knows: a name, a title or a one-word verdict."""
    words = _WORD.findall(line[:_LONGEST])
    is_verdict = len(words) == 1 and line.endswith(("ful", "less", "ous", "ing", "ible", "able"))
    return not (is_closed(line) or is_verdict or line.isupper()) and _may_be_name(line[:_LONGEST])

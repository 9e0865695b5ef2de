"""Whether a full stop belongs to an abbreviation, or ends a sentence."""

import re

from .english import COMMON, INTERJECTIONS, SHORTHAND, word_set

_TITLES = word_set("mr mrs ms mx dr prof messrs capt sgt lt cpl vs cf viz")
_ABBREVIATIONS = word_set(
    """abbr abbrev acc acct addl addr adj admin adv agcy agmt al alt amt ann anon appl approx appt
    apr apt arr assn assoc asst attn atty aug auth ave avg bal biol bros ca cal calc cert ch chap
    chem co col comm conf cont contd coord corp cust dec def deg del dep dept diam diff dir dist div
    doc docs doz ea econ ed educ elec enc encl eng env eq eqn equip equiv esp esq est etc eval ex
    exc excl exec exp ext feb fig figs fri freq gal gen geog gov govt hist hon hosp hr hrs ibid inc
    incl ind ins inst insp int intl inv jan jul jun lab lang lat lib loc maint manuf max mdse med
    mech mem mfr mil min mins misc mo mon mos msg natl neg nos nov obj oct op opp org orig oz para
    pct perm pharm phys pkg pol pos pp pref prep pres prev prod proj prop psych pub qtr qty qual
    quot rcpt rec recd ref refs reg rel rep reps req reqd resp ret rev rte sched sci sec secs secy
    sen sep sept seq sig soc spec ste stmt subj supp supt supv sys tbsp tel temp thu thur thurs tsp
    tue tues univ util var ver vol vols wk wks yr yrs"""
)
# These are words as well, unless a number follows.
_BEFORE_NUMBERS = word_set("no art mar sat sun wed pop op ver fig")
_WITHOUT_VOWEL = re.compile(r"[b-df-hj-np-tv-xz]{2,6}y?").fullmatch
_DAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
_OPENERS = word_set("i im its it we he she they u you how what why if can do did any anyone but so")
_AFTER_DETERMINER = re.compile(r"\b(?:the|an?|our|your|my|ur) [a-z]{2,5}$").search


def is_title(word: str) -> bool:
    """Whether an abbreviation always leads on to another word."""
    return word in _TITLES


def is_abbreviation(word: str) -> bool:
    """Of a word as typed. An acronym is none, since it takes no stop."""
    key = word.lower()
    is_clipped = bool(_WITHOUT_VOWEL(key)) and key not in COMMON
    return (key in _ABBREVIATIONS or is_clipped) and (word.islower() or word.istitle())


def stop_abbreviates(before: str, following: str) -> bool:
    """`before` is the end of the text before the stop, and `following` the next word, as typed.

    Where in doubt it does: two sentences read as one come to less harm than half of one.
    """
    word = re.split(r"[\W\d_]", before)[-1]
    key, lead = word.lower(), before[: len(before) - len(word)]
    opener = re.split("['’]", following.lower())[0]
    opens_anew = following[0].isupper() and opener in COMMON and opener not in _DAYS
    if not word or lead.endswith(("'", "’")):
        return False
    if is_title(key) and not re.search(r"\d ?ms$", before):
        return not (word.isupper() and opens_anew)
    if before.lower().endswith(("e.g", "i.e")) or key in ("eg", "ie"):
        return True
    if following[0].isdigit() and key in _BEFORE_NUMBERS:
        return True
    if len(word) == 1:
        is_initial = word.isupper() and not lead[-1:].isdigit()
        is_chat = word in SHORTHAND or following[0].isupper()
        return not opens_anew and (is_initial or lead.endswith(".") or not is_chat)
    if is_abbreviation(word):
        return not opens_anew and (key in _ABBREVIATIONS or opener not in _OPENERS)
    # One that is on no list may still show by the words around it.
    is_unknown = key not in COMMON and bool(_AFTER_DETERMINER(before))
    return is_unknown and following.islower() and opener not in _OPENERS | INTERJECTIONS

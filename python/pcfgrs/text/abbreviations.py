"""English abbreviations and first words, which help to tell what a stop means."""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _with_capitals(text: str) -> frozenset[str]:
    return _words(f"{text} {text.title()} {text.upper()}")


TITLES = _with_capitals("mr mrs mx messrs mme mlle dr st mt lt sgt capt cmdr vs cf viz approx") | (
    # In another case these are words: the rep, 500 ms, CA.
    _words("Ms Fr Sr ca e.g i.e E.g I.e") | _with_capitals("Prof Rev Gen Col Gov Sen Rep Hon Pres")
)
"""Abbreviations that announce what follows, and so never end a sentence."""

PLAIN = (
    TITLES
    | _with_capitals("etc jr inc ltd co corp bros dept blvd rd ft lb lbs feb sept oct nov dec")
    | _with_capitals("pp vol eq")
    | _words("oz Ave")
)
"""Abbreviations that are no word without their stop."""

BEFORE_NUMBERS = _words("no nos fig figs eq vol p pp ch sec art ex jan mar apr jun jul aug sep")
"""These end no sentence before a number."""

ALSO_WORDS = BEFORE_NUMBERS | _words(
    "al ed del dan matt max phil sam tim ill mass miss wash sat sun"
)
"""Words and names that lose their stop, though a lexicon may have them only with it."""

NAMES = _words(
    """bill bob buck carol chase chuck cliff daisy dawn dean don drew earl faith frank gene grace
    grant guy hazel heather holly hope hunter iris ivy jack jean joy june lily mark max may mike
    miles nick pat pearl penny ray rich rob robin rose ruby sandy sue summer victor violet will"""
)
"""Given names that a lexicon may have only as common words."""

FIRST_WORDS = _words(
    """the a an this that these those he she it they we you there here his her its their our my
    your but and or so yet however then now when while after before if in on at as by for from
    with without to of once since because although though until no not yes oh well some all each
    every both many most one another such nobody nothing none everyone everybody everything
    someone somebody something still just even only also again soon later suddenly finally
    meanwhile perhaps maybe instead thus today"""
)
"""With a capital, these begin a sentence far more often than they are a name or part of one."""

CONJUNCTIONS = _words("and or")
"""These may follow a suspended hyphen."""

QUESTION_WORDS = _words(
    "what who why how where which is are was were do does did can could would should have has had"
)
"""These are no names either."""

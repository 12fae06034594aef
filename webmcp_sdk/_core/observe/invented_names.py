"""Decides which names of invented arguments may be recorded by default.

An agent can put anything in a name, as in `{"Margaret Smith": "2 pm"}`. So a name is kept only if it is made
of words that are known beforehand: those of the site's tool and argument names, and the common ones below.
"""

import re
from collections.abc import Iterable

from webmcp_sdk._core.declare.tool import Tool

OTHER_NAME = "(other name)"

_MOST_WORDS = 4
_SHORTEST_MISSPELT = 4
_NAME = re.compile(r"[A-Za-z0-9_.\[\]-]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_COMMON_WORDS = """
    1 2 3 account action active add address after all amount answer appointment archived article asc
    assignee at attachment attendee author availability available before billing body booking brand budget
    by cancel card cart category channel city class client code color colour comment company confirm
    confirmation contact content count country coupon course created currency cursor customer data date day
    deadline delivery departure desc description destination detail direction discount distance draft dry
    due duration email enabled end entry event exclude expand expiry express field file filter first flag
    folder force format frequency from full gift group guest handle has height hour id image in include
    index input invoice is issue item key keyword kind label lang language last latitude length level limit
    line link list locale location login longitude max maximum member message method min minimum minute mode
    model month name new note notify num number of offset old on only option order origin out owner page
    param parent party password path payment people per percent period phone position post postal postcode
    preference price priority private product project promo public published q qty quantity query question
    range rate rating reason recipient recurring ref reference refund region reminder repeat reply result
    review role room run scope search seat section send service shipping since size skip sku slot slug sort
    source start state status stock street subject summary tag target tax team term text ticket time
    timezone tip title to token topic total type unit until update updated url user username value variant
    version view visibility voucher week weight width with wrap wrapping year zip zone
"""


class InventedNames:
    def __init__(self, tools: Iterable[Tool]) -> None:
        declared = (name for tool in tools for name in (tool.name, *tool.arguments))
        self._words = {*_COMMON_WORDS.split(), *(word for name in declared for word in _words_of(name))}

    def recordable(self, names: Iterable[str], tool: Tool) -> tuple[str, ...]:
        """Returns the names, with `OTHER_NAME` in place of any that could say something about a visitor."""
        return tuple(dict.fromkeys(name if self._is_known(name, tool) else OTHER_NAME for name in names))

    def _is_known(self, name: str, tool: Tool) -> bool:
        if not _NAME.fullmatch(name):
            return False
        words = _words_of(name)
        if 0 < len(words) <= _MOST_WORDS and all(map(self._is_known_word, words)):
            return True
        return any(_is_misspelling(name, real) for real in tool.arguments if len(real) >= _SHORTEST_MISSPELT)

    def _is_known_word(self, word: str) -> bool:
        singulars = (word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
        return not self._words.isdisjoint((word, *singulars))


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _is_misspelling(name: str, real: str) -> bool:
    """True if a letter was dropped or doubled, or two were swapped. Such a name adds no letter."""
    for index, letter in enumerate(real):
        before, after = real[:index], real[index + 1 :]
        if name in (before + after, before + 2 * letter + after, before + after[:1] + letter + after[1:]):
            return True
    return False

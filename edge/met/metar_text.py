"""Splits a report into its groups, and mends those that a line break or a missing space has spoiled."""

import re

from edge.met.metar_groups import read_group

_GROUPS_WITH_SPACES = re.compile(r"(?<!\S)[PM]?\d \d/\d\d?SM|SKY OBS|\S+")
_FRACTION_OF_MILES = re.compile(r"/\d\d?SM")
_RUN_TOGETHER = re.compile(r"(//(?=[A-Z])|TEMPO|BECMG|\d{4}(?=[-+A-Z]{2})|\w{5,8}KT)(.+)", re.ASCII)
_LETTER_FOR_ZERO = re.compile(r"(FEW|SCT|BKN|OVC|VV)([O\d]{3})(CB|TCU)?", re.ASCII)


def split_groups(text: str) -> list[str]:
    groups = text.split()
    spaced = ("SM" in text and _FRACTION_OF_MILES.search(text)) or "OBS" in text
    return _GROUPS_WITH_SPACES.findall(" ".join(groups)) if spaced else groups


def mend_groups(groups: list[str]) -> list[str]:
    """Join `BKN0 90`, and part `5000HZ`. Only unknown groups are changed, and only into known ones."""
    mended: list[str] = []
    waiting = groups[::-1]
    while waiting:
        text = waiting.pop()
        joins_next = bool(waiting) and read_group(text + waiting[-1]) is not None
        if read_group(text) is not None:
            mended.append(text)
        elif joins_next and read_group(waiting[-1]) is None:
            mended.append(text + waiting.pop())
        elif mended and read_group(mended[-1] + text) is not None:
            mended[-1] += text
        elif joins_next:
            mended.append(text + waiting.pop())
        elif (parts := _RUN_TOGETHER.fullmatch(text)) and None not in map(read_group, parts.groups()):
            mended += parts.groups()
        elif cloud := _LETTER_FOR_ZERO.fullmatch(text):
            mended.append(cloud[1] + cloud[2].replace("O", "0"))
        else:
            mended.append(text)
    return split_groups(" ".join(mended))

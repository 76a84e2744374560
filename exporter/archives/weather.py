"""Present weather as METAR codes, from the codes and words that archives use."""

import re

from edge.met.metar_groups import WEATHER_GROUP
from edge.nowcast.history import UNKNOWN_WEATHER
from exporter.archives.numbers import MISSING

_SKY_WORDS = re.compile(
    r"(?:MAINLY |MOSTLY |PARTLY |SCATTERED )?(?:CLEAR|CLOUDY|CLOUDS|OVERCAST|FAIR)|NSW|/+|-"
)
# In the order in which their codes are written; a phrase comes before the words within it.
_WORDS = {
    "SHALLOW": "MI", "PATCHES": "BC", "PARTIAL": "PR", "DRIFTING": "DR", "BLOWING": "BL",
    "THUNDER": "TS", "SHOWER": "SH", "FREEZING": "FZ", "ICE FOG": "FZFG",
    "SNOW GRAINS": "SG", "SNOW PELLETS": "GS", "ICE PELLET": "PL", "ICE CRYSTALS": "IC",
    "RAIN": "RA", "DRIZZLE": "DZ", "SNOW": "SN", "HAIL": "GR", "MIST": "BR", "FOG": "FG",
    "SMOKE": "FU", "HAZE": "HZ", "VOLCANIC ASH": "VA", "SANDSTORM": "SS", "DUSTSTORM": "DS",
    "DUST": "DU", "SAND": "SA", "SQUALL": "SQ", "FUNNEL CLOUD": "FC",
}  # fmt: skip
_PRECIPITATION = re.compile(r"(?:TS|SH|FZ)*(?:RA|DZ|SN|SG|GS|PL)")
_NOAA_CODE = re.compile(r"([-+]?[A-Z]{2,6})(?=:|\s|$)")
_LOOSE_DESCRIPTOR = re.compile(r"(?<![A-Z])(VC|MI|BC|PR|DR|BL|FZ) ")


def read_weather(text: str, light_unless_said: bool = False) -> str | None:
    """From METAR codes or English, like `Light Rain, Fog`. None if it is neither."""
    text = " ".join(text.upper().replace("−", "-").split()).lstrip("'=")
    if text == UNKNOWN_WEATHER:
        return text
    if text in MISSING:
        return ""
    groups = _LOOSE_DESCRIPTOR.sub(r"\1", text.replace(",", " ")).split()
    if all(map(WEATHER_GROUP.fullmatch, groups)):
        return " ".join(groups)
    codes = []
    for phrase in map(str.strip, text.split(",")):
        if not _SKY_WORDS.fullmatch(phrase):
            code = _code(phrase, light_unless_said)
            if not WEATHER_GROUP.fullmatch(code):
                return None
            codes.append(code)
    return " ".join(codes)


def _code(phrase: str, light_unless_said: bool) -> str:
    code = ""
    for word, letters in _WORDS.items():
        if word in phrase:
            phrase = phrase.replace(word, "")
            code += letters
    if not _PRECIPITATION.match(code) or "MODERATE" in phrase:
        return code
    return f"+{code}" if "HEAVY" in phrase else f"-{code}" if "LIGHT" in phrase or light_unless_said else code


def read_noaa_weather(text: str) -> str:
    """From `-SN:03 FZ:8 FG:2 |FG:35 |`: the same weather up to three times, of which the first is fullest."""
    for version in text.upper().split("|"):
        groups = _LOOSE_DESCRIPTOR.sub(r"\1", " ".join(_NOAA_CODE.findall(version))).split()
        if known := [group for group in groups if WEATHER_GROUP.fullmatch(group)]:
            return " ".join(known)
    return ""

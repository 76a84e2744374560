"""The complaints of tomllib and msgspec, in the words of someone who edits a TOML file."""

import difflib
import re

import msgspec
from msgspec import inspect

_PLACE = re.compile(r" - at `\$([^`]*)`$")
_STEP = re.compile(r"\.(\w+)|\[[^]]*]")
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`")
_WRONG_TYPE = re.compile(r"Expected `([\w |]+)`, got `(\w+)`")
_TYPE_WORDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}
_LIMIT = re.compile(r"Expected `(?:int|float)` ([<>]=?) (\S+?)(?:\.0)?")
_LIMIT_WORDS = {">=": "at least", "<=": "at most", ">": "more than", "<": "less than"}
_LINE = re.compile(r"\(at line (\d+), column \d+\)$")
_QUOTED = re.compile(r"""\"[^"]*"|'[^']*'""")
# Patterns for a faulty line without its quoted text and its comment. The first that fits gives the advice.
_SLIPS = (
    (r"[\u2018\u2019\u201c-\u201e\u00ab\u00bb]", 'use straight quotes, as in "text"'),
    (r"[\u00a0\u2010-\u2015\u2212]", "it has a special space or dash from a word processor: type it again"),
    (r"^[^=\[\]{}]*$", "write a setting as key = value, and begin a comment with #"),
    (r"(?i)^(lat|long)itude *=", "write decimal degrees, as in -8.415, with no letter or leading zero"),
    (r"= *-?\d+[, ]\d[\d, ]*$", "write a number as in 1500 or 2.5, with no comma or space"),
    (r"= *-?\d+(\.\d+)? *[A-Za-z%°]+$", "write the number without its unit"),
    (r"(?i)= *(true|false|yes|no|on|off)$", "write true or false, in small letters"),
    (r"= *$", "give it a value, or remove the line"),
    (r'= *[^ "\[{]', 'put text between straight quotes, as in "text"'),
)


def explain_syntax(error: ValueError, text: str) -> str:
    """It never quotes the line, because someone may have typed a password there."""
    place = _LINE.search(str(error))
    if place is None:
        return str(error)
    if str(error).startswith("Cannot "):  # declare twice, overwrite a value, and the like
        return f"line {place[1]} repeats a key or a [table] from above: keep only one of the two"
    line = _QUOTED.sub('""', text.split("\n")[int(place[1]) - 1][:500]).partition("#")[0].strip(" \t\r")
    advice = next((words for pattern, words in _SLIPS if re.search(pattern, line)), None)
    return f"{error}; {advice}" if advice else str(error)


def explain_invalid(error: msgspec.ValidationError, tables: type) -> str:
    """The problem, its place, and the choices or the likely key where `tables` shows them."""
    place = _PLACE.search(str(error))
    problem = str(error)[: place.start()] if place else str(error)
    expected = _types_at(tables, place[1] if place else "")
    advice = ""
    if problem.startswith("Invalid enum value "):
        choices = [
            value for kind in expected if isinstance(kind, inspect.LiteralType) for value in kind.values
        ]
        problem = f"{problem.removeprefix('Invalid enum value ')} is not allowed"
        advice = f"; choose from {', '.join(map(str, choices))}" if choices else ""
    elif unknown := _UNKNOWN_KEY.fullmatch(problem):
        keys = [field.encode_name for field in _fields(expected)]
        likely = difflib.get_close_matches(unknown[1].lower(), keys, n=1, cutoff=0.7)
        problem = f"unknown key `{unknown[1]}`"
        homes = [
            field.encode_name
            for field in _fields(_types_at(tables, ""))
            if any(key.encode_name == unknown[1] for key in _fields([field.type]))
        ]
        advice = f"; did you mean `{likely[0]}`?" if likely else ""
        if len(homes) == 1 and not likely:
            advice = f"; move it under the heading [{homes[0]}]"
    elif limit := _LIMIT.fullmatch(problem):
        problem = f"expected {_LIMIT_WORDS[limit[1]]} {limit[2]}"
    elif wrong := _WRONG_TYPE.fullmatch(problem):
        wanted = [_TYPE_WORDS.get(name, name) for name in wrong[1].split(" | ") if name != "null"]
        problem = f"expected {' or '.join(wanted)}, but found {_TYPE_WORDS.get(wrong[2], f'a {wrong[2]}')}"
        if (wrong[1], wrong[2]) == ("array", "object") and place:
            advice = f"; write its heading with two brackets, as [[{_heading(place[1])}]]"
    problem = problem.replace("Object missing required field", "missing key")
    return problem + (f" - at `{place[1].removeprefix('.')}`" if place else "") + advice


def _heading(place: str) -> str:
    return ".".join(filter(None, _STEP.findall(place)))


def _types_at(tables: type, place: str) -> list[inspect.Type]:
    """The types that are allowed at a place such as `.sensor[0].driver`."""
    kinds = [inspect.type_info(tables)]
    for key in _STEP.findall(place):
        if key:
            inner = [field.type for field in _fields(kinds) if field.encode_name == key]
        else:
            inner = [kind.item_type for kind in kinds if isinstance(kind, inspect.CollectionType)]
            inner += [kind.value_type for kind in kinds if isinstance(kind, inspect.DictType)]
        kinds = [
            one for kind in inner for one in (kind.types if isinstance(kind, inspect.UnionType) else [kind])
        ]
    return kinds


def _fields(kinds: list[inspect.Type]) -> list[inspect.Field]:
    return [field for kind in kinds if isinstance(kind, inspect.StructType) for field in kind.fields]

"""The text of a flag's value, as the type that the server's parser makes of it."""

import json
import math
import re
from typing import NoReturn

from inferward.domain.flags import Flag
from inferward.domain.launch import Value
from inferward.domain.safe_yaml import MAX_DEPTH

_SIZE = r"(\d{1,30}(?:\.\d{1,30})?)([kKmMgGtT])"
_STRING_OR_SIZE = re.compile(rf'"(?:[^"\\]|\\.)*+"?|\b{_SIZE}\b')
_LEADING_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def typed(flag: Flag, text: str) -> Value:
    """Raises ValueError for what the parser rejects."""
    if flag.nullable and text in ("", "None"):
        return None
    match flag.kind:
        case "int":
            return int(text)
        case "float":
            return _finite(text)
        case "size":
            return -1 if text.strip().lower() == "auto" else size(text)
        case "bool":
            return bool(["false", "true"].index(text.lower()))
        case "nonempty":
            return bool(text)
        case "commas":
            return [guessed(part.strip()) for part in text.split(",")]
        case "number":
            return _leading_number(text)
        case "pairs":
            return _pairs(text)
        case "json-or-pairs" if not text.lstrip().startswith("{"):
            return _pairs(text)
        case "json-or-text" if not re.fullmatch(r"(?s)\{.*\}", text.strip()):
            return text
        case "json" | "json-or-text" | "json-or-pairs":
            return json_value(_STRING_OR_SIZE.sub(_expand_size, text))
    return text


def json_value(text: str) -> Value:
    try:
        value: Value = json.loads(text, parse_constant=str, parse_float=_finite)
    except RecursionError:
        _too_deep()
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for each in level
            if isinstance(each, dict | list)
            for item in (each.values() if isinstance(each, dict) else each)
        ]
    return _too_deep() if level else value


def size(text: str) -> int:
    """vLLM's `32k` is 32,000 and its `32K` is 32,768."""
    match = re.fullmatch(_SIZE, text.strip())
    if match is None:
        return int(text)
    power = "kmgt".index(match[2].lower()) + 1
    if match[2].islower():
        return int(float(match[1]) * 1000**power)
    return int(match[1]) << 10 * power


def guessed(text: str) -> Value:
    """The value of a flag whose type is not known."""
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d{0,16}[1-9])?|true|false|(?s:\s*[{\[].*)", text):
        try:
            return json_value(text)
        except ValueError:
            return text
    return text


def _finite(text: str) -> float | str:
    """Infinity and NaN stay text, since a JSON report could not hold them."""
    return number if math.isfinite(number := float(text)) else text


def _too_deep() -> NoReturn:
    raise ValueError("nested too deeply") from None


def _expand_size(match: re.Match[str]) -> str:
    return str(size(match[0])) if match[1] else match[0]


def _pairs(text: str) -> Value:
    pairs: dict[str, Value] = {}
    for item in text.lower().split(","):
        key, count = item.split("=")
        if pairs.setdefault(key.strip(), int(count)) != int(count):
            raise ValueError("a key has two values")
    return pairs


def _leading_number(text: str) -> Value:
    """llama.cpp reads numbers with stoi and stof, which ignore what follows them."""
    if text in ("auto", "all"):
        return text
    match = _LEADING_NUMBER.match(text)
    if match is None or not math.isfinite(number := float(match[0])):
        raise ValueError("no number")
    return int(number) if number.is_integer() else number

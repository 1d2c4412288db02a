"""Remove secrets from what a launch shows: by name, by shape, and wherever a known one recurs."""

import re
from collections.abc import Iterable, Mapping

from inferward.domain.launch import REDACTED, Options, Value
from inferward.domain.missing import Missing

_SECRET_WORD = re.compile(
    r"(\w*(token|secrets?|password|passwd|passphrase|apikeys?|credentials?|authorization)"
    r"|keys?|(access|secret|private|master|license)key|pass|pwd|pat|auth|dsn|sas|sig|signature"
    r"|cookie|headers|creds|jwt|bearer)\d*"
)
_HARMLESS_ENDING = frozenset({"file", "path", "dir", "name", "id", "ids", "threshold", "type"})
_SHAPES = re.compile(
    r"(?:(?<=://)[^/\s:@]*:|^[\w.-]+:(?!//)(?=\S+@(?!sha\d+:)))(?P<password>\S+)(?=@)"
    r"|(?<=://)(?P<user>[^/\s:@]{16,})(?=@)"
    r"|\b(?:[Bb]earer|Basic)\s+(?P<header>[\w.~+/=-]{8,})"
    r"|(?P<token>\b(?:hf_[A-Za-z0-9]{20,}|(?:sk|nvapi|glpat|xox[a-z])-[\w-]{16,}"
    r"|gh[a-z]_\w{20,}|github_pat_\w{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*))"
    r"|(?<=hooks\.slack\.com/)(?P<hook>\S+)"
    r"|(?P<pem>-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*)"
)
#: `NAME=value`, `--name value` and `"name": "value"` inside a longer text.
_NAME_BEFORE_VALUE = re.compile(
    r"""(?<![\w.-])(?:(--[\w.-]{1,100})\s+(?!-)|([\w.-]{1,100})(?:=|["']?\s*:\s*(?!//)))"""
)
_VALUE = re.compile(r""""[^"]*"|'[^']*'|\[[^]]*\]|[^\s&,;}]+""")
_VALUES = re.compile(r"\S+(\s+[^\s-]\S*)*")
#: Shorter secrets are removed only as whole values, or they would blot out ordinary words.
_MIN_RECURRING = 6


def is_secret_name(name: str, value: Value = "") -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    words = re.findall(
        r"[a-z0-9]+", re.sub(r"(auth|api|access|bearer)[\W_]*tokens", "token", spaced)
    )
    if not words or words[-1] in _HARMLESS_ENDING or isinstance(value, bool | dict | None):
        return False
    if _SECRET_WORD.fullmatch(words[-1]):
        return not ("disable" in words or words[-2:] == ["allowed", "headers"])
    is_number = re.fullmatch(r"[\d.]{1,8}|true|false", str(value).lower())
    return not is_number and any(map(_SECRET_WORD.fullmatch, words))


class Redactor:
    """Learns the secrets in some settings, and then removes them from any text."""

    def __init__(self, settings: Iterable[Mapping[str, Value]] = ()) -> None:
        self._known: set[str] = set()
        for values in settings:
            self.value("", dict(values))

    def options(self, options: Options) -> Options:
        return Options(
            {self.text(name): self.value(name, value) for name, value in options.values.items()},
            {self.text(name): self.missing(why) for name, why in options.doubted.items()},
            options.rest and self.missing(options.rest),
        )

    def missing(self, missing: Missing) -> Missing:
        return Missing(self.text(missing.what), self.text(missing.settle))

    def value(self, name: str, value: Value) -> Value:
        if isinstance(value, dict):
            return {self.text(key): self.value(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(name, item) for item in value]
        if value != "" and is_secret_name(name, value):
            return self._learn(str(value))
        return self.text(value) if isinstance(value, str) else value

    def text(self, text: str) -> str:
        if text in self._known and not re.fullmatch(r"\d{1,5}|true|false", text.lower()):
            return REDACTED
        text = _SHAPES.sub(self._shape, text)
        at = 0
        while named := _NAME_BEFORE_VALUE.search(text, at):
            at = named.end()
            value = (_VALUES if named[1] else _VALUE).match(text, at)
            if value and is_secret_name(named[1] or named[2], value[0]):
                text = text[:at] + self._learn(value[0].strip("\"'")) + text[value.end() :]
        for secret in sorted(self._known, key=len, reverse=True):
            if len(secret) >= _MIN_RECURRING:
                text = text.replace(secret, REDACTED)
        return text

    def _shape(self, match: re.Match[str]) -> str:
        start = match.start(match.lastgroup or 0) - match.start()
        return match[0][:start] + self._learn(match[0][start:])

    def _learn(self, secret: str) -> str:
        # A placeholder such as `$API_KEY` names what is missing, and is no secret elsewhere.
        if secret and secret not in REDACTED and not re.fullmatch(r"\$(\w+|\(\.\.\.\))", secret):
            self._known.add(secret)
        return REDACTED

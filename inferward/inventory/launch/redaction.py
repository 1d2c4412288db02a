"""Remove secrets from what a launch shows: by name, by shape, and wherever a known one recurs."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from inferward.domain.launch import REDACTED, Options, Value
from inferward.domain.missing import Missing

_SECRET_WORD = re.compile(
    r"(\w*(token|secrets?|password|passwd|passphrase|credentials?|authorization|keys?)"
    r"|(ssh|db|pg|redis|admin|user)?pass|pw|pwd|pat|auth|dsn|sas|sig|signature"
    r"|cookie|headers|creds|jwt|bearer|restricted|psk|hmac|netrc|webhook)\d*"
)
#: What the word list would miss: plurals that are no counts, abbreviations, and pairs of words.
_SPELLINGS = re.compile(
    r"(auth|api|access|bearer|hf)[\W_]*tokens|^-*api[-_]ke?$"
    r"|secret[\W_]id|connection[\W_]string|account[\W_]json|access[\W_]code"
)
_HARMLESS_ENDING = frozenset({"file", "path", "dir", "name", "id", "ids", "threshold", "type"})
# Every repetition is bounded, so that a long value takes linear time.
_SHAPES = re.compile(
    r"(?:(?<=://)[^/\s:]{0,99}:|(?<!\S)[\w.-]{1,99}:(?!//)(?=\S{1,999}@(?!sha\d+:)))"
    r"(?P<password>(?:(?!://)[^\s\"]){1,999})(?=@)"
    r"|(?<=://)(?P<user>[^/\s:@]{8,999})(?=@)"
    r"|\b(?:[Bb]earer|Basic|Token) (?P<header>[\w.~+/=-]{8,})"
    r"|(?P<token>\b(?:hf_[A-Za-z0-9]{20,}|(?:sk|nvapi|glpat|xox[a-z])-[\w-]{16,}"
    r"|gh[a-z]_\w{20,}|github_pat_\w{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,999}\.[\w.-]+))"
    r"|(?:hooks\.slack\.com/|/api/webhooks/|[?&]code="
    r"|(?<!\S)(?:-u |--user[ =])\w{1,99}:(?!\d+(?!\S)))(?P<tail>\S+)"
    r"|(?P<pem>-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*)"
)
#: `--name value`, `"--name", "value"`, `NAME=value` and `"name": "value"` inside a longer text.
_NAME_BEFORE_VALUE = re.compile(
    r"""(?<![\w.-])(?:(--[\w.-]{1,100})(?:\s{1,99}(?!-)|["'],\s?)"""
    r"""|([\w.-]{1,100})(?:=|["']?\s?:\s?(?!//)))"""
)
#: Where a value ends cannot be known, so it is taken to run to the next flag or closing quote.
_VALUE = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|\[[^]]*\]?|\{[^}]*\}?|\S+""")
_VALUES = re.compile(r""""[^"]*"|'[^']*'|\S+(\s+[^\s-]\S*)*""")
#: Shorter than any token, and with no room for a name beside a value. Most texts are such.
_TOO_PLAIN = re.compile(r"[\w-]{0,18}")
#: Shorter secrets are removed only as whole values, or they would blot out ordinary words.
_MIN_RECURRING = 6
_MAX_KNOWN = 2000


def is_secret_name(name: str, value: Value = "") -> bool:
    by_name = _names_secret(name[:200])
    if by_name is False or isinstance(value, bool | None):
        return False
    return by_name or not re.fullmatch(r"[\d.]{1,8}|true|false", str(value).lower())


@lru_cache(maxsize=4096)
def _names_secret(name: str) -> bool | None:
    """None where a word inside the name fits, so that it is a secret unless it is a number."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    words = re.findall(r"[a-z0-9]+", _SPELLINGS.sub("token", spaced))
    # The shell's working folder is no password.
    if name == "PWD" or not words or words[-1] in _HARMLESS_ENDING:
        return False
    if _SECRET_WORD.fullmatch(words[-1]):
        return not ("disable" in words or words[-2:] == ["allowed", "headers"])
    return None if any(map(_SECRET_WORD.fullmatch, words)) else False


@lru_cache(maxsize=4096)
def _may_show_secret(text: str) -> bool:
    """A fleet repeats the same few texts."""
    return bool(_NAME_BEFORE_VALUE.search(text) or _SHAPES.search(text))


class Redactor:
    """Learns the secrets in some settings, and then removes them from any text."""

    def __init__(
        self, settings: Iterable[Mapping[str, Value]] = (), known: Iterable[str] = ()
    ) -> None:
        self._known = set(known)
        self.learn(settings)

    @property
    def known(self) -> tuple[str, ...]:
        return tuple(sorted(self._known))

    def learn(self, settings: Iterable[Mapping[str, Value]]) -> None:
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
            # All that stands under a secret's name is secret.
            under = name if is_secret_name(name) else None
            return {self.text(key): self.value(under or key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(name, item) for item in value]
        if value != "" and is_secret_name(name, value):
            return self._learn(str(value))
        return self.text(value) if isinstance(value, str) else value

    def text(self, text: str) -> str:
        if text in self._known and not re.fullmatch(r"\d{1,5}|true|false", text.lower()):
            return REDACTED
        if not _TOO_PLAIN.fullmatch(text) and _may_show_secret(text):
            text = self._without_named(_SHAPES.sub(self._shape, text))
        recurring = [s for s in self._known if len(s) >= _MIN_RECURRING and s in text]
        for secret in sorted(recurring, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        return text

    def _without_named(self, text: str) -> str:
        kept, start, at = [], 0, 0
        while named := _NAME_BEFORE_VALUE.search(text, at):
            at, name = named.end(), named[1] or named[2]
            value = is_secret_name(name) and (_VALUES if name[:2] == "--" else _VALUE).match(
                text, at
            )
            if value and is_secret_name(name, value[0].rstrip(",}")):
                kept += [text[start:at], self._learn(value[0].strip("\"'"))]
                start = at = value.end()
        return "".join([*kept, text[start:]])

    def _shape(self, match: re.Match[str]) -> str:
        start = match.start(match.lastgroup or 0) - match.start()
        return match[0][:start] + self._learn(match[0][start:])

    def _learn(self, secret: str) -> str:
        # A placeholder such as `$API_KEY` names what is missing, and is no secret elsewhere.
        is_placeholder = secret in REDACTED or re.fullmatch(r"\$(\w+|\(\.\.\.\))", secret)
        if not is_placeholder and len(self._known) < _MAX_KNOWN:
            self._known.add(secret)
        return REDACTED

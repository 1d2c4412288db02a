"""Cut a simple command's text into its words, still quoted.

The syntax tree gives a script's structure, but misplaces words around line continuations and
redirections, so these are cut here.
"""

import re

from inferward.inventory.launch.shell.state import TooComplexError

REDIRECTION = re.compile(r"(\d*|&)(>>|>\||>&|<&|<<<|<<-?|<>|>|<)(?!\()")
_CLOSERS = {"(": ")", "{": "}", '"': '"', "`": "`"}


def split(text: str) -> list[str]:
    """A redirection's operator is a word of its own."""
    words: list[str] = []
    word, at = "", 0
    while at < len(text):
        letter = text[at]
        if text.startswith("\\\n", at):
            at += 2
        elif letter == "#" and not word:
            at = (text + "\n").index("\n", at)
        elif letter in " \t\n":
            words.append(word)
            word, at = "", at + 1
        elif (not word or letter in "<>&") and (operator := REDIRECTION.match(text, at)):
            words += [word, operator[0]]
            word, at = "", operator.end()
        else:
            is_group = letter == "(" and word.endswith(("=", "<", ">"))
            end = _closed(text, at) if is_group else unit_end(text, at)
            word, at = word + text[at:end], end
    return [word for word in (*words, word) if word]


def unit_end(text: str, at: int, *, quoted: bool = False) -> int:
    """The end of the character, escape, quotation or expansion that starts here."""
    letter, following = text[at], text[at + 1 : at + 2]
    if letter == "\\":
        return at + 2
    if letter == "$" and following in ("(", "{"):
        return _closed(text, at + 1, quoted=quoted and following == "{")
    if not quoted and (letter == "'" or letter + following == "$'"):
        pattern = r"'[^']*'" if letter == "'" else r"\$'(?:[^'\\]|\\.)*'"
        if match := re.compile(pattern, re.DOTALL).match(text, at):
            return match.end()
        raise TooComplexError("has a quote that is never closed")
    return _closed(text, at) if letter in '"`' else at + 1


def _closed(text: str, at: int, *, quoted: bool = False) -> int:
    opener, closer = text[at], _CLOSERS[text[at]]
    at += 1
    while at < len(text):
        if text[at] == closer:
            return at + 1
        if opener == "`":
            at += 2 if text[at] == "\\" else 1
        elif text[at] == opener == "(":
            at = _closed(text, at)
        else:
            at = unit_end(text, at, quoted=quoted or opener == '"')
    raise TooComplexError("has a quote or bracket that is never closed")

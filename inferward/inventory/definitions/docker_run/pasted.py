"""Make a pasted command a shell script, line for line."""

import re
from collections.abc import Iterator

from inferward.inventory.definitions.docker_run.options import PROGRAMS
from inferward.inventory.launch.shell import lexing
from inferward.inventory.launch.shell.state import TooComplexError

_GAP = r"(?:[ \t]|[\\`^]\n){1,200}"
#: The start of a command that makes a container.
RUN = re.compile(
    rf"(?:(?<![\w.-])(?:{PROGRAMS})(?:\.exe)?|\$\{{?(?i:docker|podman|container)[\w:-]{{0,40}}\}}?)\"?"
    rf"(?:{_GAP}-\S{{1,200}}(?:{_GAP}[^\s-]\S{{0,200}})??){{0,8}}"
    rf"(?:{_GAP}container)?{_GAP}(?:run|create)(?=\s|\\\n)"
)
_FENCE = re.compile(r"\s*(```|~~~)")
_PROMPT = re.compile(
    r"\s*(?:(?:\(\S+\) )?(?:\[?[\w.-]+@[^$#]{1,99}[$#]|[$%])|(?:PS )?[A-Z]:\\[^>]*>) "
)
_WINDOWS = re.compile(
    r"^(?:[^`\n]*|.*\s)[`^][ \t]*$|%[A-Za-z_]\w+%|\$env:|\s\"?[A-Z]:\\", re.MULTILINE
)
_COMMENT = re.compile(r"(?im)^[ \t]*(#|::|rem\b).*")
#: What a manual leaves for its reader to fill in, outside quotes and comments.
_BLANK = re.compile(
    r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|(?<!\S)#[^\n]*|(?<!<)<([A-Za-z][\w ./:-]{0,60})(?<! )>""",
    re.DOTALL,
)
_ONLY_QUOTES = re.compile(r"\b(echo|printf|grep)\b[^;|&]{0,200}$")


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def as_script(text: str, name: str) -> str:
    lines = text.split("\n")
    if not text.startswith("#!") and any(map(_FENCE.match, lines)):
        lines = list(_fenced(lines))
    text = "\n".join(_without_prompts(lines))
    is_windows = name.lower().endswith((".ps1", ".bat", ".cmd"))
    if is_windows or not (text.startswith("#!") or re.search(r"\s\\[ \t]*$", text, re.MULTILINE)):
        text = _from_windows(text) if is_windows or _WINDOWS.search(text) else text
    text = re.sub(r"(?m)\\[ \t]+$", r"\\", text)
    # The parser misreads a comment in backticks, which is how a continued line gets one.
    text = re.sub(r"(?<=\s)`[ \t]*#[^`\n]*`(?!\S)", "", text)
    return _BLANK.sub(_as_variable, text).rstrip().removesuffix("\\")


def commands_in(script: str) -> Iterator[tuple[int, str]]:
    """Each command's first line and text, where the script as a whole cannot be followed."""
    text = without_comments(script)
    for found in RUN.finditer(text):
        start = found.start()
        if not _ONLY_QUOTES.search(text, text.rfind("\n", 0, start) + 1, start):
            start -= text[start - 1 : start + 1] == '"$'
            yield text.count("\n", 0, start), text[start : _command_end(text, start)]


def _command_end(text: str, at: int) -> int:
    try:
        while at < len(text) and text[at] not in "\n;|)":
            at = lexing.unit_end(text, at)
    except (TooComplexError, RecursionError):
        return at + 1
    return at


def _fenced(lines: list[str]) -> Iterator[str]:
    """What stands in a fence, and a command outside one."""
    is_inside = goes_on = False
    for line in lines:
        is_fence = bool(_FENCE.match(line))
        is_inside ^= is_fence
        start = line.strip().removeprefix("$ ").removeprefix("sudo ")
        is_code = not is_fence and bool(is_inside or goes_on or RUN.match(start))
        goes_on = is_code and start.endswith(("\\", "`", "^"))
        yield line if is_code else ""


def _without_prompts(lines: list[str]) -> Iterator[str]:
    """A terminal also prompts for each further line of a command."""
    is_prompted = goes_on = False
    for line in lines:
        if goes_on:
            prompt = re.match(">>? ", line) if is_prompted else None
        else:
            prompt = _PROMPT.match(line)
            is_prompted = prompt is not None
        yield line[prompt.end() :] if prompt else line
        goes_on = line.rstrip().endswith(("\\", "`", "^"))


def _from_windows(text: str) -> str:
    """PowerShell and cmd, as far as one command goes."""
    text = re.sub(r'\\(?!")', r"\\\\", text)
    text = re.sub(r"(?m)[`^][ \t]*$", r"\\", text).replace('`"', '\\"')
    text = re.sub(r"(?i)%cd%|\$\{?pwd\b\}?|\$\(Get-Location\)", "${PWD}", text)
    text = re.sub(r"(?i)%(\w+)%|\$env:(\w+)|\$\{env:(\w+)\}|(?<!\S)@(\w+)", r"${\1\2\3\4}", text)
    return re.sub(r"%([*\d])", r"$\1", text)


def _as_variable(found: re.Match[str]) -> str:
    return "${" + re.sub(r"\W", "_", found[1]) + "}" if found[1] else found[0]

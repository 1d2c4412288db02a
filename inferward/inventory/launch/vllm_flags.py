"""The arguments of a vLLM server, as its FlexibleArgumentParser reads them in each release."""

import re
from collections import deque
from collections.abc import Iterable, Sequence

from inferward.domain.flags import Flag, FlagSet, Spelling
from inferward.domain.launch import Program, Value
from inferward.domain.missing import Missing
from inferward.inventory.launch.flag_reading import (
    FlagReading,
    crammed,
    hides_flags,
    holds_arguments,
    is_flag,
    is_value_of,
    shown,
)
from inferward.inventory.launch.flag_values import typed
from inferward.inventory.launch.plain_flags import read_untabled
from inferward.inventory.launch.vllm_config import MAYBE_OFF, Config, read_config, since
from inferward.inventory.launch.vllm_rewrites import Dotted, is_dotted, rewritten
from inferward.inventory.launch.words import ParsedFlags, ReadFile, Word

_OBJECTS = ("json", "json-or-text", "json-or-pairs")
_MAYBE_LOADED = Missing("whether this vLLM loads --config=FILE", "write it as --config FILE")
_ENGINE_ONLY = Missing(
    "whether the Rust front end sees what only vLLM's Python parser reads",
    "spell its flags out in full on the command line",
)
#: `vllm run-batch` has these beside the engine's flags.
_BATCH_SHORT = {"-i": "--input-file", "-o": "--output-file"}


def parse_vllm(
    words: Sequence[Word],
    version: str | None,
    read_file: ReadFile,
    program: Program = Program.VLLM_SERVE,
) -> ParsedFlags:
    flags = FlagSet("vllm", version)
    arguments = _Arguments(flags, program)
    reading = arguments.reading
    paths = [words[at + 1] for at, word in enumerate(words[:-1]) if word.text == "--config"]
    doubt = _ENGINE_ONLY if program is Program.VLLM_RUST else None
    # Before it parses, vLLM looks for the exact word `--config`.
    joined = [word for word in words if word.text.startswith("--config=")]
    if joined and not paths and flags.is_bounded:
        reading.note("vLLM accepts --config=FILE, but loads the file only after --config FILE.")
    elif joined and not paths:
        paths = [Word(joined[-1].text.partition("=")[2], joined[-1].missing)]
        doubt = _MAYBE_LOADED
    if len(paths) > 1:
        reading.refuse("--config is given twice")
        arguments.could_set_anything(Missing("which --config file is meant", "pass only one"))
    elif paths:
        # Only the `vllm` command serves a model that is given as a positional.
        is_subcommand = program is not Program.VLLM_RUST and not words[0].text.startswith("-")
        config = read_config(paths[0], read_file, flags, is_subcommand=is_subcommand)
        arguments.read_config(config, doubt)
    arguments.read(words)
    return arguments.result()


class _Arguments:
    def __init__(self, flags: FlagSet, program: Program) -> None:
        self.reading = FlagReading()
        self._flags = flags
        self._program = program
        self._dotted = Dotted(flags)
        self._queue: deque[Word] = deque()
        self._model: Word | None = None
        #: Whether the command line names the model other than by an ambiguous word.
        self._names_model = False
        #: Why a word that was not read could add to a flag, wherever that stands.
        self._unread: Missing | None = None

    def could_set_anything(self, why: Missing | None) -> None:
        self.reading.could_set_anything(why)
        self._unread = self._unread or why

    def read_config(self, config: Config | Missing, doubt: Missing | None) -> None:
        if isinstance(config, Missing):
            self.could_set_anything(config)
            return
        for note in config.notes:
            self.reading.note(note)
        self._scan(config.words, may_name_model=False)
        self.reading.doubt(config.maybe_off, MAYBE_OFF)
        if doubt:
            self.reading.doubt(self.reading.values, doubt)
            self._dotted.missing |= dict.fromkeys(self._dotted.objects, doubt)

    def read(self, words: Sequence[Word]) -> None:
        self._names_model = any(re.match(r"--model(=|$)", word.text) for word in words)
        if words and self._is_leading_model(words[0]):
            self._model, words = words[0], words[1:]
        self._scan(words, may_name_model=True)

    def result(self) -> ParsedFlags:
        self._scan(self._dotted.words(), may_name_model=False)
        if self._model is not None:
            self.reading.set("model", self._model.text, self._model.missing)
        if self._unread:
            self.reading.doubt(filter(self._gathers, self.reading.values), self._unread)
            dotted = [spelling[2:] for spelling in self._dotted.objects]
            self.reading.doubt(self.reading.values.keys() & dotted, self._unread)
        return self.reading.result()

    def _gathers(self, name: str) -> bool:
        """Whether an earlier argument can still change the flag: by a dotted key, or a repeat."""
        has_dots = since(self._flags, "0.9.0") is not False
        return any(
            flag.adds or (has_dots and flag.kind in _OBJECTS)
            for flag in self._flags.variants(name)[:1]
        )

    def _is_leading_model(self, word: Word) -> bool:
        if word.text.lstrip().startswith("-") or not self._takes_positional:
            return False
        return word.missing is None or not (self._names_model or holds_arguments(word))

    @property
    def _takes_positional(self) -> bool:
        return self._program in (Program.VLLM_SERVE, Program.VLLM_RENDER, Program.VLLM_RUST)

    @property
    def _lacks_model(self) -> bool:
        return self._takes_positional and self._model is None and not self._names_model

    def _scan(self, words: Iterable[Word], *, may_name_model: bool) -> None:
        self._queue = deque(self._normalised(words))
        previous: str | None = None
        while self._queue:
            word = self._queue.popleft()
            could_be_model = may_name_model and self._lacks_model
            name = None
            if could_be_model and word.missing and is_value_of("model", word):
                self._model = word
            elif hides_flags(word):
                self.could_set_anything(word.missing)
            elif word.text == "--":
                pass
            elif heads := crammed(word.text):
                matches = [each for head in heads for each in self._matches(head)]
                self.reading.refuse_crammed(each.name for each in matches)
            elif self._is_option(word.text):
                name = self._read_option(word, could_be_model)
            elif previous and word.text.lower() in ("true", "false"):
                self.reading.refuse(f"--{previous} takes no further value", [previous])
            elif may_name_model and self._model is None and self._takes_positional:
                self._model = word
            elif self._model and hides_flags(self._model):
                # What looked like the model was something else.
                self.could_set_anything(self._model.missing)
                self._model = word
            elif self._unread is None:
                place = f"after --{previous}" if previous else "among the arguments"
                self.reading.refuse(f"no flag takes the word {place}", filter(None, [previous]))
            previous = name

    def _normalised(self, words: Iterable[Word]) -> Iterable[Word]:
        """The words as argparse sees them, with the dotted ones taken out."""
        queue = deque(words)
        while queue:
            word = queue.popleft()
            text = rewritten(word.text, queue[0].text if queue else "", self._flags)
            if self._program is Program.VLLM_BATCH:
                text = _BATCH_SHORT.get(text, text)
            head, equals, value = text.partition("=")
            word = Word(text, word.missing, word.splits)
            if not is_dotted(head, self._flags) or hides_flags(word):
                yield word
            elif since(self._flags, "0.9.0") is False or not (equals or queue):
                names = [each.name for each in self._matches(head.partition(".")[0])]
                self.reading.refuse(f"{shown(head)} is not an argument of this vLLM", names)
                if not equals and queue and not is_flag(queue[0].text):
                    queue.popleft()
            else:
                taken = Word(value, word.missing) if equals else queue.popleft()
                self._dotted.add(head, taken)
                if holds_arguments(taken):
                    yield taken

    def _is_option(self, text: str) -> bool:
        return is_flag(text) or (text[:1] == "-" and bool(self._matches(text.partition("=")[0])))

    def _matches(self, head: str) -> list[Spelling]:
        """The spellings that argparse could take the word for."""
        own, ever = self._flags.spellings, self._flags.spellings_ever
        if head in own or (head in ever and not self._flags.is_exact):
            return [ever[head]]
        if len(head) < 2 or head == "--":
            return []
        found = [each for text, each in own.items() if text.startswith(head) or text == head[:2]]
        return found or ([ever[head]] if head in ever else [])

    def _read_option(self, word: Word, could_be_model: bool) -> str | None:
        head, equals, text = word.text.partition("=")
        matches = self._matches(head)
        if len(matches) != 1:
            self._read_unknown(word, matches, could_be_model)
            return None
        (spelling,) = matches
        if self._flags.is_exact and spelling.text not in self._flags.spellings:
            self.reading.foreign(spelling, "this release of vLLM", self._flags)
        if not spelling.text.startswith(head):
            equals, text = "=", word.text[2:]  # -qawq
        self._read_flag(spelling, Word(text, word.missing) if equals else None)
        if self._program is Program.VLLM_RUST and head != spelling.text and head[1] == "-":
            self.reading.doubt([spelling.name], _ENGINE_ONLY)
        return spelling.name

    def _read_unknown(self, word: Word, matches: list[Spelling], could_be_model: bool) -> None:
        name = shown(word.text)
        # The model has to be somewhere, and after an unknown flag only its shape tells it.
        run = 0
        while run < len(self._queue) and not is_flag(self._queue[run].text):
            run += 1
        ends = run == len(self._queue) and "model" not in self.reading.values
        spare = could_be_model and run > 0 and (ends or "/" in self._queue[run - 1].text)
        if matches:
            read_untabled(FlagReading(), word, self._queue, spare_last=spare)
            names = [each.name for each in matches]
            problem = f"{name} could stand for several flags"
            self.reading.refuse(problem, names, surely=self._flags.is_exact)
            return
        read_untabled(self.reading, word, self._queue, spare_last=spare)
        if self._program in (Program.VLLM_SERVE, Program.VLLM_RENDER):
            self.reading.note(f"{name} is not a known flag of vLLM; it is kept.")

    def _read_flag(self, spelling: Spelling, attached: Word | None) -> None:
        name = spelling.name
        variants = self._flags.variants(name)
        flag = variants[0]
        given = attached or (self._queue[0] if self._queue else None)
        if flag.takes == "0" and given and given.text.lower() in ("true", "false"):
            # Some switches of older releases took the word.
            flag = next((each for each in variants if each.kind == "bool"), flag)
        if flag.takes == "0" or not spelling.turns_on:
            self.reading.set(name, spelling.turns_on)
            if attached:
                self.reading.refuse(f"{spelling.text} takes no value", [name])
            return
        taken = [attached] if attached else self._take(flag)
        if len(taken) < (int(flag.takes) if flag.takes.isdigit() else flag.takes == "+"):
            # A generated key can start with a dash, and must not be kept as a flag's name.
            if self._queue and self._is_stray(self._queue[0]):
                self.reading.set(name, self._queue.popleft().text)
            self.reading.refuse(f"{spelling.text} lacks its value", [name])
        else:
            self._store(flag, variants, taken)

    def _is_stray(self, word: Word) -> bool:
        head = word.text.partition("=")[0]
        is_spelling = any(each.text.startswith(head) for each in self._matches(head))
        return not is_spelling and not hides_flags(word)

    def _take(self, flag: Flag) -> list[Word]:
        most = int(flag.takes) if flag.takes.isdigit() else 1 if flag.takes == "?" else None
        taken: list[Word] = []
        while self._queue and len(taken) != most:
            word = self._queue[0]
            if word.text == "--" or self._is_option(word.text):
                break
            required = flag.takes.isdigit() or (flag.takes == "+" and not taken)
            if word.missing and not required and not self._is_one_more(flag, word, taken):
                break
            taken.append(self._queue.popleft())
        return taken

    @staticmethod
    def _is_one_more(flag: Flag, word: Word, taken: list[Word]) -> bool:
        return not hides_flags(word) if taken else is_value_of(flag.name, word)

    def _store(self, flag: Flag, variants: list[Flag], taken: list[Word]) -> None:
        missing = next((word.missing for word in taken if word.missing), None)
        values: list[Value] = [word.text for word in taken]
        try:
            values = [self._typed(variants, word) for word in taken]
        except ValueError:
            if missing is None:
                self.reading.refuse(f"--{flag.name} does not accept its value", [flag.name])
        value: Value = values
        if flag.takes in ("1", "?"):
            value = values[0] if values else True
        if flag.adds:
            earlier = self.reading.values.get(flag.name)
            value = [*earlier, value] if isinstance(earlier, list) else [value]
            missing = missing or self.reading.doubted.get(flag.name)
        self.reading.set(flag.name, value, missing)
        for word in filter(holds_arguments, taken):
            self.could_set_anything(word.missing)

    def _typed(self, variants: list[Flag], word: Word) -> Value:
        """By the newest definition that accepts it."""
        for flag in variants:
            try:
                value = typed(flag, word.text)
            except ValueError:
                continue
            is_listed = not flag.choices or not self._flags.is_bounded or str(value) in flag.choices
            if flag.takes != "0" and is_listed:
                return value
        raise ValueError("no release accepts it")

"""Keep the number of paths through a script small, by joining states without losing a doubt."""

from collections.abc import Iterable
from dataclasses import replace

from inferward.domain.missing import Missing
from inferward.inventory.launch.shell.state import (
    GIVE_COMMAND,
    Field,
    State,
    TooComplexError,
    unresolved,
)

BRANCH = Missing("which way the launch's script goes", GIVE_COMMAND)
#: Past this many paths, variables on which they differ become unknown.
_EXACT_PATHS = 16
MAX_PATHS = 128


def joined(states: Iterable[State]) -> list[State]:
    kept = _join(states, exactly=True)
    if len(kept) > _EXACT_PATHS:
        kept = _join(kept, exactly=False)
    if len(kept) > MAX_PATHS:
        raise TooComplexError(f"branches in more than {MAX_PATHS} ways")
    return kept


def _join(states: Iterable[State], *, exactly: bool) -> list[State]:
    keys: list[State] = []
    kept: list[State] = []
    for state in states:
        key = replace(state, touched=frozenset(), replaced={}, unread=None)
        if not exactly:
            key = replace(key, variables={}, exported=frozenset(), arguments=())
        if key in keys:
            kept[keys.index(key)] = _either(kept[keys.index(key)], state)
        else:
            keys.append(key)
            kept.append(state)
    return kept


def _either(one: State, other: State) -> State:
    def common(
        name: str, a: tuple[Field, ...] | None, b: tuple[Field, ...] | None
    ) -> tuple[Field, ...]:
        if a == b and (name in one.exported) == (name in other.exported):
            return a or ()
        return (unresolved(f"${{{name}[@]}}" if name != "@" else "$@", BRANCH, splits=True),)

    names = {**one.variables, **other.variables}
    return replace(
        one,
        variables={n: common(n, one.variables.get(n), other.variables.get(n)) for n in names},
        exported=one.exported | other.exported,
        arguments=common("@", one.arguments, other.arguments),
        touched=one.touched | other.touched,
        replaced={**other.replaced, **one.replaced},
        unread=one.unread or other.unread,
    )

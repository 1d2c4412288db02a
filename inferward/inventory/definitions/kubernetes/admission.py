"""What a controller, `envsubst` or Kustomize may still do to a manifest's launch."""

import re
from dataclasses import replace

from inferward.domain.missing import Missing
from inferward.inventory.definitions.kubernetes.expansion import IN_VALUE
from inferward.inventory.definitions.kubernetes.template import PodTemplate, set_by
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.shell.state import unresolved

_SHELL_VARIABLE = re.compile(r"\$\{?([A-Z][A-Z0-9_]+)")
#: Not `A=${A:-x}`, which takes a value from outside.
_ASSIGNED = re.compile(r'\b(\w+)=(?!"?\$\{?\1\b)')
#: Variables that an image or a shell sets.
_USUAL = re.compile(r"(LD_LIBRARY_|PYTHON)?PATH|HOME|PWD|HOSTNAME|USER|RANDOM|SECONDS|NF|BASH\w*")


def before_admission(
    invocation: Invocation, template: PodTemplate, image: str | None
) -> Invocation:
    source = template.source
    if source.has_parameters or IN_VALUE.search(f"{image} {source.name} {source.namespace}"):
        invocation = _with_free_variables(invocation, "whoever fills in the manifest")
    elif template.may_inject:
        invocation = _with_free_variables(invocation, "its controller")
    return _patched(invocation, source.patched) if source.patched else invocation


def _with_free_variables(invocation: Invocation, setter: str) -> Invocation:
    """A shell would take a variable that nothing in sight sets for an empty one."""
    script = " ".join(
        part.text for each in invocation.command for part in each.text if not part.missing
    )
    assigned = set(_ASSIGNED.findall(script))
    names = dict.fromkeys(_SHELL_VARIABLE.findall(script))
    free = (name for name in names if name not in assigned and not _USUAL.fullmatch(name))
    return replace(invocation, env={**set_by(setter, *free), **invocation.env})


def _patched(invocation: Invocation, why: Missing) -> Invocation:
    return replace(
        invocation,
        env={name: unresolved(value.word.text, why) for name, value in invocation.env.items()},
        open_variables=why,
        may_differ=why,
        replaced={"*": why, **invocation.replaced},
    )

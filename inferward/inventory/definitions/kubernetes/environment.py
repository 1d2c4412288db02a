"""A container's variables, in the order in which the kubelet defines them."""

import re
from collections.abc import Sequence

from inferward.domain.missing import Missing
from inferward.domain.origin import Place
from inferward.inventory.definitions.documents import at, excerpts_of, place_of, switch, table, text
from inferward.inventory.definitions.kubernetes.config_maps import ConfigMaps
from inferward.inventory.definitions.kubernetes.expansion import (
    IN_VALUE,
    expanded,
    marked,
    scalar_text,
)
from inferward.inventory.definitions.kubernetes.resources import MAX_GROWTH, Resource
from inferward.inventory.definitions.kubernetes.template import (
    GENERATED,
    Container,
    PodTemplate,
    entries,
    set_by,
)
from inferward.inventory.launch.shell.state import Field, Part, Text, unresolved
from inferward.inventory.workloads.workload import Excerpt

METADATA_FIELD = re.compile(r"metadata\.(labels|annotations)\['([^']*)'\]")
#: Labels and annotations that controllers give each pod, or each group of pods, a value for.
PER_POD_KEY = re.compile(r"[./-](index|pod-name|leader-name|group-key|uid|job-key|job-name)$")
_PER_POD_VARIABLE = re.compile(
    r"LWS_LEADER_ADDRESS|LWS_WORKER_INDEX|TPU_WORKER_ID|TPU_WORKER_HOSTNAMES|TPU_NAME"
)
#: The kubelet defines these for each Service of the namespace.
_SERVICE_LINK = re.compile(r"\w+_SERVICE_(HOST|PORT\w*)|\w+_PORT_\d+_(TCP|UDP)\w*")
_UPPER_CASE = re.compile(r"[A-Z_][A-Z0-9_]*")
_WRITE_OUT = "write the value in the manifest, if it is no secret"
_HUGE = Missing("variables that expand to more than 1 MiB", "shorten them")
_MALFORMED = Missing("variables that are not written as Kubernetes takes them", "mend the manifest")


class Environment:
    def __init__(self, template: PodTemplate, container: Container, maps: ConfigMaps) -> None:
        self._template, self._maps = template, maps
        self.placeholders = None if template.is_admitted else IN_VALUE
        self._growth = 0
        self.values: dict[str, Field] = {}
        self.places: dict[str, Place] = {}
        self.excerpts: list[Excerpt] = []
        #: Each source whose names are unknown, with the prefix that it gives them.
        self._unknown: list[tuple[str, Missing]] = [("", template.rest)] if template.rest else []
        for source in entries(container.body.get("envFrom")):
            self._take_all(source)
        self.values |= template.injected
        for entry in entries(container.body.get("env")):
            self._take(entry)

    @property
    def open(self) -> Missing | None:
        """Why variables that are not listed may be set."""
        return self._unknown[0][1] if self._unknown else None

    def in_command(self, name: str) -> Text | None:
        """The value of `$(name)`. In lower case and not defined, it is a shell's command."""
        return self._lookup(name) if name in self.values or _UPPER_CASE.fullmatch(name) else None

    def _lookup(self, name: str) -> Text | None:
        if name in self.values:
            if self._growth <= MAX_GROWTH:
                self._growth += len(self.values[name].word.text)
            return (
                self.values[name].text if self._growth <= MAX_GROWTH else (Part("$(...)", _HUGE),)
            )
        if not re.fullmatch(r"[\w.-]{1,200}", name):
            return None
        why = next((why for prefix, why in self._unknown if name.startswith(prefix)), None)
        if why:
            return (
                Part(f"$({name})", Missing(f"the value of ${name}, from {why.what}", why.settle)),
            )
        if self._template.may_inject or _SERVICE_LINK.fullmatch(name):
            return set_by("the cluster", name)[name].text
        return None

    def _set(self, name: str, value: Field, written: object) -> None:
        self.values[name] = value
        if place := place_of(written):
            self.places[f"env.{name}"] = place
        self.excerpts += excerpts_of(written)

    def _open(self, prefix: str, why: Missing) -> None:
        """A source that may set any name with this prefix, over what earlier ones set."""
        self._unknown.append((prefix, why))
        for name, value in self.values.items():
            if name.startswith(prefix) and value.known is not None:
                what = f"the value of ${name}, given {why.what}"
                self.values[name] = unresolved(value.known, Missing(what, why.settle))

    def _take_all(self, source: object) -> None:
        prefix = text(source, "prefix") or ""
        if reference := table(source, "configMapRef"):
            found = self._maps.get(reference)
            for key, value in found.data.items():
                self._set(prefix + key, self._stored(value), value)
            if found.doubt:
                self._open(prefix, found.doubt)
        elif secret := text(source, "secretRef", "name"):
            keys = self._secret_keys(secret)
            for key in keys or ():
                self.values[prefix + key] = _from_secret(prefix + key, secret)
            if keys is None:
                what = f"the variables in the Secret {secret}"
                self._open(prefix, Missing(what, "vouch for their names with --facts"))
        else:
            self._open("", _MALFORMED)

    def _secret_keys(self, name: str) -> Sequence[str] | None:
        references, user = self._maps.references, self._template.source
        if (vouched := references.discovery.secret_keys(user.namespace, name)) is not None:
            return vouched
        secret = references.find("Secret", name, user)
        if not isinstance(secret, Resource):
            return None
        # One without any key is a stub that something else fills.
        return [*table(secret.body, "data"), *table(secret.body, "stringData")] or None

    def _take(self, entry: object) -> None:
        name, source = text(entry, "name"), at(entry, "valueFrom")
        if not name or (self.placeholders and self.placeholders.search(name)):
            self._open("", _MALFORMED)
            return
        written = at(entry, "value")
        literal = scalar_text(written)
        value: Field | None
        if literal is None:
            value = unresolved(f"${name}", Missing(f"the value of ${name}", "write it as text"))
        elif self._template.is_admitted and _PER_POD_VARIABLE.fullmatch(name) and literal != "0":
            value = _per_pod(name)
        elif literal or not source:
            value = Field(expanded(literal, self._lookup, self.placeholders))
        elif reference := table(source, "configMapKeyRef"):
            value, written = self._from_config_map(name, reference)
        elif reference := table(source, "secretKeyRef"):
            value = _from_secret(name, text(reference, "name"))
        else:
            known = self._pod_field(text(source, "fieldRef", "fieldPath") or "")
            value = _per_pod(name) if known is None else self._stored(known)
        if value is not None:
            self._set(name, value, at(entry, "name") if written is None else written)

    def _from_config_map(self, name: str, reference: object) -> tuple[Field | None, object]:
        found, key = self._maps.get(reference), text(reference, "key") or ""
        written, why = found.data.get(key), found.doubt
        if why is None and key in found.data:
            return self._stored(written), written
        if why is None and switch(reference, "optional"):
            return None, None
        why = why or Missing(f"the ConfigMap {found.name}, which lacks the key", "add the key")
        missing = Missing(f"the value of ${name}, from {why.what}", why.settle)
        return unresolved(text(written) or f"${name}", missing), written

    def _stored(self, written: object) -> Field:
        """A value in which the kubelet expands nothing."""
        literal = scalar_text(written)
        if literal is None:
            return unresolved("$(...)", _MALFORMED)
        return Field(marked(literal, self.placeholders))

    def _pod_field(self, path: str) -> str | None:
        template = self._template
        if path == "metadata.namespace":
            return template.source.namespace
        if path == "spec.serviceAccountName":
            return text(template.spec, "serviceAccountName")
        match = METADATA_FIELD.fullmatch(path)
        if not match or PER_POD_KEY.search(match[2]):
            return None
        value = (template.labels if match[1] == "labels" else template.annotations).get(match[2])
        return None if value is None or value.endswith(GENERATED) else value


def _from_secret(name: str, secret: str | None) -> Field:
    what = f"the value of ${name}, from the Secret {secret}"
    return unresolved(f"${name}", Missing(what, _WRITE_OUT))


def _per_pod(name: str) -> Field:
    return unresolved(
        f"${name}", Missing(f"the value of ${name}, which each pod is given", _WRITE_OUT)
    )

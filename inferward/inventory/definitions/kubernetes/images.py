"""Which image a container runs."""

import re
from collections.abc import Mapping

from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import items, text
from inferward.inventory.definitions.kubernetes.expansion import (
    RENDER,
    scalar_text,
)
from inferward.inventory.definitions.kubernetes.resources import strings, texts
from inferward.inventory.definitions.kubernetes.template import SCAN_PODS, Container, PodTemplate
from inferward.inventory.workloads.hints import repository_of
from inferward.inventory.workloads.workload import ImageChoice

#: Each container runtime spells it in its own way.
_IMAGE_ID = re.compile(
    r"([a-z-]+://)?((?P<pinned>[^@\s]+@sha\d+:[0-9a-f]+)|(sha256:)?(?P<id>[0-9a-f]{64}))"
)


def image_of(
    template: PodTemplate, container: Container, image_id: str | None, platform: str | None
) -> ImageChoice:
    """`image_id` is the `imageID` of the container's status."""
    reference = (scalar_text(container.body.get("image")) or "").strip() or None
    if not image_id:
        return ImageChoice(
            reference, platform=platform, missing=_doubt(template, container, reference)
        )
    if not (match := _IMAGE_ID.fullmatch(image_id)):
        why = Missing(
            "the image that runs, since its imageID has no digest", "name it with --image"
        )
        return ImageChoice(reference, missing=why)
    config = f"sha256:{match['id']}" if match["id"] else None
    return ImageChoice(reference, pinned=match["pinned"], image_id=config, platform=platform)


def _doubt(template: PodTemplate, container: Container, reference: str | None) -> Missing | None:
    if why := template.image_doubts.get(container.name):
        return why
    if reference is None:
        why = template.rest or template.source.patched
        if why:
            return Missing(f"the image, from {why.what}", why.settle)
        return Missing("the image, which the manifest does not name", SCAN_PODS)
    if variable := re.search(r"\$[{(]*(\w*)|\{\{|<", reference):
        what = f"the value of ${variable[1]}" if variable[1] else "a template's placeholder"
        return Missing(f"the image, which needs {what}", f"{RENDER}, or name it with --image")
    return template.source.retagged.get(repository_of(reference))


def platform_of(labels: Mapping[str, str], node_info: object = None) -> str | None:
    """From a node's labels and status, or from a `nodeSelector`."""
    architecture = labels.get("kubernetes.io/arch") or labels.get("beta.kubernetes.io/arch")
    architecture = text(node_info, "architecture") or architecture
    system = text(node_info, "operatingSystem") or labels.get("kubernetes.io/os") or "linux"
    return f"{system}/{architecture}" if re.fullmatch(r"\w+", architecture or "") else None


def required_labels(spec: object) -> dict[str, str]:
    """What every node that the pod may run on has, by its selector or its affinity."""
    required = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    terms = [
        {
            (text(each, "key") or "", values[0])
            for each in items(term, "matchExpressions")
            if text(each, "operator") == "In" and len(values := strings(each, "values")) == 1
        }
        for term in items(spec, *required, "nodeSelectorTerms")
    ]
    return {**dict(set.intersection(*terms) if terms else ()), **texts(spec, "nodeSelector")}

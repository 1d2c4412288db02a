"""What leads to a Service from outside: Ingresses, and the routes of gateways and meshes."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from inferward.domain.surroundings import Route, RoutePath
from inferward.inventory.definitions.documents import at, items, table, text
from inferward.inventory.definitions.kubernetes.resources import Resource, strings

EVERY_PATH = (RoutePath("/", "prefix"),)
_MATCHES = {
    "exact": "exact",
    "prefix": "prefix",
    "pathprefix": "prefix",
    "regex": "regex",
    "regularexpression": "regex",
}
_REWRITING = re.compile(r"rewrite|snippet|middlewares|strip-path|path-prefix|transforms|plugins")


@dataclass(frozen=True)
class Backend:
    """One rule's way to one Service or InferencePool."""

    name: str | None
    port: str | None
    hosts: tuple[str, ...]
    paths: tuple[RoutePath, ...] = EVERY_PATH
    rewrites: bool = False
    #: None for the route's own.
    namespace: str | None = None
    kind: str = "Service"


def routes_of(resource: Resource) -> Iterator[tuple[Backend, Route]]:
    """One route for each backend and port, with all the rules that lead there."""
    rules: dict[object, list[Backend]] = {}
    for each in READERS[resource.kind](resource):
        rules.setdefault((each.kind, each.namespace, each.name, each.port), []).append(each)
    for same in rules.values():
        first = same[0]
        # A rule without a host takes every host.
        hosts = [host for each in same for host in each.hosts] if all(e.hosts for e in same) else []
        route = Route(
            resource.kind,
            resource.name,
            first.name,
            first.port,
            tuple(dict.fromkeys(hosts)),
            tuple(dict.fromkeys(path for each in same for path in each.paths)),
            any(each.rewrites for each in same),
            resource.place,
        )
        yield first, route


def _path(path: str | None, match: str | None) -> RoutePath:
    return RoutePath(path or "/", _MATCHES.get((match or "").lower(), "controller"))


def _rewrites(resource: Resource) -> bool:
    return any(map(_REWRITING.search, resource.annotations))


def _ingress(ingress: Resource) -> Iterator[Backend]:
    annotations = ingress.annotations
    # ingress-nginx reads every path as a pattern once either annotation is there.
    is_regex = annotations.get("nginx.ingress.kubernetes.io/use-regex") == "true"
    is_regex = is_regex or "nginx.ingress.kubernetes.io/rewrite-target" in annotations

    def backend(written: object, host: str | None, paths: tuple[RoutePath, ...]) -> Backend:
        name = text(written, "service", "name") or text(written, "serviceName")
        port = table(written, "service", "port")
        number = text(port, "number") or text(port, "name") or text(written, "servicePort")
        return Backend(name, number, (host,) if host else (), paths, _rewrites(ingress))

    if default := ingress.spec.get("defaultBackend") or ingress.spec.get("backend"):
        yield backend(default, None, EVERY_PATH)
    for rule in items(ingress.spec, "rules"):
        for each in items(rule, "http", "paths"):
            path = _path(text(each, "path"), "regex" if is_regex else text(each, "pathType"))
            yield backend(at(each, "backend"), text(rule, "host"), (path,))


def _gateway_route(route: Resource) -> Iterator[Backend]:
    for rule in items(route.spec, "rules"):
        paths = tuple(map(_gateway_path, items(rule, "matches"))) or EVERY_PATH
        for each in items(rule, "backendRefs"):
            filters = {
                text(one, "type") for one in (*items(rule, "filters"), *items(each, "filters"))
            }
            yield Backend(
                text(each, "name"),
                text(each, "port"),
                strings(route.spec, "hostnames"),
                paths,
                bool(filters & {"URLRewrite", "ExtensionRef"}),
                text(each, "namespace"),
                text(each, "kind") or "Service",
            )


def _gateway_path(match: object) -> RoutePath:
    if method := table(match, "method"):
        service, name = text(method, "service"), text(method, "method")
        if service and text(method, "type") in (None, "Exact"):
            return RoutePath(f"/{service}/{name or ''}", "exact" if name else "prefix")
    return _path(text(match, "path", "value"), text(match, "path", "type") or "prefix")


def _openshift_route(route: Resource) -> Iterator[Backend]:
    spec = route.spec
    hosts = tuple(filter(None, [text(spec, "host")]))
    paths = (_path(text(spec, "path"), "prefix"),)
    for each in (spec.get("to"), *items(spec, "alternateBackends")):
        port = text(spec, "port", "targetPort")
        yield Backend(text(each, "name"), port, hosts, paths, _rewrites(route))


def _virtual_service(service: Resource) -> Iterator[Backend]:
    spec = service.spec
    # Without a gateway it only steers traffic inside the mesh. A delegate has no hosts.
    if spec.get("hosts") and set(strings(spec, "gateways")) <= {"mesh"}:
        return
    for rule in (each for protocol in ("http", "tls", "tcp") for each in items(spec, protocol)):
        uris = [table(each, "uri") or {"prefix": "/"} for each in items(rule, "match")]
        paths = tuple(_path(text(path), match) for uri in uris for match, path in uri.items())
        for each in items(rule, "route"):
            name, *domain = (text(each, "destination", "host") or "").split(".")
            port, hosts = text(each, "destination", "port", "number"), strings(spec, "hosts")
            rewrites = bool(table(rule, "rewrite"))
            yield Backend(
                name, port, hosts, paths or EVERY_PATH, rewrites, next(iter(domain), None)
            )


def _traefik_route(route: Resource) -> Iterator[Backend]:
    for rule in items(route.spec, "routes"):
        hosts = tuple(re.findall(r"Host\(`([^`]+)`", text(rule, "match") or ""))
        paths, rewrites = (RoutePath("/", "controller"),), bool(items(rule, "middlewares"))
        for each in items(rule, "services"):
            name, port = text(each, "name"), text(each, "port")
            yield Backend(name, port, hosts, paths, rewrites, text(each, "namespace"))


READERS: Mapping[str, Callable[[Resource], Iterator[Backend]]] = {
    "Ingress": _ingress,
    **dict.fromkeys(("HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute"), _gateway_route),
    "Route": _openshift_route,
    "VirtualService": _virtual_service,
    "IngressRoute": _traefik_route,
}


def platform_route(
    kind: str, name: str, labels: Mapping[str, Any], source: Resource
) -> tuple[Route, ...]:
    """The route that Knative or KServe makes, unless a label keeps it inside the cluster."""
    keys = ("networking.knative.dev/visibility", "networking.kserve.io/visibility")
    if any(labels.get(key) == "cluster-local" for key in keys):
        return ()
    return (Route(kind, name, paths=EVERY_PATH, place=source.place),)

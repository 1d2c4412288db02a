"""From an opened image and its launch to deployments."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from inferward.domain.component import Component
from inferward.domain.deployment import Deployment, ImageIdentity
from inferward.domain.launch import Launch, Options
from inferward.domain.missing import Missing
from inferward.domain.model import Model
from inferward.inventory.cache import Cache
from inferward.inventory.detectors.registry import detect_components
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.image import ImageConfig
from inferward.inventory.images.layer import LayerIndex
from inferward.inventory.images.sources import Opened, stable_name
from inferward.inventory.launch.process import Process, Server
from inferward.inventory.launch.reading import Overrides, read_servers
from inferward.inventory.launch.remembered import remembered
from inferward.inventory.model import served_model
from inferward.inventory.serving import choose_serving, leading_engine, version_served
from inferward.settings import Settings

_ENGINES_BY_IMAGE_NAME = {
    "litellm": "litellm",
    "ollama": "ollama",
    "sglang": "sglang",
    "text-generation-inference": "tgi",
    "tritonserver": "triton",
    "vllm": "vllm",
    r"llama[.-]?cpp": "llama.cpp",
}


@dataclass(frozen=True)
class Inventory:
    settings: Settings
    cache: Cache
    overrides: Overrides
    model: Model | None = None

    def deployments(self, opened: Opened) -> list[Deployment]:
        files, config, given = opened.files, opened.config, self.overrides
        found = detect_components(files, config.env)

        def version_of(engine: str, process: Process) -> str | None:
            return version_served(choose_serving(found, engine, process, files), engine)

        inputs = (config.words, config.entrypoint, list(config.env), config.working_dir)
        servers = remembered(
            self.cache,
            files,
            (*inputs, given.arguments, given.entrypoint, given.env),
            lambda: read_servers(files, config, given, leading_engine(found), version_of),
        )
        return [
            self._deployment(opened, s, choose_serving(found, s.engine, s.process, files), suffix)
            for s, suffix in _with_suffixes(servers)
        ]

    def out_of_reach(self, target: str, why: Missing) -> list[Deployment]:
        """An image that could not be read: its name hints at the engine, and nothing else."""
        name = stable_name(target)
        names = _ENGINES_BY_IMAGE_NAME.items()
        hinted = next((engine for pattern, engine in names if re.search(pattern, name)), None)
        files = FileSystem([], lambda layer, request: LayerIndex())
        servers = read_servers(files, ImageConfig(), self.overrides, hinted, lambda *_: None)
        opened = Opened("image", name, ImageIdentity(target), files, unseen=why)

        def widened(options: Options) -> Options:
            return replace(options, rest=options.rest or why)

        deployments = []
        for read, suffix in _with_suffixes(servers):
            engine, launch = read.engine or hinted, read.launch
            # The image's own entry point and variables could set whatever the launch does not.
            flags, env, switches = map(widened, (launch.flags, launch.env, launch.python_flags))
            server = Server(engine, Launch(launch.program, flags, env, switches), read.process)
            components = (Component(engine, None, missing=why),) if engine else ()
            deployments.append(self._deployment(opened, server, components, suffix))
        return deployments

    def _deployment(
        self, opened: Opened, server: Server, components: tuple[Component, ...], suffix: str
    ) -> Deployment:
        engine, launch = server.engine or leading_engine(components), server.launch
        model = served_model(
            replace(server, engine=engine), opened.files, self.model, self.settings
        )
        content = opened.identity.digest or [(c.name, c.version) for c in components]
        revision = ascii((content, launch.program, launch.flags.values, launch.env.values))
        return Deployment(
            id=f"{opened.kind}/{opened.stable_name.lstrip('/')}{suffix}",
            name=opened.identity.reference + suffix,
            engine=engine,
            image=opened.identity,
            components=tuple(sorted(components, key=lambda c: _order(c, engine))),
            launch=launch,
            model=model,
            unseen=opened.unseen or next(iter(server.process.replaced.values()), None),
            system_unseen=opened.system_unseen,
            revision=hashlib.sha256(revision.encode()).hexdigest()[:16],
        )


def _with_suffixes(servers: list[Server]) -> Iterator[tuple[Server, str]]:
    """What tells a launch's servers apart in their ids and names; nothing for a lone one."""
    seen: Counter[str] = Counter()
    for server in servers:
        name = server.launch.program or server.engine or "other"
        seen[name] += 1
        suffix = f"/{name}" + (f"-{seen[name]}" if seen[name] > 1 else "")
        yield server, suffix if len(servers) > 1 else ""


def _order(component: Component, engine: str | None) -> tuple[object, ...]:
    """The engine first, then other products, then packages; a serving copy before an unused one."""
    is_package = component.python_package and not component.is_engine
    is_own = component.is_engine and component.name == engine
    return (not is_own, is_package, not component.is_engine, component.name, not component.serving)

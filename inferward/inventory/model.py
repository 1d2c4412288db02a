"""Find the served model's config.json: in --model-dir, in the image, or on the hub."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path

from inferward.domain.errors import BadInputError
from inferward.domain.launch import MODEL_FLAGS, Launch, Value
from inferward.domain.missing import Missing
from inferward.domain.model import NO_CONFIG, Model
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.tar import normalised
from inferward.inventory.launch.process import Server
from inferward.inventory.model_config import CONFIG, MAX_CONFIG, MODULES, REF, parse_config
from inferward.settings import Settings

_REPOSITORY = re.compile(r"[A-Za-z0-9][\w.-]{0,95}/[A-Za-z0-9][\w.-]{0,95}", re.ASCII)


def read_model_folder(folder: Path) -> Model:
    """The folder may also be a model's folder in the hub's cache, with a single snapshot."""
    if not folder.exists():
        raise BadInputError(f"--model-dir {folder}: there is no such folder")
    candidates = [folder] if folder.is_file() else list(folder.glob("config.json"))
    candidates = candidates or sorted(folder.glob("snapshots/*/config.json"))
    if len(candidates) > 1:
        raise BadInputError(f"--model-dir {folder}: it holds several snapshots; name one of them")
    if not candidates:
        what = f"the model's config.json, which {folder} does not hold"
        return Model(config=Missing(what, NO_CONFIG.settle))
    path = candidates[0]
    try:
        config = parse_config(path.read_bytes()) if path.stat().st_size <= MAX_CONFIG else None
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    if config is None:
        raise BadInputError(
            f"{path} is no model configuration: expected JSON with 'architectures' or 'model_type'"
        )
    return Model(config=config, source=str(path), has_modules=path.with_name(MODULES).exists())


def served_model(
    server: Server, files: FileSystem, given: Model | None, settings: Settings
) -> Model:
    flags = server.launch.flags
    flag = next((name for name in MODEL_FLAGS if flags.values.get(name)), "model")
    name = str(flags.values[flag]) if flags.values.get(flag) else None
    # Whoever names the folder vouches for it against anything that could not be read.
    overrides = flags.doubted.get("hf-overrides", flags.values.get("hf-overrides"))
    if given is None:
        overrides = flags.get("hf-overrides")
        place = flags.get("hf-config-path") or flags.get(flag)
        reads_config = server.engine in ("vllm", "sglang", "tgi")
        given = _find(place, server, files, settings) if reads_config else Model()
    if flags.values.get("config-format") not in (None, "auto", "hf"):
        what = "the model's settings, which --config-format takes from another file"
        return Model(name, Missing(what, "serve it from its config.json"))
    if isinstance(given.config, Missing) or not overrides:
        return replace(given, name=name)
    if not isinstance(overrides, dict):
        return Model(name, overrides if isinstance(overrides, Missing) else NO_CONFIG)
    return replace(given, name=name, config={**given.config, **overrides})


def _find(place: Value | Missing, server: Server, files: FileSystem, settings: Settings) -> Model:
    if not isinstance(place, str) or not (place.startswith("/") or server.process.folder):
        return Model()
    folder = normalised(posixpath.join(server.process.folder or "/", place))
    if folder in server.process.rewritten:
        return Model()
    if files.real_path(folder):
        return _in_image(files, folder)
    revision = server.launch.flags.get("revision") or "main"
    if isinstance(revision, Missing) or not _REPOSITORY.fullmatch(place):
        return Model()
    for cached in files.find(re.escape("models--" + place.replace("/", "--"))):
        ref = files.fact(REF, f"{cached}/refs/{revision}")
        # A branch moves on, so the cache decides only for a server that is kept from the hub.
        commit = ref["commit"] if ref and _is_on(server.launch, "HF_HUB_OFFLINE") else revision
        if files.is_folder(f"{cached}/snapshots/{commit}"):
            return _in_image(files, f"{cached}/snapshots/{commit}")
    if _is_on(server.launch, "VLLM_USE_MODELSCOPE"):
        return Model()
    from inferward.inventory.hub import fetch_model

    return fetch_model(place, str(revision), settings)


def _in_image(files: FileSystem, folder: str) -> Model:
    path = f"{folder.rstrip('/')}/config.json"
    config = files.fact(CONFIG, path)
    if config is None:
        return Model()
    has_modules = files.is_file(f"{folder}/{MODULES}")
    return Model(config=config, source=f"{path} in the image", has_modules=has_modules)


def _is_on(launch: Launch, variable: str) -> bool:
    return str(launch.env.values.get(variable)).lower() in ("1", "true", "yes", "on")

"""Write inferward/domain/architectures.json: the media that each of vLLM's architectures takes.

    python scripts/vllm_architectures.py SOURCE... > inferward/domain/architectures.json

Each SOURCE is the unpacked source of one vLLM release. It is parsed, never imported. The table
is the union over the releases given, so that architectures which vLLM has dropped stay in it.
"""

import argparse
import ast
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MODELS = "vllm.model_executor.models"
MEDIA = {
    "image": {"image"},
    "video": {"video"},
    "audio": {"audio"},
    # Chat counts images and videos alike as such a chunk, and decodes both.
    "vision_chunk": {"image", "video"},
}
MULTIMODAL_BASES = {"SupportsMultiModal", "SupportsVision", "VisionLanguageModelBase"}
TEXT = "text"
UNDETERMINED = "undetermined"
#: Text models whose vision variants share the name. Keys of config.json tell those apart.
SHARED_NAMES = {"ChatGLMForConditionalGeneration", "ChatGLMModel", "QWenLMHeadModel"}


@dataclass(frozen=True)
class Class:
    module: str
    node: ast.ClassDef


class Release:
    """The classes of one release, found by following its imports."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._statements: dict[str, list[ast.stmt]] = {}

    def architectures(self) -> Iterator[tuple[str, set[str]]]:
        """Each registered name with its media, or with TEXT or UNDETERMINED."""
        for statement in self._read(f"{MODELS}.registry") or self._read(MODELS):
            if not isinstance(statement, ast.Assign | ast.AnnAssign):
                continue
            if not isinstance(statement.value, ast.Dict):
                continue
            for key, value in zip(statement.value.keys, statement.value.values, strict=True):
                match key, value:
                    case (
                        ast.Constant(str(name)),
                        ast.Tuple([ast.Constant(str(module)), ast.Constant(str(class_name))]),
                    ):
                        module = module if module.startswith("vllm.") else f"{MODELS}.{module}"
                        for found in self._find(module, class_name):
                            yield name, self._media(found)

    def _media(self, model: Class) -> set[str]:
        lineage = list(self._lineage(model))
        for ancestor in lineage:
            registrations = [
                call
                for call in ancestor.node.decorator_list
                if isinstance(call, ast.Call) and "MULTIMODAL_REGISTRY" in ast.unparse(call.func)
            ]
            if registrations:
                media = {m for call in registrations for m in self._registered(ancestor, call)}
                return media or {UNDETERMINED}
        if any(ancestor.node.name in MULTIMODAL_BASES for ancestor in lineage):
            return {UNDETERMINED}
        return {TEXT}

    def _registered(self, model: Class, call: ast.Call) -> set[str]:
        # Before processors, a decorator named its modality: register_image_input_mapper().
        media = _named_media(call) | ({"image"} if "_image_" in ast.unparse(call.func) else set())
        for keyword in call.keywords:
            if keyword.arg == "info" and isinstance(keyword.value, ast.Name):
                media |= self._supported(model.module, keyword.value.id)
        return media

    def _supported(self, module: str, info: str) -> set[str]:
        """What get_supported_mm_limits names, in the info class or in those a factory builds."""
        classes = self._find(module, info) or [
            built
            for function in self._read(module)
            if isinstance(function, ast.FunctionDef) and function.name == info
            for call in ast.walk(function)
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
            for built in self._find(module, call.func.id)
        ]
        media: set[str] = set()
        for found in classes:
            methods = (
                method
                for ancestor in self._lineage(found)
                for method in ancestor.node.body
                if isinstance(method, ast.FunctionDef) and method.name == "get_supported_mm_limits"
            )
            for method in methods:
                media |= _named_media(method)
                if ".get_supported_mm_limits(" not in ast.unparse(method):
                    break
        return media

    def _lineage(self, child: Class) -> Iterator[Class]:
        yield child
        for base in child.node.bases:
            name = base.value if isinstance(base, ast.Subscript) else base
            if isinstance(name, ast.Name):
                for parent in self._find(child.module, name.id):
                    if parent != child:
                        yield from self._lineage(parent)

    def _find(self, module: str, name: str) -> list[Class]:
        """Every class the name may stand for: some packages import one per platform."""
        found = []
        for statement in self._read(module):
            match statement:
                case ast.ClassDef() if statement.name == name:
                    found.append(Class(module, statement))
                case ast.Assign([ast.Name(alias)], ast.Name(original)) if alias == name:
                    found += self._find(module, original)
                case ast.ImportFrom():
                    for imported in statement.names:
                        if (imported.asname or imported.name) == name:
                            found += self._find(self._origin(module, statement), imported.name)
        return found

    def _origin(self, module: str, statement: ast.ImportFrom) -> str:
        if not statement.level:
            return statement.module or ""
        parts = module.split(".")
        if self._root.joinpath(*parts).is_dir():
            parts.append("__init__")
        return ".".join(filter(None, [*parts[: -statement.level], statement.module]))

    def _read(self, module: str) -> list[ast.stmt]:
        if module not in self._statements:
            stem = self._root.joinpath(*module.split("."))
            paths = [p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()]
            body = ast.parse(paths[0].read_bytes()).body if paths else []
            self._statements[module] = list(_flattened(body))
        return self._statements[module]


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If | ast.Try):
            yield from _flattened(statement.body + statement.orelse)
        else:
            yield statement


def _named_media(node: ast.AST) -> set[str]:
    words = {n.value for n in ast.walk(node) if isinstance(n, ast.Constant)}
    words |= {n.arg for n in ast.walk(node) if isinstance(n, ast.keyword)}
    return {kind for word, kinds in MEDIA.items() if word in words for kind in kinds}


def table(sources: list[Path]) -> dict[str, list[str]]:
    """Names by what they take, without those that no release settles."""
    seen: dict[str, set[str]] = defaultdict(set)
    for source in sources:
        for name, media in Release(source).architectures():
            seen[name] |= media
    groups: dict[str, list[str]] = defaultdict(list)
    for name, media in sorted(seen.items()):
        if name in SHARED_NAMES or media == {TEXT}:
            groups[TEXT].append(name)
        elif named := media & MEDIA.keys():
            groups[" ".join(sorted(named))].append(name)
    return dict(sorted(groups.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description="Tabulate the media of vLLM's architectures.")
    parser.add_argument("sources", nargs="+", type=Path, metavar="SOURCE")
    sources = parser.parse_args().sources
    for source in sources:
        if not (source / "vllm").is_dir():
            parser.error(f"{source} holds no vllm package")
    print(json.dumps(table(sources), indent=0))


if __name__ == "__main__":
    main()

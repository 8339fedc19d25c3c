"""Plugins: modules of the operator's that register methods, tasks or anything else when they are imported.

They are named by entry points of the group `secondguess.plugins`, or in SECONDGUESS_PLUGINS. The web process must not
load torch, so each plugin is first imported in a process of its own, which describes it: whether it is light, and what
it announced. A description is kept until the plugin's source changes.
"""

import hashlib
import json
import logging
import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module, metadata
from importlib.machinery import PathFinder
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import Any

from agents.errors import AgentError
from agents.files import replacing
from agents.spec import Frozen

GROUP, VARIABLE = "secondguess.plugins", "SECONDGUESS_PLUGINS"
HEAVY = ("torch", "ale_py", "statsmodels", "numba", "tensorflow", "jax")
OURS = ("agents", "saliency", "analysis", "studies", "secondguess")
IMPORT_SECONDS = 120
FORMAT = 3  # of a kept description
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plugin:
    module: str
    version: str = ""  # of the package whose entry point it is
    folder: Path | None = None  # where it lies, if that is not on Python's path


class PluginDescription(Frozen):
    module: str
    version: str = ""
    source: str = ""  # a hash of `files`
    files: tuple[Path, ...] = ()  # its own, and those beside it that it imports
    heavy: tuple[str, ...] = ()  # the libraries that keep it out of the web process
    announced: dict[str, dict[str, Any]] = {}  # by kind, and then by name
    problem: str = ""  # why it cannot be imported


cache_folder: Path | None = None  # where descriptions outlast the process
_descriptions: dict[str, PluginDescription] = {}
_announced: dict[str, dict[str, Any]] = {}
_imported: dict[str, str] = {}  # the hash of each plugin's source, when this process imported it
_importing = False


def load() -> None:
    """Imports every plugin that can be. For workers, and for commands that compute."""
    _import_all(heavy_too=True)


def load_light() -> None:
    """Imports the plugins that need no heavy library. A registry calls this before it looks a name up."""
    _import_all(heavy_too=False)


def is_imported(module: str, source: str) -> bool:
    """Whether this process has a plugin's code as that source has it. A light plugin is imported now."""
    load_light()
    return _imported.get(module) == source


def described() -> list[PluginDescription]:
    """Every plugin as its source now stands. None is imported into this process."""
    return [] if _importing else [_description(plugin) for plugin in installed()]


def code_hash(kind: str, name: str, others: Iterable[Path]) -> str:
    """Of the plugin that registers this name, as this process runs it, and of some other files. Empty for ours."""
    for plugin in (plugin for plugin in described() if name in plugin.announced.get(kind, ())):
        return hashlib.sha256(f"{_imported.get(plugin.module, plugin.source)} {_source(others)}".encode()).hexdigest()
    return ""


def problems() -> list[str]:
    return [f"the plugin {each.module} cannot be loaded: {each.problem}" for each in described() if each.problem]


def announce(kind: str, name: str, description: Any, code: object) -> None:
    """Lets processes that cannot import a plugin know, as JSON, of something that it registers."""
    module = code.partition(":")[0] if isinstance(code, str) else code.__module__
    if module.partition(".")[0] not in OURS:
        _announced.setdefault(kind, {})[name] = description


def installed() -> list[Plugin]:
    """SECONDGUESS_PLUGINS holds modules or .py files, with commas between. A module may lie in the current folder."""
    found = {plugin.module: plugin for plugin in _entry_points(tuple(sys.path))}
    for entry in filter(None, map(str.strip, os.environ.get(VARIABLE, "").split(","))):
        file = Path(entry).expanduser().resolve()
        plugin = Plugin(file.stem, folder=file.parent) if entry.endswith(".py") else Plugin(entry, folder=Path.cwd())
        found.setdefault(plugin.module, plugin)
    return list(found.values())


def import_plugin(plugin: Plugin) -> None:
    global _importing
    if plugin.folder and not find_spec(plugin.module.partition(".")[0]):
        sys.path.append(str(plugin.folder))
    before, _importing = _importing, True  # a plugin may look a name up while it is imported
    try:
        import_module(plugin.module)
    finally:
        _importing = before


def python(function: str, *arguments: str) -> list[str]:
    """The command that calls `module:function` in a new process, which finds the modules that this one finds."""
    code = f"import sys, pkgutil; sys.path[:] = {sys.path!r}; pkgutil.resolve_name({function!r})(*sys.argv[1:])"
    return [sys.executable, "-P", "-c", code, *arguments]


def _import_all(*, heavy_too: bool) -> None:
    for plugin in () if _importing else installed():
        found = None if plugin.module in sys.modules else _description(plugin)
        if found and not found.problem and (heavy_too or not found.heavy):
            try:
                import_plugin(plugin)
                _imported[plugin.module] = found.source
            except Exception as error:  # alone it could be imported, so it clashes with another
                raise AgentError(f"the plugin {plugin.module} cannot be loaded: {error}") from error


@cache
def _entry_points(path: tuple[str, ...]) -> list[Plugin]:
    return [Plugin(each.module, each.dist.version if each.dist else "") for each in metadata.entry_points(group=GROUP)]


def _description(plugin: Plugin) -> PluginDescription:
    if not (files := _files(plugin)):
        return PluginDescription(module=plugin.module, problem="Python finds no such module")
    key = hashlib.sha256(f"{FORMAT} {sys.prefix} {plugin.module} {plugin.version} {files[0]}".encode()).hexdigest()
    kept = cache_folder and cache_folder / f"{key}.json"
    found = _descriptions.get(key)
    if found is None and kept:
        with suppress(OSError, ValueError):
            found = PluginDescription.model_validate_json(kept.read_bytes())
    if found is None or found.source != _source({*files, *found.files}):
        found = _describe_elsewhere(plugin, {*files, *(found.files if found else ())})
        if found.problem:
            log.warning("the plugin %s cannot be loaded: %s", plugin.module, found.problem)
        elif kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            with replacing(kept) as draft:
                draft.write_text(found.model_dump_json(), "utf-8")
    _descriptions[key] = found
    return found


def _files(plugin: Plugin) -> list[Path]:
    """The module's file, or all those of the package that it is part of."""
    top = plugin.module.partition(".")[0]
    spec = top.isidentifier() and (
        find_spec(top) or (plugin.folder and PathFinder.find_spec(top, [str(plugin.folder)]))
    )
    if spec and spec.submodule_search_locations:
        return sorted(file for folder in spec.submodule_search_locations for file in Path(folder).rglob("*.py"))
    return [Path(spec.origin)] if spec and spec.origin else []


def _source(files: Iterable[Path]) -> str:
    """The same on every machine, wherever the files lie."""
    present = [(file, file.stat()) for file in files if file.is_file()]
    digests = sorted(_digest(file, state.st_size, state.st_mtime_ns) for file, state in present)
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


@lru_cache(maxsize=4096)
def _digest(file: Path, size: int, changed: int) -> str:
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _describe_elsewhere(plugin: Plugin, files: set[Path]) -> PluginDescription:
    for file in files:
        with suppress(OSError):  # Python would miss an edit within the second of the last one
            Path(cache_from_source(str(file))).unlink()
    command = python(f"{__name__}:describe", plugin.module, plugin.version, str(plugin.folder or ""))
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=IMPORT_SECONDS)
    except subprocess.TimeoutExpired:
        problem = f"importing it takes more than {IMPORT_SECONDS} seconds"
    else:
        if done.stdout:
            return PluginDescription.model_validate_json(done.stdout)
        problem = f"importing it ends the process, with status {done.returncode}"
    return PluginDescription(module=plugin.module, source=_source(files), files=tuple(files), problem=problem)


def describe(module: str, version: str, folder: str) -> None:
    """Runs in the process that is started for it."""
    plugin, problem = Plugin(module, version, Path(folder) if folder else None), ""
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the plugin prints is no part of the answer
    try:
        import_plugin(plugin)
    except Exception as error:  # the operator's code may raise anything
        problem = f"{type(error).__name__}: {error}"
    files = sorted({*_files(plugin), *_neighbours(plugin)})
    found = {
        "module": module,
        "version": version or str(getattr(sys.modules.get(module), "__version__", "")),
        "source": _source(files),
        "files": list(map(str, files)),
        "heavy": [name for name in HEAVY if name in sys.modules],
        "announced": {} if problem else _announced,
        "problem": problem,
    }
    with answer:
        json.dump(found, answer)
    os._exit(0)  # a thread that the plugin started would keep the process alive


def _neighbours(plugin: Plugin) -> list[Path]:
    """The loose modules that a plugin of one file has imported from its own folder."""
    home = _files(plugin)[0].parent
    if "." in plugin.module or any(home.glob("*.dist-info")):
        return []
    files = (vars(module).get("__file__") for module in list(sys.modules.values()) if module)
    return [Path(file) for file in files if isinstance(file, str) and Path(file).parent == home]

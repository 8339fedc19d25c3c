"""Reads the tensors out of a stranger's file without running any of it."""

import io
import pickle
import re
import warnings
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import torch
from safetensors import SafetensorError, safe_open

from agents.catalog import About
from agents.errors import AgentError
from agents.graphs.reading import is_onnx
from agents.spec import STANDARD_EMULATOR, STANDARD_PREPROCESSING, AtariWrappers
from agents.storage import Weights

MAX_BYTES = 512 * 2**20  # of a file, and of an archive once unpacked; the usual Atari checkpoint has 3 to 30 MB
MAX_TENSORS = 10_000
GRAPH, ONNX = "graph", "onnx"  # an ONNX file's bytes are its only tensor, and it has this note
# Training scripts often save the weights beside the optimiser's state, under one of these keys.
WRAPPERS = (
    *("state_dict", "model_state_dict", "model", "model_weights", "policy", "agent", "network"),
    *(f"{name}{end}" for name in ("policy_net", "q_net", "q_network", "online_net") for end in ("", "_state_dict")),
)

RECORD = "show recordings of its games, which need no import"
OTHER_WAYS = f"""Register it as a network of your own (--network), or {RECORD}. \
Or export it to ONNX, which carries the network itself, and add that file:

    example = torch.zeros(1, *env.observation_space.shape)
    torch.onnx.export(network.eval(), (example,), "agent.onnx", input_names=["observation"],
                      dynamic_axes={{"observation": [0]}}, dynamo=False)

The manual's page "Any network, through ONNX" has the same for Stable-Baselines3."""


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    weights: Weights
    notes: dict[str, str] = field(default_factory=dict)  # safetensors' metadata, or Stable-Baselines3's `data`

    def renamed(self, layers: dict[str, str]) -> Weights:
        """The weights with each layer under our name for it. A layer that is not listed keeps its name."""
        parts = {key: key.rpartition(".") for key in self.weights}
        return {layers.get(layer, layer) + dot + leaf: self.weights[key] for key, (layer, dot, leaf) in parts.items()}


@dataclass(frozen=True)
class Space:
    """The observations that a network was trained on, as its file records them."""

    kind: str  # the name of Gymnasium's class, or "" where the file has lost a record that it should have
    shape: tuple[int, ...] | None
    dtype: str
    image: bool  # whether Stable-Baselines3 took them for pictures


@dataclass(frozen=True)
class Converted:
    weights: Weights  # dense layers take the observation as `space` has it, or else as Gymnasium flattens it
    settings: dict[str, Any]  # an AgentSpec's fields, as far as the file or its format's custom tells them
    about: About | None = None
    network: str | None = None  # the registered network that takes the weights, if it is none of ours
    space: Space | None = None
    atari_wrappers: AtariWrappers | None = None  # those of the program that wrote it
    ranges: tuple[tuple[float, float], ...] = ()  # of its continuous action's dimensions, if the file records them
    unsaid: frozenset[str] = frozenset()  # the options without which the file could be several agents


def read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise AgentError(f"there is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise AgentError(f"{path.name} is larger than {MAX_BYTES >> 20} MB, the limit for a checkpoint.")
    with path.open("rb") as file:
        start = file.read(9)
        file.seek(0)
        if start.startswith(b"PK"):
            return _read_archive(path, file)
        if start[8:] == b"{":
            return _read_safetensors(path)
        if start.startswith(b"\x80"):
            return Checkpoint(path, _read_state_dict(path, file))
        if is_onnx(start):
            graph = torch.frombuffer(bytearray(file.read()), dtype=torch.uint8)
            return Checkpoint(path, {GRAPH: graph}, {ONNX: ""})
    if start.startswith(b"version h"):
        raise AgentError(f"{path.name} is a Git LFS pointer, not the checkpoint. `git lfs pull` fetches the real file.")
    raise AgentError(
        f"{path.name} is no checkpoint: it is neither a PyTorch state dict, a Stable-Baselines3 zip, ONNX nor "
        "safetensors."
    )


def _read_safetensors(path: Path) -> Checkpoint:
    try:
        with safe_open(path, framework="pt") as file:
            return Checkpoint(
                path, _tensors(path, {k: file.get_tensor(k) for k in file.offset_keys()}), file.metadata() or {}
            )
    except SafetensorError as error:
        raise _damaged(path) from error


def _read_archive(path: Path, file: IO[bytes]) -> Checkpoint:
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(path, archive)
            if {"policy.pth", "data"} <= set(archive.namelist()):
                policy = io.BytesIO(archive.read("policy.pth"))
                if zipfile.is_zipfile(policy):
                    _check_size(path, zipfile.ZipFile(policy))
                return Checkpoint(path, _read_state_dict(path, policy), {"data": archive.read("data").decode()})
            if not any(name.endswith("/data.pkl") for name in archive.namelist()):
                raise AgentError(f"{path.name} is a zip archive, but no checkpoint. If it holds one, unpack it first.")
            # torch reads past a wrong checksum. It can also be told to write none, and then writes 0.
            if all(member.CRC for member in archive.infolist() if member.file_size) and archive.testzip():
                raise _damaged(path)
    except AgentError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise _damaged(path) from error
    return Checkpoint(path, _read_state_dict(path, file))


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise AgentError(f"{path.name} unpacks to more than {MAX_BYTES >> 20} MB, the limit for a checkpoint.")


def _read_state_dict(path: Path, file: IO[bytes]) -> Weights:
    file.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            content = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged file can fail anywhere inside torch's reader
        if isinstance(error, pickle.UnpicklingError) and re.search("GLOBAL|Unsupported operand 149", str(error)):
            named = "".join(f" ({name[:80]})" for name in re.findall(r"GLOBAL (\S+)", str(error))[:1])
            raise AgentError(
                f"{path.name} holds Python code or objects{named}, not a plain state dict. Nothing in it was run. "
                "Save the weights alone, with torch.save(network.state_dict(), path), or export the network to ONNX."
            ) from error
        raise _damaged(path) from error
    if isinstance(content, dict):
        content = next((content[key] for key in WRAPPERS if isinstance(content.get(key), dict)), content)
    return _tensors(path, content)


def _tensors(path: Path, content: object) -> Weights:
    if not (
        isinstance(content, dict)
        and 0 < len(content) <= MAX_TENSORS
        and all(isinstance(key, str) and _plain(value) for key, value in content.items())
    ):
        raise AgentError(
            f"{path.name} is no checkpoint: it does not hold a state dict (layer names and their weights)."
        )
    # A tensor can repeat a few stored bytes to any size.
    if sum(tensor.numel() * (1 if key == GRAPH else 4) for key, tensor in content.items()) > MAX_BYTES:
        raise AgentError(f"{path.name} unpacks to more than {MAX_BYTES >> 20} MB, the limit for a checkpoint.")
    # DataParallel and torch.compile put these before every name.
    return {re.sub(r"^(module\.|_orig_mod\.)+", "", key): tensor.detach() for key, tensor in content.items()}


def _plain(value: object) -> bool:
    return (
        isinstance(value, torch.Tensor)
        and value.layout == torch.strided
        and not (value.is_meta or value.is_quantized or value.is_complex())
    )


def _damaged(path: Path) -> AgentError:
    return AgentError(f"{path.name} is cut short, damaged or no checkpoint. Copy or download it again.")


def network_settings(kind: str, weights: Weights) -> dict[str, Any]:
    """Reads the numbers of actions and input channels off weights that have our names."""
    first, last = weights.get("encoder.0.weight"), weights.get("actor.weight")
    if first is None or last is None or (first.dim(), last.dim()) != (4, 2):
        raise AgentError(f"the weights do not fit the {kind} network: its first or last layer is missing.")
    return {"kind": kind, "actions": len(last), "channels": first.shape[1]}


def standard_settings(kind: str, weights: Weights) -> dict[str, Any]:
    """For the network of Mnih et al. under the usual Atari wrappers, which crop nothing."""
    network = network_settings(kind, weights)
    preprocessing = STANDARD_PREPROCESSING.model_dump() | {"rows": None}
    return {"network": network, "preprocessing": preprocessing, "emulator": STANDARD_EMULATOR.model_dump()}

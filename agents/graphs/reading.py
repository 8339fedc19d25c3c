"""Checks a stranger's ONNX file before ONNX Runtime gets to see it."""

from collections.abc import Iterator
from typing import Any

from agents.errors import AgentError

STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


def is_onnx(start: bytes) -> bool:
    """From a file's first bytes. A model opens with its first field, which is the small number of its version."""
    return len(start) > 2 and start[0] == 8 and 0 < start[1] < 32


def check_graph(content: bytes) -> None:
    """Refuses a model that names another file, or an operator outside the standard."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError as error:
        raise AgentError("it is cut short or damaged. Copy or export it again") from error
    # A model may define functions, whose bodies are checked like any other part.
    functions = {(function.domain, function.name) for function in model.functions}
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location != part.DEFAULT):
            raise AgentError(
                "it keeps weights in another file (external data), which is never opened. Export it as one file: "
                "PyTorch does so with `external_data=False`"
            )
        if isinstance(part, onnx.NodeProto) and (part.domain, part.op_type) not in functions:
            domain = part.domain.removesuffix("ai.onnx")
            if part.domain not in STANDARD_DOMAINS or not onnx.defs.has(part.op_type, domain):
                name = f"{part.domain}.{part.op_type}".lstrip(".")[:80]
                raise AgentError(f"it has the custom operator {name!r}. Only ONNX's standard operators are run")


def _parts(message: Any) -> Iterator[Any]:
    """Every message at any depth, so also those in branches, loops, attributes and sparse tensors."""
    waiting = [message]
    while waiting:
        yield (part := waiting.pop())
        for field in part.DESCRIPTOR.fields:
            if field.message_type is None:
                continue
            if not hasattr(value := getattr(part, field.name), "DESCRIPTOR"):
                waiting.extend(value)
            elif part.HasField(field.name):
                waiting.append(value)

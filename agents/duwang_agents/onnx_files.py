"""Reading an ONNX file, and what one of ours says of itself. It runs no code of the file's."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duwang_env import InputError
from duwang_env.core.files import check_format

if TYPE_CHECKING:
    from onnx import ModelProto

FORMAT, SUFFIX = "duwang-onnx/1", ".onnx"
_PRODUCER = "duwang"


def parsed(content: bytes, name: str) -> "ModelProto":
    import onnx

    try:
        return onnx.load_model_from_string(content)
    except Exception as error:  # protobuf's, which is not ours to import
        raise InputError(f"{name} is damaged, or is not an ONNX model: {error}") from None


def content_of(path: Path) -> bytes:
    """The whole model, with any weights that are stored beside it."""
    try:
        content = path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    model = parsed(content, str(path))
    import onnx

    size = model.ByteSize()
    try:
        onnx.load_external_data_for_model(model, str(path.absolute().parent))
        return content if model.ByteSize() == size else model.SerializeToString()
    except Exception as error:  # its errors have no base of their own
        raise InputError(f"cannot read the weights beside {path}: {error}") from None


def _digest(model: "ModelProto", description: str) -> str:
    digest = hashlib.sha256(description.encode())
    for node in model.graph.node:
        digest.update(node.SerializeToString())
    for tensor in model.graph.initializer:
        digest.update(tensor.name.encode() + tensor.raw_data)
    return digest.hexdigest()


def describe(model: "ModelProto", fields: dict[str, Any]) -> None:
    """Mark a finished model as ours."""
    description = json.dumps({"format": FORMAT} | fields)
    model.producer_name = _PRODUCER
    model.metadata_props.add(key="sha256", value=_digest(model, description))
    model.metadata_props.add(key="duwang", value=description)


def description_of(model: "ModelProto") -> dict[str, Any] | None:
    """What `describe` stored, or None for anybody else's model."""
    metadata = {each.key: each.value for each in model.metadata_props}
    if "duwang" not in metadata and "sha256" in metadata and model.producer_name == _PRODUCER:
        raise InputError("it is damaged: its description is missing")
    if "duwang" not in metadata:
        return None
    try:
        fields = dict(json.loads(metadata["duwang"]))
    except (ValueError, TypeError, RecursionError):
        raise InputError("its description is damaged") from None
    check_format(fields.get("format"), FORMAT)
    # A tool that rewrites a model, such as a quantizer, names itself as its producer.
    checked = "sha256" in metadata and model.producer_name == _PRODUCER
    if checked and metadata["sha256"] != _digest(model, metadata["duwang"]):
        raise InputError(
            "it is damaged: its checksum does not match; export it again, or if you changed it "
            "on purpose, delete its metadata key sha256"
        )
    return fields

"""A job, the key that identifies it, and the plain data that it gives back."""

import functools
import hashlib
import importlib.metadata
import inspect
import io
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from threadpoolctl import ThreadpoolController

import duwang_agents
import duwang_env
from duwang_env import InputError
from duwang_env.core.spec import GameSpec

_ARRAY = 1  # the MessagePack extension code
_LIBRARIES = (
    "gymnasium",
    "numba",
    "numpy",
    "onnxruntime",
    "open-spiel",
    "pettingzoo",
    "sb3-contrib",
    "scipy",
    "stable-baselines3",
    "torch",
)
_SOURCE_SUFFIXES = (".py", ".toml", ".json", ".safetensors")


@dataclass(frozen=True, eq=False)
class Job:
    """`work(**inputs)`, where an input that is a job stands for that job's result.

    The result holds only mappings, lists, numbers, text, arrays and dataclasses, which come
    back as mappings.
    """

    work: Callable[..., Any]
    inputs: Mapping[str, Any]
    effort: float  # rough seconds on one core, for the time left
    pure: bool = True  # if not, it runs in the caller's process and is never cached
    reusable: Callable[[Any], bool] | None = None  # if given, it says which results to cache
    cached: bool = True  # not if it can run a user's code, which no key can stand for

    def needs(self) -> list["Job"]:
        return [each for each in self.inputs.values() if isinstance(each, Job)]


def _encode_other(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, GameSpec):
        return value.fingerprint()
    if inspect.isfunction(value):
        return f"{value.__module__}.{value.__qualname__}"
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"a job cannot take or give a {type(value).__name__}")
    np.save(data := io.BytesIO(), value, allow_pickle=False)
    return msgspec.msgpack.Ext(_ARRAY, data.getvalue())


def _big_numbers_as_text(value: object) -> object:
    """A seed may be any size, but MessagePack stops at 64 bits."""
    if is_dataclass(value):
        return {name: _big_numbers_as_text(each) for name, each in vars(value).items()}
    return hex(value) if type(value) is int and value >= 2**64 else value


def packed(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_encode_other)


def unpacked(data: bytes) -> Any:
    return msgspec.msgpack.decode(
        data, ext_hook=lambda _, array: np.load(io.BytesIO(array), allow_pickle=False)
    )


@functools.cache
def source_digest() -> str:
    """Of all the code, game data and shipped weights that a job can use."""
    digest = hashlib.sha256()
    for package in (*duwang_env.__path__, *duwang_agents.__path__, str(Path(__file__).parents[1])):
        files = (file for file in Path(package).rglob("*") if file.suffix in _SOURCE_SUFFIXES)
        for name in sorted(file.relative_to(package).as_posix() for file in files):
            digest.update(name.encode() + Path(package, name).read_bytes().replace(b"\r", b""))
    return digest.hexdigest()


@functools.cache
def _library_version(name: str) -> str | None:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return None


def key(work: Callable[..., Any], inputs: Mapping[str, Any]) -> str:
    code = [source_digest(), *map(_library_version, _LIBRARIES), work]
    named = {name: _big_numbers_as_text(inputs[name]) for name in sorted(inputs)}
    return hashlib.sha256(packed([code, named])).hexdigest()


@functools.lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is made again only after an import."""
    return ThreadpoolController()


def perform(work: Callable[..., Any], inputs: Mapping[str, Any], source: str) -> bytes:
    """Run on one thread, since sums round differently when they are shared out."""
    if source != source_digest():
        raise InputError(
            "a worker has different code from this process; install the same duwang on every "
            "node, and do not change it during a run"
        )
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return packed(work(**inputs))

"""Finding what a function compares with fixed text, such as `card.suit == "S"`.

It reads bytecode, since a function that was typed in, or sent to a worker, has no source. It
follows values through locals, globals, closures and calls of helpers, and gives up on the rest.
"""

import dis
import functools
import inspect
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

Scannable = FunctionType | functools.partial
_LIBRARIES = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]))
_COLLECTIONS = (tuple, list, set, frozenset)
_NO_CHANGE = {  # but to a call's empty slot, which is not tracked, or within a `yield from`
    *("NOP", "EXTENDED_ARG", "RESUME", "PUSH_NULL", "PRECALL", "KW_NAMES", "GET_ITER"),
    *("GET_YIELD_FROM_ITER", "YIELD_VALUE", "JUMP_BACKWARD_NO_INTERRUPT", "END_SEND"),
}


@dataclass(frozen=True)
class Read:
    """A value that is known only by how it was reached, as in "event.use.kind.name"."""

    path: str = ""


@dataclass(frozen=True)
class _Each:
    """A loop's variable, which takes each of some fixed values."""

    values: Any


class Comparison(NamedTuple):
    path: str
    operator: str  # "==", "in" the fixed value, or "has" it
    fixed: Any
    code: CodeType
    line: int


class _Scan:
    """One pass over some code, with a stack of fixed values and `Read`s."""

    def __init__(self, code: CodeType, space: Mapping[str, Any], given: Mapping[str, Any]) -> None:
        self._code, self._globals, self._steps = code, space, list(dis.get_instructions(code))
        stored = Counter(name for step in self._steps for name in _stores(step))
        stored.update(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        self._reassigned = {name for name, count in stored.items() if count > 1}
        self._locals = {name: given[name] for name in given.keys() - self._reassigned}
        self._stack: list[Any] = []
        self._at_jumps: dict[int, list[Any]] = {}
        self.found: list[Comparison] = []
        self.calls: list[tuple[Any, list[Any]]] = []  # functions it names, with any arguments

    def run(self) -> None:
        keywords = False
        for step in self._steps:
            self._stack = self._at_jumps.pop(step.offset, self._stack)
            keywords = keywords or step.opname in ("KW_NAMES", "CALL_KW")
            if step.opname in ("CALL", "CALL_KW"):
                self._call(step, keywords)
                keywords = False
            elif step.opname not in _NO_CHANGE:
                self._step(step)
        for code in (each for each in self._code.co_consts if isinstance(each, CodeType)):
            outer = {name: self._locals[name] for name in self._locals.keys() & code.co_freevars}
            (inner := _Scan(code, self._globals, outer)).run()
            self.found += inner.found
            self.calls += inner.calls

    def _pop(self) -> Any:
        return self._stack.pop() if self._stack else Read()

    def _push(self, value: Any) -> None:
        self._stack.append(value)
        if is_scannable(value):
            self.calls.append((value, []))

    def _step(self, step: dis.Instruction) -> None:
        name, argument = step.opname, step.argval
        if _stores(step) or _loads(step):
            self._move(step)
        elif name == "LOAD_CONST":
            self._push(argument)
        elif name == "LOAD_GLOBAL":
            self._push(self._globals.get(argument, Read()))
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            self._push(_attribute(self._pop(), argument))
        elif name == "CONTAINS_OP" or (name == "COMPARE_OP" and argument in ("==", "!=")):
            self._compare(step)
        elif name == "COPY":
            self._push(self._stack[-argument] if argument <= len(self._stack) else Read())
        elif name in ("POP_TOP", "SEND"):
            self._pop()
        elif name == "FOR_ITER":
            over = self._pop()
            self._stack = [_Each(over) if isinstance(over, _COLLECTIONS) else Read()]
        elif name.startswith("POP_JUMP"):
            self._pop()
            self._at_jumps[argument] = self._stack[:]
        elif name.startswith(("BUILD_", "BINARY_", "LIST_")):  # which leave one result
            for _ in range(1 - dis.stack_effect(step.opcode, step.arg)):
                self._pop()
            self._push(Read())
        else:
            self._stack = []

    def _move(self, step: dis.Instruction) -> None:
        for name in _stores(step):
            value = self._pop()
            if name not in self._reassigned and not _is_unknown(value):
                self._locals[name] = value
        for name in _loads(step):
            self._push(self._locals.get(name, Read(name)))

    def _call(self, step: dis.Instruction, keywords: bool) -> None:
        given = [self._pop() for _ in range(step.argval + (step.opname == "CALL_KW"))][::-1]
        called = self._pop()
        self.calls.append((called, [] if keywords else given))
        if isinstance(called, FunctionType):
            called = Read(f"{called.__module__}.{called.__name__}")
        self._push(Read(f"{called.path}()") if isinstance(called, Read) else Read())

    def _compare(self, step: dis.Instruction) -> None:
        right, left, contains = self._pop(), self._pop(), step.opname == "CONTAINS_OP"
        line = (step.positions and step.positions.lineno) or self._code.co_firstlineno
        for read, fixed, operator in ((left, right, "in"), (right, left, "has")):
            if isinstance(read, Read) and not isinstance(fixed, Read):
                how = operator if contains else "=="
                values = fixed.values if isinstance(fixed, _Each) else [fixed]
                self.found += [Comparison(read.path, how, v, self._code, line) for v in values]
        self._push(Read())


def _variables(step: dis.Instruction, verb: str) -> list[str]:
    """From Python 3.13 one instruction may do two things, as STORE_FAST_LOAD_FAST does."""
    if "_FAST" not in step.opname and "_DEREF" not in step.opname:
        return []
    names = step.argval if isinstance(step.argval, tuple) else [step.argval]
    verbs = step.opname.split("_")[::2]
    return [name for name, each in zip(names, verbs, strict=False) if each == verb]


_loads = functools.partial(_variables, verb="LOAD")
_stores = functools.partial(_variables, verb="STORE")


def _attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, Read):
        return Read(f"{owner.path}.{name}")
    return vars(owner).get(name, Read()) if isinstance(owner, ModuleType) else Read()


def _bound(called: Scannable, given: list[Any]) -> tuple[FunctionType, dict[str, Any]]:
    """The function, and the values of its closure and parameters, as far as they are known."""
    function, named = _plain(called), {}
    if isinstance(called, functools.partial):
        given, named = [*called.args, *given], called.keywords
    code = function.__code__
    parameters = code.co_varnames[: code.co_argcount]
    bound = dict(zip(parameters[::-1], (function.__defaults__ or ())[::-1], strict=False))
    bound |= dict(zip(parameters, given, strict=False)) | named
    if code.co_flags & inspect.CO_VARARGS:
        rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount]
        bound[rest] = tuple(given[len(parameters) :])
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            bound[name] = cell.cell_contents
        except ValueError:  # it is not yet assigned
            continue
    return function, {name: value for name, value in bound.items() if not _is_unknown(value)}


def _is_unknown(value: Any) -> bool:
    return isinstance(value, Read) and not value.path


@functools.lru_cache(maxsize=4096)  # the lab makes many contents with the same functions
def comparisons(function: Scannable, *given: Read) -> list[Comparison]:
    """Those of `function`, given its first arguments, and of the user's helpers that it names."""
    found: list[Comparison] = []
    waiting, met = [(function, list(given))], set()
    while waiting:
        called, arguments = waiting.pop()
        helper, bound = _bound(called, arguments)
        # A helper is read once for each text that it is given, however deep it calls itself.
        texts = (each for each in arguments if isinstance(each, str))
        if (key := (called, bool(arguments), *texts)) in met:
            continue
        met.add(key)
        (scan := _Scan(helper.__code__, helper.__globals__, bound)).run()
        found += scan.found
        waiting += [call for call in scan.calls if _is_helper(call[0], helper)]
    return found


def is_scannable(function: object) -> bool:
    return isinstance(_plain(function), FunctionType)


def _plain(function: Any) -> Any:
    return function.func if isinstance(function, functools.partial) else function


def _is_helper(called: object, caller: FunctionType) -> bool:
    if not is_scannable(called):
        return False
    file = _plain(called).__code__.co_filename
    return file == caller.__code__.co_filename or not file.startswith(_LIBRARIES)

"""An ONNX model as a player. Opening one runs no code of its own."""

import json
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from duwang_agents.sampling import PolicyAgent
from duwang_env import InputError
from duwang_env.core.arrays import checked_observations
from duwang_env.core.extras import require
from duwang_env.core.files import check_format, convert, other_game
from duwang_env.core.spec import GameSpec
from duwang_env.registry import capability

FORMAT, SUFFIX = "duwang-onnx/1", ".onnx"
INPUTS, OUTPUTS = ("observation", "action_mask"), ("probabilities", "value")
_TYPES = {"float": "float32", "double": "float64"}  # the others have NumPy's names
_ROWS_AT_ONCE = 512  # bounds memory


class _Description(msgspec.Struct):
    environment: str
    rules: dict[str, Any] | None = None


class OnnxModel:
    """One of ours, or anybody's that has the same inputs and outputs."""

    def __init__(self, content: bytes, name: str, game: GameSpec) -> None:
        require("onnx")
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its makers
        import onnxruntime

        self._content, self.name, self._game = content, name, game
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # workers share out the cores
        options.log_severity_level = 4  # its errors are raised, and need not be printed too
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no base of their own
            raise InputError(
                f"{name} is damaged, or is not an ONNX model: {_cause(error)}"
            ) from None
        try:
            self.rules = self._rules()
            self._types = self._input_types()
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._content, self.name, self._game)

    def _rules(self) -> dict[str, Any] | None:
        """The changes of rules that the model holds, once its description is found to fit."""
        if (text := self._session.get_modelmeta().custom_metadata_map.get("duwang")) is None:
            return None
        try:
            fields = dict(json.loads(text))
        except (ValueError, TypeError, RecursionError):
            raise InputError("its description is damaged") from None
        check_format(fields.get("format"), FORMAT)
        described, ours = convert(fields, _Description, "description"), self._game.layout
        if (theirs := described.environment) != ours:
            hint = other_game(theirs, ours) or "; give the --game and --content that it had"
            raise InputError(f"it was exported for {theirs}, not {ours}{hint}")
        return described.rules

    def _input_types(self) -> list[str]:
        inputs = {each.name: each for each in self._session.get_inputs()}
        outputs = [each.name for each in self._session.get_outputs()]
        if inputs.keys() != set(INPUTS) or not set(OUTPUTS) <= set(outputs):
            raise InputError(
                f"an agent goes from {' and '.join(INPUTS)} to {' and '.join(OUTPUTS)}, "
                f"and not from {list(inputs)} to {outputs}"
            )
        shapes = self._game.observation_space.shape, (len(self._game.action_names),)
        for name, shape in zip(INPUTS, shapes, strict=True):
            rows, *found = inputs[name].shape or [0]
            if isinstance(rows, int) or tuple(found) != shape:
                raise InputError(
                    f"its {name} has shape {inputs[name].shape}, but {self._game.name} needs "
                    f"{['batch', *shape]}, for a batch of any size"
                )
        kinds = (inputs[name].type.removeprefix("tensor(").removesuffix(")") for name in INPUTS)
        return [_TYPES.get(kind, kind) for kind in kinds]

    def _run(self, output: str, arrays: tuple[np.ndarray, np.ndarray], width: int) -> np.ndarray:
        given = np.empty((len(arrays[0]), width), np.float32)
        for start in range(0, len(given), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            try:
                parts = zip(INPUTS, arrays, self._types, strict=True)
                feed = {name: array[rows].astype(kind, copy=False) for name, array, kind in parts}
                given[rows] = self._session.run([output], feed)[0].reshape(given[rows].shape)
            except Exception as error:
                raise InputError(f"{self.name} gave no {output}: {_cause(error)}") from None
        return given

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """From checked arrays."""
        odds = self._run(OUTPUTS[0], (observations, masks), masks.shape[1]) * masks
        totals = odds.sum(axis=1, keepdims=True)
        if not ((odds >= 0).all() and (totals > 0).all() and np.isfinite(totals).all()):
            raise InputError(f"{self.name} gave no valid probabilities for the legal moves")
        return odds / totals

    def value(self, observations: np.ndarray) -> np.ndarray:
        seen = checked_observations(observations, self._game.observation_space.shape)
        masks = np.ones((len(seen), len(self._game.action_names)))
        return self._run(OUTPUTS[1], (seen, masks), 1)[:, 0]


def _cause(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())[:300]


class Agent(PolicyAgent):
    def __init__(self, game: GameSpec, model: OnnxModel) -> None:
        super().__init__(game, model.probabilities)
        self.value = model.value


def is_onnx(name: Any) -> bool:
    return Path(name).suffix.lower() == SUFFIX


def description_of(path: Path) -> Any:
    """What a file of ours says of itself, unchecked, or None."""
    require("onnx")
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        return None
    return next((json.loads(e.value) for e in model.metadata_props if e.key == "duwang"), None)


def agent_of(content: bytes, name: str, game: GameSpec) -> Any:
    own = capability(game, "duwang_agents", "onnx_export")
    return (own.Agent if own else Agent)(game, OnnxModel(content, name, game))


def agent_from(path: Path, game: GameSpec) -> Any:
    try:
        content = path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    return agent_of(content, str(path), game)

"""An ONNX model as a player. Opening one runs no code of its own."""

import os
from typing import Any

import msgspec
import numpy as np

from duwang_agents import onnx_files
from duwang_agents.players import rule_differences
from duwang_agents.sampling import PolicyAgent
from duwang_env import InputError
from duwang_env.core.errors import naming
from duwang_env.core.files import convert
from duwang_env.core.installed import other_game
from duwang_env.core.spec import GameSpec

INPUTS, OUTPUTS = ("observation", "action_mask"), ("probabilities", "value")
_TYPES = {"float": "float32", "double": "float64"}  # the others have NumPy's names
_ROWS_AT_ONCE = 512  # bounds memory


class _Description(msgspec.Struct):
    environment: str
    rules: dict[str, Any] | None = None


class OnnxModel:
    """One of ours, or anybody's that has the same inputs and outputs."""

    def __init__(self, content: bytes, name: str, game: GameSpec) -> None:
        model = onnx_files.parsed(content, name)
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its makers
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case it was imported before that was set
        self._content, self.name, self.game = content, name, game
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # workers share out the cores
        options.log_severity_level = 4  # its errors are raised, and need not be printed too
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no base of their own
            raise InputError(
                f"{name} is damaged, or is not an ONNX model: {_cause(error)}"
            ) from None
        with naming(name):
            self._rules = self._own_rules(onnx_files.description_of(model))
            self._read_inputs()
            self._refuse_other_rules(game)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._content, self.name, self.game)

    def _own_rules(self, fields: dict[str, Any] | None) -> dict[str, Any] | None:
        """The changes of rules that the model holds, once its description is found to fit."""
        if fields is None:
            return None
        described, ours = convert(fields, _Description, "description"), self.game.layout
        if (theirs := described.environment) != ours:
            hint = other_game(theirs, ours) or "; give the --game and --content that it had"
            raise InputError(f"it was exported for {theirs}, not {ours}{hint}")
        return described.rules

    def _refuse_other_rules(self, game: GameSpec) -> None:
        if self._rules is not None and (reasons := rule_differences(self._rules, game)):
            raise InputError(
                f"it was exported under other rules ({'; '.join(reasons)}); export a file for these"
            )

    def check_rules(self, rules: Any) -> None:
        if self._rules is not None and rules != self.game.rules:
            self._refuse_other_rules(self.game.with_rules(rules))

    def _read_inputs(self) -> None:
        inputs = {each.name: each for each in self._session.get_inputs()}
        outputs = [each.name for each in self._session.get_outputs()]
        if inputs.keys() != set(INPUTS) or not set(OUTPUTS) <= set(outputs):
            raise InputError(
                f"an agent goes from {' and '.join(INPUTS)} to {' and '.join(OUTPUTS)}, "
                f"and not from {list(inputs)} to {outputs}"
            )
        if tuple(inputs[INPUTS[0]].shape[1:]) != self.game.observation_space.shape:
            self.game = self.game.without_seat()
        shapes = self.game.observation_space.shape, (len(self.game.action_names),)
        for name, shape in zip(INPUTS, shapes, strict=True):
            if tuple(inputs[name].shape[1:]) != shape:
                raise InputError(
                    f"its {name} has shape {inputs[name].shape}, but {self.game.name} needs "
                    f"{['batch', *shape]}"
                )
        batches = (inputs[name].shape[0] for name in INPUTS)
        self._fixed_batch = next((each for each in batches if isinstance(each, int)), None)
        kinds = (inputs[name].type.removeprefix("tensor(").removesuffix(")") for name in INPUTS)
        self._types = [_TYPES.get(kind, kind) for kind in kinds]

    def _run(self, output: str, arrays: tuple[np.ndarray, np.ndarray], width: int) -> np.ndarray:
        given = np.empty((len(arrays[0]), width), np.float32)
        step = self._fixed_batch or _ROWS_AT_ONCE
        for start in range(0, len(given), step):
            rows = slice(start, start + step)
            count, parts = len(given[rows]), [array[rows] for array in arrays]
            try:
                if self._fixed_batch and count < step:  # repeated rows fill the last batch
                    parts = [np.resize(part, (step, *part.shape[1:])) for part in parts]
                typed = zip(INPUTS, parts, self._types, strict=True)
                feed = {name: part.astype(kind, copy=False) for name, part, kind in typed}
                answer = self._session.run([output], feed)[0]
                given[rows] = answer.reshape(len(parts[0]), width)[:count]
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
        seen = self.game.checked_observations(observations)
        masks = np.ones((len(seen), len(self.game.action_names)))
        return self._run(OUTPUTS[1], (seen, masks), 1)[:, 0]


def _cause(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())[:300]


class OnnxAgent(PolicyAgent):
    traits = PolicyAgent.traits

    def __init__(self, model: OnnxModel) -> None:
        super().__init__(model.game, model.probabilities)
        self._model, self.value = model, model.value

    def reset(self, rules: object, seed: int | None) -> None:
        self._model.check_rules(rules)
        super().reset(rules, seed)


def agent_of(content: bytes, name: str, game: GameSpec) -> OnnxAgent:
    return OnnxAgent(OnnxModel(content, name, game))

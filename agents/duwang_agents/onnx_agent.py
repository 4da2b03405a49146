"""An ONNX model as a player. Opening one runs no code of its own."""

import functools
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from duwang_agents import onnx_files, onnx_runtime
from duwang_agents.players import check_layout, check_rules
from duwang_agents.sampling import SamplingAgent
from duwang_env import InputError
from duwang_env.core.driver import Traits
from duwang_env.core.errors import naming
from duwang_env.core.files import convert
from duwang_env.core.spec import GameSpec

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

INPUTS, OUTPUTS = ("observation", "action_mask"), ("probabilities", "value")
_TYPES = {"float": "float32", "double": "float64"}  # the others have NumPy's names
_ROWS_AT_ONCE = 512  # bounds memory


class _Description(msgspec.Struct):
    environment: str
    rules: dict[str, Any] | None = None


class OnnxAgent(SamplingAgent):
    """A model of ours, or anybody's that has the same inputs and outputs."""

    traits = Traits(trusted=True, luck_by_id=True)

    def __init__(self, content: bytes, name: str, game: GameSpec) -> None:
        super().__init__(game)
        self._content, self._name, self._rules = content, name, None
        model, session = onnx_files.parsed(content, name), self._session
        with naming(name):
            if (fields := onnx_files.description_of(model)) is not None:
                described = convert(fields, _Description, "description")
                check_layout(described.environment, game, "exported for")
                self._rules = described.rules
            self._read_inputs(session)
            self.reset(game.rules, None)

    @functools.cached_property
    def _session(self) -> "InferenceSession":
        try:
            return onnx_runtime.session(self._content)
        except Exception as error:  # its errors have no base of their own
            raise InputError(
                f"{self._name} is damaged, or is not an ONNX model: {_cause(error)}"
            ) from None

    def __getstate__(self) -> dict[str, object]:
        return {name: each for name, each in vars(self).items() if name != "_session"}

    def reset(self, rules: object, seed: int | None) -> None:
        if self._rules is not None:
            check_rules(self._rules, self.game, rules, "exported")
        super().reset(rules, seed)

    def _read_inputs(self, session: "InferenceSession") -> None:
        inputs = {each.name: each for each in session.get_inputs()}
        outputs = [each.name for each in session.get_outputs()]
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
                raise InputError(f"{self._name} gave no {output}: {_cause(error)}") from None
        return given

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        odds = self._run(OUTPUTS[0], (seen, masks), masks.shape[1]) * masks
        totals = odds.sum(axis=1, keepdims=True)
        if not ((odds >= 0).all() and (totals > 0).all() and np.isfinite(totals).all()):
            raise InputError(f"{self._name} gave no valid probabilities for the legal moves")
        return odds / totals

    def value(self, observations: np.ndarray) -> np.ndarray:
        seen = self.game.checked_observations(observations)
        masks = np.ones((len(seen), len(self.game.action_names)))
        return self._run(OUTPUTS[1], (seen, masks), 1)[:, 0]


def _cause(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())[:300]

"""A tournament's folder: its plan, and each block of games once it is played."""

import dataclasses
import hashlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from duwang_env import InputError
from duwang_env.core.errors import notice
from duwang_env.core.files import check_format, convert, read_mapping, write_atomically
from duwang_training.arena.block_jobs import Block
from duwang_training.arena.guarded import FaultCounts
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.schedule import Schedule

_PLAN, _BLOCK = "duwang-tournament-plan/2", "duwang-tournament-block/2"
_FIRST_PLAN, _FIRST_BLOCK = "duwang-tournament-plan/1", "duwang-tournament-block/1"

Pair = tuple[int, int]


@dataclass(frozen=True)
class _FirstBlock:
    """Version 1 was for Duwang alone, and had no checksum."""

    half_points: list[tuple[Literal[0, 1, 2], Literal[0, 1, 2]]]  # by deal and seat
    conduct: Annotated[list[FaultCounts], msgspec.Meta(min_length=2, max_length=2)]

    def migrated(self) -> Block:
        rewards = np.array(self.half_points, float).reshape(-1, 2) - 1
        returns = rewards[:, :, None] * np.array([[1, -1], [-1, 1]])
        return Block(Outcomes(returns, rewards == 0, np.ones(len(rewards), np.int64)), self.conduct)


def stored_rules(folder: Path) -> dict[str, Any] | None:
    """Those that the tournament in `folder` began with, if it has a plan."""
    plan = folder / "plan.json"
    return read_mapping(plan).get("rules") if plan.is_file() else None


def _way_of_playing(schedule: Schedule) -> str:
    """Part of a block's name, so that one with other lineups or openings is played again."""
    game, moves = schedule.game, schedule.opening_moves
    lineups = "-teams" if game.cooperative else "-baselines" if game.general_sum else ""
    return f"{lineups}-opening{moves}" if moves else lineups


class BlockStore:
    """If the plan asks for `records`, a block is whole only with the records of its games."""

    def __init__(
        self, folder: Path, plan: dict[str, Any], schedule: Schedule, *, resume: bool
    ) -> None:
        self._folder, self._plan = folder, json.loads(json.dumps(plan, default=str))
        self._suffix, self._lineups = _way_of_playing(schedule), schedule.lineups
        self.records: bool = plan["records"]
        self._has_first_blocks = False
        if not resume:
            text = json.dumps({"format": _PLAN} | self._plan, indent=2)
            write_atomically(folder / "plan.json", text)
            return
        earlier = read_mapping(folder / "plan.json")
        self._has_first_blocks = earlier.get("format") == _FIRST_PLAN
        if not self._has_first_blocks:
            check_format(earlier.get("format"), _PLAN)
        for name, value in self._plan.items():
            if earlier.get(name) != value:
                if name == "agent files":  # digests would tell a reader nothing
                    files = zip(self._plan["agents"], value, earlier.get(name) or (), strict=False)
                    changed = ", ".join(agent for agent, now, then in files if now != then)
                    raise InputError(f"cannot resume {folder}: the agent files differ: {changed}")
                raise InputError(
                    f"cannot resume {folder}: it began with {name} = {earlier.get(name)}, "
                    f"not {value}"
                )

    def _path(self, kind: str, name: str) -> Path:
        try:
            (self._folder / kind).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write {self._folder / kind}: {error.strerror}") from None
        return self._folder / kind / f"{name}.json"

    def _block_path(self, pair: Pair, deals: range) -> Path:
        return self._path("blocks", f"{pair[0]}-{pair[1]}-{deals.start}{self._suffix}")

    def _checksum(self, path: Path, data: dict[str, Any]) -> str:
        """It also ties a block to its place and its plan, so that a copied file is noticed."""
        text = json.dumps([self._plan, path.name, data], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    def recall(self, pair: Pair, deals: range) -> Block | None:
        """None if it must be played."""
        path = self._block_path(pair, deals)
        if not path.exists():
            return None
        try:
            block = self._read(path)
            if block.outcomes.deals != len(deals):
                raise InputError(f"it has {block.outcomes.deals} deals, not {len(deals)}")
        except InputError as error:
            raise InputError(f"{path} is damaged; delete it to play it again ({error})") from None
        whole = not self.records or self._has_records(pair, deals)
        return block if block.clean and whole else None

    def _read(self, path: Path) -> Block:
        data = read_mapping(path)
        if data.get("format") == _FIRST_BLOCK and self._has_first_blocks:
            notice(
                f"{self._folder} has blocks in format 1, which has no checksum, so an edited score "
                "would not be noticed; delete a block to play it again"
            )
            return convert(data, _FirstBlock, "block").migrated()
        check_format(data.get("format"), _BLOCK)
        if data.pop("sha256", None) != self._checksum(path, data):
            raise InputError("its checksum does not match")
        returns, truncated = np.array(data["returns"], float), np.array(data["truncated"], np.bool_)
        outcomes = Outcomes(returns, truncated, np.ones(len(returns), np.int64))
        return Block(outcomes, [FaultCounts(**each) for each in data["conduct"]])

    def keep(self, pair: Pair, deals: range, block: Block) -> None:
        path = self._block_path(pair, deals)
        data = {
            "format": _BLOCK,
            "returns": block.outcomes.returns.tolist(),
            "truncated": block.outcomes.truncated.tolist(),
            "conduct": [dataclasses.asdict(each) for each in block.faults],
        }
        write_atomically(path, json.dumps(data | {"sha256": self._checksum(path, data)}))

    def _record_paths(self, pair: Pair, deals: range) -> Iterator[tuple[int, list[int], Path]]:
        """Files are named by number, since an agent's name may be any text."""
        for deal, lineup in itertools.product(deals, self._lineups):
            seated = [pair[n] for n in lineup]
            yield deal, seated, self._path(f"records/{'-'.join(map(str, seated))}", str(deal))

    def _has_records(self, pair: Pair, deals: range) -> bool:
        """Records do not wait for the disk, so a power cut may leave some missing or cut short."""
        try:
            return all(read_mapping(path) for *_, path in self._record_paths(pair, deals))
        except InputError:
            return False

    def keep_records(self, pair: Pair, deals: range, block: Block) -> None:
        names, paths = self._plan["agents"], self._record_paths(pair, deals)
        for row, record in enumerate(block.records):
            deal, seated, path = next(paths)
            others = ", ".join(names[each] for each in seated[1:])
            title = f"{names[seated[0]]} (player_0) against {others}, deal {deal}"
            record["title"] = f"{title}, with a forfeit" if row in block.forfeited else title
            write_atomically(path, json.dumps(record), durable=False)

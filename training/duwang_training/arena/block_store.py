"""A tournament's folder: its plan, and each block of games once it is played."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from duwang_env import InputError
from duwang_env.core.files import check_format, convert, read_mapping, write_atomically
from duwang_training.arena.guarded import FaultCounts
from duwang_training.reports.results import new_folder

_PLAN, _BLOCK = "duwang-tournament-plan/1", "duwang-tournament-block/1"


@dataclass(frozen=True)
class Block:
    half_points: list[tuple[Literal[0, 1, 2], Literal[0, 1, 2]]]  # by deal and seat
    conduct: Annotated[list[FaultCounts], msgspec.Meta(min_length=2, max_length=2)]


class BlockStore:
    def __init__(self, folder: Path, plan: dict[str, Any], *, resume: bool) -> None:
        self._folder, plan = folder, {"format": _PLAN} | plan
        if resume:
            earlier = read_mapping(folder / "plan.json")
            check_format(earlier.get("format"), _PLAN)
            for name, value in plan.items():
                if earlier.get(name) != value:
                    raise InputError(
                        f"cannot resume {folder}: it began with {name} = {earlier.get(name)}, "
                        f"not {value}"
                    )
        else:
            write_atomically(new_folder(folder) / "plan.json", json.dumps(plan, indent=2))

    def _path(self, kind: str, name: str) -> Path:
        (self._folder / kind).mkdir(parents=True, exist_ok=True)
        return self._folder / kind / f"{name}.json"

    def recall(self, pair: tuple[int, int], deals: range) -> Block | None:
        path = self._path("blocks", f"{pair[0]}-{pair[1]}-{deals.start}")
        if not path.exists():
            return None
        try:
            data = read_mapping(path)
            check_format(data.pop("format", None), _BLOCK)
            block = convert(data, Block, "block")
            if len(block.half_points) != len(deals):
                raise InputError(f"it has {len(block.half_points)} deals, not {len(deals)}")
        except InputError as error:
            raise InputError(f"{path} is damaged; delete it to play it again ({error})") from None
        return block

    def keep(self, pair: tuple[int, int], deals: range, block: Block) -> None:
        path = self._path("blocks", f"{pair[0]}-{pair[1]}-{deals.start}")
        write_atomically(path, json.dumps({"format": _BLOCK} | dataclasses.asdict(block)))

    def keep_records(
        self,
        pair: tuple[int, int],
        names: Sequence[str],
        deals: range,
        records: Sequence[dict[str, Any]],
        forfeited: Sequence[int],
    ) -> None:
        """Files are named by number, since an agent's name may be any text."""
        for row, record in enumerate(records):
            first, second = pair[::-1] if row % 2 else pair
            deal = deals[row // 2]
            title = f"{names[first]} (player_0) against {names[second]}, deal {deal}"
            record["title"] = title + ", ended by a forfeit" * (row in forfeited)
            path = self._path(f"records/{first}-{second}", str(deal))
            write_atomically(path, json.dumps(record), durable=False)

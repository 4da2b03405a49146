"""One training run on several processes, which each play their own games and pool their gradients.

That is a run with a minibatch so many times as large. Its checkpoint counts one process's steps.
"""

import argparse
import json
import multiprocessing
import tempfile
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor, distributed
from torch.nn.utils import parameters_to_vector

from duwang_training import train


def _fill(tensors: list[Tensor], vector: Tensor) -> None:
    parts = vector.to(tensors[0].device).split([each.numel() for each in tensors])
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.copy_(part.view_as(tensor))


class Pooling(BaseCallback):
    """The first process steps by the mean gradient, and the others take its weights."""

    def _on_training_start(self) -> None:
        self._parameters = list(self.model.policy.parameters())
        self.model.policy.optimizer.register_step_pre_hook(self._pool_gradients)
        self.model.policy.optimizer.register_step_post_hook(self._share_weights)
        self._share_weights()

    def _pool_gradients(self, *_: object) -> None:
        gradients = [each.grad for each in self._parameters if each.grad is not None]
        distributed.reduce(total := parameters_to_vector(gradients).cpu(), 0)
        _fill(gradients, total / distributed.get_world_size())
        if distributed.get_rank():
            self.model.policy.zero_grad()  # so that its own step is no work

    @torch.no_grad()
    def _share_weights(self, *_: object) -> None:
        distributed.broadcast(weights := parameters_to_vector(self._parameters).cpu(), 0)
        _fill(list(self._parameters), weights)

    def _on_step(self) -> bool:
        return True


def take_part(rank: int, processes: int, meeting: Path, options: dict[str, Any]) -> None:
    distributed.init_process_group("gloo", meeting.as_uri(), rank=rank, world_size=processes)
    train(**options, callbacks=Pooling(), threads=1, progress=rank == 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("processes", type=int)
    parser.add_argument("options", type=json.loads, help="for `train`, as JSON, with `minutes`")
    given = parser.parse_args()
    if "minutes" not in (options := given.options):
        parser.error("the options need `minutes`, which ends every process")
    with tempfile.TemporaryDirectory() as folder:
        meeting, helpers = Path(folder, "meeting"), []
        for rank in range(1, given.processes):
            # A helper must outlast the first process, whose clock may have started later.
            own = {"out": Path(folder, str(rank)), "minutes": options["minutes"] + 0.5}
            own |= {"seed": 1000 * options.get("seed", 0) + rank, "resume": False}
            task = rank, given.processes, meeting, options | own
            helpers.append(multiprocessing.get_context("spawn").Process(None, take_part, args=task))
            helpers[-1].start()
        try:
            take_part(0, given.processes, meeting, options)
        finally:
            for helper in helpers:
                helper.kill()
                helper.join()


if __name__ == "__main__":
    main()

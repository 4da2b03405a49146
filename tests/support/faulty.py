"""Agents that go wrong when they hold the king of spades, and otherwise play their first move."""

import os
import signal
import time


def healthy(observation, mask):
    print("chatter")
    return mask.argmax()


def _when_holding_the_king(fault):
    def agent(observation, mask):
        return fault(mask) if observation[48] else mask.argmax()

    return agent


def _hang_and_ignore_alarms(mask):
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    time.sleep(600)


def _exit(mask):
    raise SystemExit(3)


raises = _when_holding_the_king(lambda mask: 1 // 0)
exits = _when_holding_the_king(_exit)
illegal = _when_holding_the_king(lambda mask: mask.argmin())
out_of_range = _when_holding_the_king(lambda mask: -1)
silent = _when_holding_the_king(lambda mask: None)
hangs = _when_holding_the_king(lambda mask: time.sleep(600))
hangs_hard = _when_holding_the_king(_hang_and_ignore_alarms)
crashes = _when_holding_the_king(lambda mask: os._exit(1))


class RaisesInBatches:
    def act(self, observations, action_masks):
        if observations[:, 48].any():
            raise RuntimeError("the king")
        return action_masks.argmax(axis=1)


class CannotBeMade:
    def __init__(self):
        raise OSError("no weights")


def quits():
    raise SystemExit(0)


class _Unreadable:
    def __array__(self, *_, **__):
        raise RuntimeError("requires grad")


class Unreadable:
    def act(self, observations, action_masks):
        return _Unreadable() if observations[:, 48].any() else action_masks.argmax(axis=1)


shared = RaisesInBatches()


def sleeps(observation, mask):
    """For any game."""
    time.sleep(600)


class _Remembers:
    def __init__(self):
        self.seats = set()

    def __call__(self, observation, mask):
        self.seats.add(observation[:3].argmax())
        return mask.argmax()


remembers = _Remembers()

"""Recording the calls of noise functions in one fit, and handing their results to another."""

import copy
import inspect
import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass, field, is_dataclass
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.audit.replay.patching import NoiseFunction
from synrd_pytest.audit.replay.values import Snapshot, value_of, with_numbers
from synrd_pytest.domains import Array

# An argument, its attributes and theirs: deep enough for `self.accountant.charges`.
_DEPTH = 3
_MOST_ITEMS_OPENED = 8
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# Most of what a call is given has one of these types, which need no closer look.
_SHARED_TYPES = frozenset({float, str, type(None), tuple, np.float64, np.ndarray})
_fresh_seeds = itertools.count(1)


@dataclass(eq=False)
class Call:
    """One call as it began. `private` is its private argument, and `settings` are the others.

    `states` are those of the random generators in its reach. `answer` is its result, and
    `private_after` what it left in the private argument, if it changed that in place.
    """

    noise: NoiseFunction
    number: int
    arguments: dict[str, Any]
    private: Snapshot
    settings: dict[str, Snapshot]
    states: list[Any]
    answer: Snapshot = field(init=False)
    result: Any = None
    private_after: Any = None

    def __str__(self) -> str:
        return f"call {self.number}, of {self.noise.name}"

    def again(self, numbers: Array | None = None) -> Snapshot:
        """The answer of the same call with new noise, and perhaps with other private numbers."""
        return self._answer(self._fresh_arguments(next(_fresh_seeds), []), numbers)

    def with_one_noise(self, first: Array, second: Array) -> tuple[Snapshot, Snapshot]:
        """The answers for two sets of private numbers, from one state of the generators."""
        seed, generators = next(_fresh_seeds), _global_generators()
        arguments = self._fresh_arguments(seed, generators)
        states = list(map(_state_of, generators))
        answer = self._answer(arguments, first)
        _restore(generators, states)
        return answer, self._answer(self._fresh_arguments(seed, []), second)

    def _fresh_arguments(self, seed: int, generators: list[Any]) -> dict[str, Any]:
        pairs = self.arguments.items()
        return {name: _detached(name, each, generators, seed) for name, each in pairs}

    def _answer(self, arguments: dict[str, Any], numbers: Array | None) -> Snapshot:
        own = self.arguments[self.noise.private]
        private = copy.deepcopy(own) if numbers is None else with_numbers(own, numbers)
        result = _call(self.noise, arguments | {self.noise.private: private})
        return value_of(private if result is None else result)


class Tape:
    """The calls of one fit. Given the `recorded` calls of another, it hands back their results.

    It then runs each call on the recorded private argument, from the recorded state of the
    generators. They thus stay in step, and a call that still gives another answer has either
    noise that follows no seed, or a second way to the rows. Such calls are `astray`.
    """

    def __init__(self, recorded: Sequence[Call] = ()) -> None:
        self.calls: list[Call] = []
        self.astray: list[Call] = []
        self._recorded = recorded
        self._is_inside = False

    def handle(self, noise: NoiseFunction, bound: inspect.BoundArguments) -> Any:
        """Make a call. One that another noise function makes is part of that one's."""
        if self._is_inside:
            return _call(noise, bound.arguments)
        self._is_inside = True
        try:
            return self._outermost(noise, dict(bound.arguments))
        finally:
            self._is_inside = False

    def _outermost(self, noise: NoiseFunction, arguments: dict[str, Any]) -> Any:
        generators, private = _global_generators(), arguments[noise.private]
        kept = {name: _detached(name, each, generators) for name, each in arguments.items()}
        kept[noise.private] = copy.deepcopy(private)
        settings = {
            name: value_of(each)
            for name, each in arguments.items()
            if name != noise.private and not is_dataclass(each)
        }
        states = list(map(_state_of, generators))
        call = Call(noise, len(self.calls) + 1, kept, value_of(private), settings, states)
        earlier = next(iter(self._recorded[len(self.calls) :]), None)
        self.calls.append(call)
        if earlier and not difference(earlier, call):
            _restore(generators, earlier.states)
            return self._handed_back(earlier, call, arguments)
        self._recorded = ()
        result = _call(noise, arguments)
        if not value_of(private).matches(call.private):
            call.private_after = copy.deepcopy(private)
        call.result = copy.deepcopy(result)
        call.answer = value_of(private if result is None else result)
        return result

    def _handed_back(self, earlier: Call, call: Call, arguments: dict[str, Any]) -> Any:
        name = call.noise.private
        recorded = copy.deepcopy(earlier.arguments[name])
        result = _call(call.noise, arguments | {name: recorded})
        if isinstance(earlier.private_after, dict):
            arguments[name].update(earlier.private_after)
        elif earlier.private_after is not None:
            arguments[name][:] = earlier.private_after
        if value_of(recorded if result is None else result).matches(earlier.answer):
            # This result may be one of the caller's own objects, which a copy is not.
            return result
        self.astray.append(call)
        return copy.deepcopy(earlier.result)


def difference(first: Call, second: Call) -> str | None:
    """How two calls differ in anything but their private argument."""
    if first.noise.name != second.noise.name:
        return f"call {first.number} is of {second.noise.name} in place of {first.noise.name}"
    for name, before in first.settings.items():
        after = second.settings.get(name)
        if after is None or not before.matches(after):
            change = ""
            if after and before.numbers.size == after.numbers.size == 1:
                change = f", from {before.numbers[0]:.6g} to {after.numbers[0]:.6g}"
            return f"the argument {name} of {first}, changes{change}"
    return None


def _call(noise: NoiseFunction, arguments: dict[str, Any]) -> Any:
    bound = inspect.BoundArguments(noise.signature, arguments)  # type: ignore[arg-type]
    return noise.function(*bound.args, **bound.kwargs)


def _detached(
    name: object, value: Any, generators: list[Any], seed: int = 0, depth: int = _DEPTH
) -> Any:
    """A copy that a call can change, as an accountant is by a charge, and that shares generators.

    Those are added to `generators`. A number that is named like a seed is moved by `seed`.
    """
    if type(value) in _SHARED_TYPES:
        return value
    if isinstance(value, _GENERATORS):
        generators.append(value)
    elif isinstance(value, int | np.integer):
        if seed and isinstance(name, str) and ("seed" in name or name == "random_state"):
            return (int(value) + seed) % 2**31
    elif isinstance(value, list | dict | set):
        value = copy.copy(value)
        if depth and not isinstance(value, set) and len(value) <= _MOST_ITEMS_OPENED:
            for key in list(value) if isinstance(value, dict) else range(len(value)):
                value[key] = _detached(key, value[key], generators, seed, depth - 1)
    elif depth and hasattr(value, "__dict__") and not _is_shared(value):
        attributes = vars(value).items()
        value = copy.copy(value)
        for key, each in list(attributes):
            vars(value)[key] = _detached(key, each, generators, seed, depth - 1)
    return value


def _is_shared(value: Any) -> bool:
    """Whether an object is code or a table, or has a way of its own to be copied."""
    if isinstance(value, type | ModuleType | pd.DataFrame | pd.Series | pd.Index):
        return True
    kind: Any = type(value)
    return inspect.isroutine(value) or kind.__reduce__ is not object.__reduce__


def _global_generators() -> list[Any]:
    return [np.random, random]


def _state_of(generator: Any) -> Any:
    if isinstance(generator, random.SystemRandom):
        return None
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.get_state() if hasattr(generator, "get_state") else generator.getstate()


def _restore(generators: Sequence[Any], states: Sequence[Any]) -> None:
    if len(generators) != len(states):
        return
    for generator, state in zip(generators, states, strict=True):
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = state
        elif state is not None:
            getattr(generator, "set_state", getattr(generator, "setstate", None))(state)  # type: ignore[misc]

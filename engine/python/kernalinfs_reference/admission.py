"""Admits a stress case or a planted value only where the reference itself stays finite and well conditioned."""

import copy
import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from kernalinfs_shim import calls

from . import cases, runs
from .bounds import Tolerance
from .faults import Fault
from .roles import Role, Survey

PLANTS = {"input": (64, 8, 1), "state": (64, 8, 1), "weight": (4, 1)}  # times a tensor's largest value
LOOSEST_RMS, MOST_UNCHECKED = 0.05, 1e-3
Change = Callable[[torch.Tensor], None]


class Admission:
    def __init__(self, survey: Survey, call: str, tolerances: list[Tolerance]) -> None:
        self.survey, self.call, self.tolerances = survey, call, tolerances
        self.states = [role.name for role in survey.roles if role.role == "state"]
        plain = self.trial([], lambda _tensor: None)
        if any(tolerance.is_vacuous() for tolerance in plain):
            raise Fault("most of its result is NaN, or is lost to its own rounding, so no kernel could be judged")
        self.loosest = max(LOOSEST_RMS, 2 * max(one.widening * one.rms for one in plain))

    def draw(self) -> tuple[torch.nn.Module, runs.Named]:
        model = self.survey.instance.model().train(self.survey.training)
        places: dict[Any, torch.Tensor] = dict(enumerate(calls.tensors_in(self.survey.instance.arguments(3))))
        places |= model.state_dict()
        return model, {
            role.name: places[role.place].contiguous() for role in self.survey.roles if role.role != "output"
        }

    def trial(self, roles: list[Role], change: Change) -> list[Tolerance]:
        model, tensors = self.draw()
        tensors = {name: torch.atleast_1d(tensor) for name, tensor in tensors.items()}
        for role in roles:
            change(tensors[role.name])
        exact = runs.run_exactly(model, self.call, tensors, self.states)
        tolerances = copy.deepcopy(self.tolerances)
        for index, own in enumerate(runs.run(model, self.call, tensors, self.states, False)):
            value, scale = torch.empty((2, *(own.shape or (1,))))
            tolerances[index].settle(own, exact[index] if exact else None, value, scale)
            tolerances[index].unchecked += float(value.isinf().float().mean()) if roles else 0
        return tolerances

    def admits(self, roles: list[Role], change: Change) -> bool:
        try:
            tolerances = self.trial(roles, change) if roles else []
        except Exception:
            return False
        return bool(roles) and all(
            one.unchecked <= MOST_UNCHECKED and one.widening * one.rms <= max(self.loosest, one.rms)
            for one in tolerances
        )

    def stress(self, wanted: dict[str, bool]) -> dict[str, Any]:
        admitted = {}
        for case, about in cases.ABOUT.items():
            weights = case == "weights"
            roles = [role for role in self.survey.roles if role.changeable and (role.role == "weight") == weights]
            if wanted.get(case, True) and self.admits(roles, functools.partial(cases.apply, case)):
                admitted[case] = {"about": about, "weights": weights}
        return admitted

    def plant(self, role: Role, signed: bool) -> dict[str, Any]:
        tensor = self.draw()[1][role.name]
        largest = 2.0 ** round(math.log2(float(tensor.abs().max()) or 1))
        either_sign = bool((tensor < 0).any()) or (signed and role.role != "weight")
        for size in (largest * factor for factor in PLANTS[role.role]):
            if self.admits([role], functools.partial(cases.plant, size=size, either_sign=either_sign)):
                return {"plant": size, "either_sign": either_sign}
        return {}

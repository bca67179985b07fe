"""Expected values and their scales, from a result and the same in fp64. docs/own-problems.md has the rule.

On a GPU, the first use of each kind of operator loads its code, which takes up to 80 ms with the device held. So every
reduction here is a norm, and every choice is a `where` or a `clamp`.
"""

import math
from dataclasses import dataclass

import torch

# Of an element, and of an item's RMS: what other orders of summation and fast intrinsics need at each precision.
NOMINAL = {"fp32": (2e-4, 4e-5), "tf32": (5e-3, 1.8e-3), "bf16": (5e-2, 1e-2), "fp8": (0.25, 0.1)}
MARGIN = 4  # over the reference's own error
JUMP = 0.25  # an error beyond this is no rounding: the two runs fell on either side of a step
POOLED_SHARE, NOISE_SHARE = 1 / 16, 100
ANY, NAN, REFUSED = -2.0, -3.0, -4.0  # the scales of engine/kit/abi.h that have a meaning of their own
CHUNK = 1 << 24


def finite(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.double().nan_to_num(0, 0, 0)


def norm(tensor: torch.Tensor, order: float, dim: int | None = None) -> torch.Tensor:
    result: torch.Tensor = torch.linalg.vector_norm(tensor.double(), order, dim, keepdim=dim is not None)
    return result


def count(mask: torch.Tensor) -> int:
    return int(norm(mask, 1))


@dataclass
class Tolerance:
    """Of one result, over rounds of one kind."""

    worst: float
    rms: float
    fixed: bool
    widening: float = 1
    noise: float = 0  # the reference's mean error
    unchecked: float = 0  # the share of the last round's elements that may be anything
    nans: float = 0  # the share that must be NaN
    jumps: bool = False

    def settle(
        self,
        own: torch.Tensor,
        exact: torch.Tensor | None,
        value: torch.Tensor,
        scale: torch.Tensor,
        demands_nan: bool = False,
    ) -> None:
        """Fills `value` and `scale`. It goes by chunks of rows, since a result may take much of the device.

        With `demands_nan`, a kernel must give NaN where both runs do. Otherwise it may give anything there.
        """
        item = value.shape[-1]
        whole = (own, own if exact is None else exact, value, scale)
        chunks = list(zip(*(part.reshape(-1, item).split(max(1, CHUNK // item)) for part in whole), strict=True))
        lengths = [norm(finite(true), 2, dim=1) for _, true, _, _ in chunks]
        floor = POOLED_SHARE * math.hypot(*(float(norm(rows, 2)) for rows in lengths)) / own.numel() ** 0.5
        if own.is_floating_point():
            floor = max(floor, torch.finfo(own.dtype).tiny, 1e-30)
        if exact is not None and not self.fixed:
            errors = sum(float(norm(finite(got.double() - true), 1)) for got, true, _, _ in chunks)
            self.noise = max(self.noise, errors / own.numel())
        floor = max(floor, NOISE_SHARE * self.noise)
        unchecked = nans = 0
        for (got, true, values, scales), rows in zip(chunks, lengths, strict=True):
            values.copy_(true)
            scales.copy_(finite(values).abs().clamp(min=(rows / item**0.5).clamp(min=floor)))
            loose = values.isnan() if exact is None else self.learn(got, values, scales)
            if not (loose_count := count(loose)):
                continue
            scales.masked_fill_(loose, ANY)
            unchecked += loose_count
            self.jumps |= demands_nan or exact is not None
            if demands_nan:
                demanded = values.isnan() & got.float().isnan()
                scales.masked_fill_(demanded, NAN)
                nans += count(demanded)
        for _, _, _, scales in chunks if self.widening > 1 else []:
            scales.copy_(torch.where(scales < 0, scales, scales * self.widening))
        self.unchecked, self.nans = (unchecked - nans) / own.numel(), nans / own.numel()

    def learn(self, got: torch.Tensor, value: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
        """Returns where the reference itself has no one answer."""
        error = torch.where(got.float() == value, 0, (got.float() - value).abs() / scale)
        loose = ~(error <= (JUMP if self.worst else 0))
        if not self.fixed:
            error = torch.where(loose, 0, error)
            worst = float(norm(error, math.inf))
            rms = float(norm(norm(error, 2, dim=1), math.inf)) / (error.shape[1] ** 0.5 + 4)
            self.widening = max(self.widening, MARGIN * worst / self.worst, MARGIN * rms / self.rms)
        return loose

    def accepts(self, answer: torch.Tensor, value: torch.Tensor, scale: torch.Tensor) -> bool:
        """As the judge's own comparison, in engine/kit/comparison.h, does."""
        got = answer.reshape(value.shape).float()
        error = torch.where((got == value) | (scale == ANY), 0, (got - value).abs() / torch.maximum(value.abs(), scale))
        rms = error.square().mean(-1).sqrt() / (1 + 4 / value.shape[-1] ** 0.5)
        return bool((error <= self.worst).all() and (rms <= self.rms).all())

    def is_vacuous(self) -> bool:
        return self.unchecked + self.nans > 0.5 or self.widening * self.rms > 0.5


def refuse_last_digits(answer: torch.Tensor, own: torch.Tensor, scale: torch.Tensor) -> None:
    """The judge compares in fp32, which cannot tell all values of a wider type apart."""
    if answer.dtype in (torch.int32, torch.int64, torch.float64):
        right = own.reshape(answer.shape)
        scale.masked_fill_((answer != right) & (answer.float() == right.float()) & (scale >= 0), REFUSED)

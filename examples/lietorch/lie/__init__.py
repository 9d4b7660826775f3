"""Batches of rotations, rigid motions and similarities, with gradients in the tangent space.

The gradient at an element X is that of f(exp(e) X) by e at zero. Autograd carries it
in the first entries of a tensor shaped like X.data, so differentiate through the methods
here and not through arithmetic on `data`. To optimise X, optimise e in `exp(e) * X`.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from lie import _C


class _Apply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, op: _C.Op, group: _C.Group, *inputs: Tensor) -> Tensor:
        ctx.op, ctx.group = op, group
        ctx.save_for_backward(*inputs)
        return _C.forward(op, group, inputs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *_C.backward(ctx.op, ctx.group, ctx.saved_tensors, grad)


class LieGroup:
    """Elements of one group. The last axis of `data` holds an element; the others broadcast."""

    dimension: ClassVar[int]
    """The length of a tangent vector. An element is one longer."""
    _group: ClassVar[_C.Group]

    def __init__(self, data: Tensor) -> None:
        """Wraps float or double data, on the CPU or a GPU."""
        self.data = data

    @classmethod
    def _apply(cls, op: _C.Op, *inputs: Tensor) -> Tensor:
        batch = torch.broadcast_shapes(*(x.shape[:-1] for x in inputs))  # type: ignore[no-untyped-call, unused-ignore]
        rows = [x.expand(*batch, -1).reshape(-1, x.shape[-1]) for x in inputs]
        apply: Callable[..., Tensor] = _Apply.apply
        result = apply(op, cls._group, *rows)
        return result.reshape(*batch, result.shape[-1])

    @classmethod
    def exp(cls, tangent: Tensor) -> Self:
        """Returns the elements that tangent vectors flow to in unit time."""
        return cls(cls._apply(_C.Op.EXP, tangent))

    def log(self) -> Tensor:
        """Undoes exp, with an angle of at most pi."""
        return self._apply(_C.Op.LOG, self.data)

    def inverse(self) -> Self:
        """Returns the inverse elements."""
        return type(self)(self._apply(_C.Op.INVERSE, self.data))

    def __mul__(self, other: Self) -> Self:
        """Composes: `other` acts first."""
        return type(self)(self._apply(_C.Op.PRODUCT, self.data, other.data))

    def adjoint(self, tangent: Tensor) -> Tensor:
        """Returns the b for which `self * exp(tangent)` is `exp(b) * self`."""
        return self._apply(_C.Op.ADJOINT, self.data, tangent)

    def act(self, points: Tensor) -> Tensor:
        """Moves points of shape (..., 3)."""
        return self._apply(_C.Op.ACT, self.data, points)

    def __getitem__(self, index: int | slice | Tensor) -> Self:
        """Selects along the first batch axis."""
        return type(self)(self.data[index])


class SO3(LieGroup):
    """Rotations. Element: a quaternion x y z w. Tangent: a rotation vector phi."""

    dimension = 3
    _group = _C.Group.SO3


class SE3(LieGroup):
    """Rigid motions. Element: translation, quaternion. Tangent: tau, phi."""

    dimension = 6
    _group = _C.Group.SE3


class Sim3(LieGroup):
    """Similarities. Element: translation, quaternion, scale. Tangent: tau, phi, log scale."""

    dimension = 7
    _group = _C.Group.SIM3

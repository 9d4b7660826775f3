from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor

class Group:
    SO3: ClassVar[Group]
    SE3: ClassVar[Group]
    SIM3: ClassVar[Group]

class Op:
    EXP: ClassVar[Op]
    LOG: ClassVar[Op]
    INVERSE: ClassVar[Op]
    PRODUCT: ClassVar[Op]
    ADJOINT: ClassVar[Op]
    ACT: ClassVar[Op]

def forward(op: Op, group: Group, inputs: Sequence[Tensor], /) -> Tensor: ...
def backward(op: Op, group: Group, inputs: Sequence[Tensor], grad: Tensor, /) -> list[Tensor]: ...

"""A Plan: a Function compiled for its inputs' dtypes and ranks and for a device, as plain data.

Values live in numbered slots, the first of which are the inputs. A plan serves any sizes: what depends on them is
worked out when a step first meets them, and kept in its `launches`.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opwire.schema.op import Op
from opwire.values.tensors import STRING, DType


class TypedOp(NamedTuple):
    """A node's op, with the dtype of each input and output by path."""

    node: str
    op: Op
    attrs: Mapping[str, Any]
    input_dtypes: Mapping[str, DType]
    output_dtypes: Mapping[str, DType]

    @property
    def input_paths(self) -> list[str]:
        """In the order of the step's inputs."""
        return list(self.input_dtypes)

    @property
    def has_strings(self) -> bool:
        return STRING in (*self.input_dtypes.values(), *self.output_dtypes.values())


@dataclass(eq=False, kw_only=True, slots=True)
class Step:
    node: str
    """What an error is blamed on."""
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    guarded: tuple[int, ...] = ()
    """The positions of the inputs on whose elements a launch depends, and not only on their shapes."""
    dead: tuple[int, ...] = ()
    """The slots that nothing uses after this step."""
    launches: dict[Hashable, Any] = field(default_factory=dict)


@dataclass(eq=False, kw_only=True, slots=True)
class KernelStep(Step):
    typed: TypedOp
    on_gpu: bool
    readable: frozenset[int]
    """The positions of the inputs whose elements `infer` gets."""


@dataclass(eq=False, kw_only=True, slots=True)
class MapStep(Step):
    """Element-wise ops on the CPU, run as one. The inputs are the first registers, and each op writes the next."""

    instructions: tuple[tuple[TypedOp, tuple[int, ...]], ...]
    """Each op, with the registers of its operands."""
    output_registers: tuple[int, ...]
    overwritable: frozenset[int] = frozenset()
    """The positions of the inputs that nothing else can see."""


@dataclass(eq=False, kw_only=True, slots=True)
class TransferStep(Step):
    """Copies a value to the GPU or to the host, unless it is there."""

    to_gpu: bool


@dataclass(eq=False, kw_only=True, slots=True)
class WhileStep(Step):
    cond: "Plan"
    body: "Plan"


@dataclass(eq=False, kw_only=True, slots=True)
class IfStep(Step):
    then_branch: "Plan"
    else_branch: "Plan"


@dataclass(eq=False, kw_only=True, slots=True)
class Block(Step):
    """Traceable steps that follow each other, or one other step. Its outputs are the results of all of them."""

    steps: list[Step]
    unfused: list[tuple[TypedOp, tuple[int, ...], int]]
    """If each step is an element-wise op or has a NumPy form, each op with its input slots and its output slot. On
    small arrays they are run as a trace instead, and `launches` holds the traces."""


@dataclass(frozen=True, eq=False, slots=True)
class Plan:
    other_slots: list[Any]
    """What the slots after the inputs start with: a constant, or None."""
    literals: list[tuple[int, int, DType, str]]
    """For each input that is a literal: its slot, the slot for it as an array, that dtype, and its first user."""
    blocks: list[Block]
    outputs: list[int]
    most_live_values: int
    step_count: int
    """With those of the plans inside it."""
    constant_bytes: int
    """Likewise."""
    histories: dict[Hashable, Any] = field(default_factory=dict)
    """What the executor keeps of earlier runs, by the shapes of their inputs."""

"""Declarations: attrs of every kind, lists, and what is refused as soon as it is declared."""

import math
from typing import Annotated, Literal

import numpy as np
import pytest

from opwire.errors import InvalidArgumentError
from opwire.functions.arguments import read_arguments
from opwire.schema.attrs import DTypeAttr, PartialShape
from opwire.schema.dtypes import input_dtypes, output_dtypes, type_of
from opwire.schema.manual import describe
from opwire.schema.op import Op
from opwire.schema.parameters import Dense, Sparse, Tensor
from opwire.schema.registry import op
from opwire.schema.specs import NotKnownError, SparseSpec, Spec, is_known, unknown
from opwire.values.tensors import ALL, FLOAT32, FLOATS, DType

Float = Annotated[DType, DTypeAttr(FLOATS)]
Tensors = Annotated[list[Spec], Dense(ALL, count="N")]
Mixed = Annotated[list[Spec], Dense(ALL, "Ts", count="Ts")]


def declare(infer, returns=None):
    """Without adding it to the catalogue."""
    return Op(infer, {"y": Tensor} if returns is None else returns, ({}, {}), ())


@declare
def Attrs(
    x: Tensor,
    flag: bool = False,
    count: int = 1,
    rate: float = 0.5,
    label: str = "",
    padding: Literal["SAME", "VALID"] = "SAME",
    to: Float = FLOAT32,
    shape: PartialShape = None,
    strides: tuple[int, ...] = (1,),
    tos: tuple[Float, ...] = (),
    shapes: tuple[PartialShape, ...] = (),
): ...


def Lists(a: Tensors, b: Tensors, mixed: Mixed): ...


LISTS = declare(Lists, {"same": Tensors, "each": Mixed})


@pytest.mark.parametrize(
    ("name", "written", "value", "bad"),
    [
        ("flag", True, True, 1),
        ("count", 2.0, 2, 2**63),
        ("rate", 2, 2.0, "fast"),
        ("rate", "-Infinity", -math.inf, True),
        ("label", "NaN", "NaN", 1),
        ("padding", "VALID", "VALID", "valid"),
        ("to", "float16", np.dtype("float16"), "int8"),
        ("shape", [2, -1, None], (2, None, None), [-2]),
        ("strides", [1, 2], (1, 2), [1.5]),
        ("tos", ["float64"], (np.dtype("float64"),), "float64"),
        ("shapes", [[-1], None], ((None,), None), [1]),
    ],
)
def test_attrs_of_every_kind(name, written, value, bad):
    got = read_arguments(Attrs, {"x": 1, name: written})[1][name]
    assert got == value and type(got) is type(value)
    with pytest.raises(InvalidArgumentError) as caught:
        read_arguments(Attrs, {"x": 1, name: bad})
    assert caught.value.argument == name


def test_defaults_are_given_as_declared_and_shown_as_json():
    declared = {name: parameter.default for name, parameter in Attrs.signature.parameters.items() if name != "x"}
    assert read_arguments(Attrs, {"x": 1})[1] == declared
    shown = {attr["name"]: (attr["type"], attr["default"]) for attr in describe(Attrs)["attrs"]}
    assert (shown["to"], shown["strides"]) == (("dtype", "float32"), ("list(int)", [1]))


def dtypes_of_lists(**tree):
    arguments, attrs = read_arguments(LISTS, {"a": [1], "b": [1], "mixed": []} | tree)
    inputs = input_dtypes(LISTS, {path: type_of(value) for path, value in arguments.items()}, attrs)
    return {path: dtype.name for path, dtype in output_dtypes(LISTS, inputs, attrs).items()}


def test_a_list_shares_one_dtype_and_a_mixed_list_does_not():
    int8 = np.ones(1, "int8")
    assert dtypes_of_lists(a=[1, 2], b=[3, int8], mixed=[int8, 0.5, True]) == {
        "same.0": "int8",
        "same.1": "int8",
        "each.0": "int8",
        "each.1": "float64",
        "each.2": "bool",
    }
    assert dtypes_of_lists(mixed=[1], Ts=["float16"])["each.0"] == "float16"


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"b": [1, 2]}, "equally long"),
        ({"a": []}, "one or more"),
        ({"a": 1}, "must be a list"),
        ({"a": [np.ones(1, "int8")], "b": [np.ones(1)]}, "b.0 is float64, but a.0 is int8"),
        ({"mixed": [np.ones(1)], "Ts": ["int8"]}, "mixed.0 is float64"),
        ({"mixed": [1], "Ts": []}, "equally long"),
    ],
)
def test_bad_lists(tree, message):
    with pytest.raises(InvalidArgumentError, match=message):
        dtypes_of_lists(**tree)


def Unannotated(x: Tensor, k): ...
def Mapping(x: Tensor, k: dict[str, int]): ...
def Variadic(*x: Tensor): ...
def Clash(values: Tensor, x: Annotated[SparseSpec, Sparse(ALL, "indices", "values", "shape")]): ...
def Plain(x: Tensor): ...


@pytest.mark.parametrize(
    ("infer", "returns", "message"),
    [
        (Unannotated, None, "parameter k"),
        (Mapping, None, "neither an input nor an attr"),
        (Variadic, None, "by its name"),
        (Clash, None, "the key values is taken"),
        (Plain, {}, "no output"),
        (Plain, {"y": int}, "not annotated as a tensor"),
        (Plain, {"y": Annotated[Spec, Dense(ALL, "U")]}, "its dtype, U"),
        (Plain, {"y": Tensors}, "its length, N"),
    ],
)
def test_a_bad_declaration_fails_at_once(infer, returns, message):
    with pytest.raises(TypeError, match=f"{infer.__name__}.*{message}"):
        declare(infer, returns)


def test_the_names_of_control_flow_are_taken():
    def While(x: Tensor): ...

    with pytest.raises(ValueError, match="taken"):
        op({"y": Tensor}, example=({}, {}))(While)


def test_an_unknown_size_takes_arithmetic_and_refuses_decisions():
    size = unknown()
    assert size * 1 is size and size + 0 is size and size * 0 == 0 and not is_known(size - 1)
    for decide in (bool, range, lambda size: size == 1, lambda size: size < 1, lambda size: size == unknown()):
        with pytest.raises(NotKnownError):
            decide(size)

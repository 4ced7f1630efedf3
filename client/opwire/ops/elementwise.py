"""Element-wise ops. Their inputs broadcast as in NumPy, but for ClipByValue's."""

from opwire.errors import invalid
from opwire.ops.declaration import op
from opwire.ops.parameters import Mask, Numbers


@op(
    {"output": Numbers},
    example=({"t": [-2.0, 0.25, 3.0], "clip_value_min": 0, "clip_value_max": 1}, {"output": [0.0, 0.25, 1.0]}),
    differences=("Takes uint32 and uint64 too.",),
)
def ClipByValue(t: Numbers, clip_value_min: Numbers, clip_value_max: Numbers) -> None:
    """Limits each element of `t` to a range.

    Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
    they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives. Complex values are clipped part by part.
    """
    for name, bound in (("clip_value_min", clip_value_min), ("clip_value_max", clip_value_max)):
        if bound.shape not in ((), t.shape):
            raise invalid(
                name,
                f"has the shape {list(bound.shape)}, but must be a scalar or have t's shape {list(t.shape)}; "
                "for bounds that broadcast, use Minimum and Maximum",
            )


@op({"y": Mask}, example=({"x": [True, False]}, {"y": [False, True]}))
def LogicalNot(x: Mask) -> None:
    """Negates each element. Numbers are refused: compare them with 0 first."""

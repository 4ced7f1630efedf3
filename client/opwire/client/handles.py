"""Handles to resident values."""

import inspect
import math
import sys
from collections.abc import Generator, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from opwire.client.arrays.interface import ArrayFunction, RemoteArray
from opwire.client.graph.nodes import Node
from opwire.client.operands import Remote
from opwire.client.ownership import OwnedRefs
from opwire.errors import invalid, quote
from opwire.values import foreign_arrays
from opwire.values.tensors import BY_NAME, Array, DType, Shape

_IMPLICIT_CONVERTERS = ("scipy.sparse.", "numpy.ma.", foreign_arrays.__name__)
"""Modules that call `np.asarray` on whatever they meet, as in `scipy_matrix @ handle` or a list of handles.
NumPy has no protocol that tells such a call from the user's own, so a handle looks at who is calling."""


class Handle(RemoteArray["Handle"]):
    """A value on the server, usable as any argument. It is freed when dropped, or when its client closes.

    It acts as a NumPy array whose work runs on the server and gives a handle, which is awaited if the client is async.
    """

    dtype: DType
    shape: Shape
    links: list[dict[str, str]]

    def __init__(self, owned: OwnedRefs, parts: Sequence[dict[str, Any]], dense_shape: Array | None = None) -> None:
        """From the server's description of a value, or of a sparse tensor's indices, values and shape."""
        self._owned = owned
        self._client = owned.client()
        self._refs = [part["ref"] for part in parts]
        self.links = [{"ref": ref} for ref in self._refs]
        values = parts[0 if dense_shape is None else 1]
        self.kind = values["kind"] if dense_shape is None else "sparse"
        self.dtype = BY_NAME[values["dtype"]]
        self.shape = tuple(values["shape"] if dense_shape is None else dense_shape.tolist())
        self.nbytes: int = sum(part["nbytes"] for part in parts)
        self.device: str = values["device"]
        owned.own(self._refs)

    @property
    def ref(self) -> Any:
        """The value's name on the server; for a sparse tensor, those of its indices, values and shape."""
        return tuple(self._refs) if self.kind == "sparse" else self._refs[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def get(self) -> Any:
        """Fetches the value. Await it if the client is async."""
        return self._client.get(self)

    def free(self) -> Any:
        """Frees the value now. Await it if the client is async."""
        return self._client.free(self)

    def detach(self) -> Any:
        """Returns `ref` and leaves the value on the server, until someone frees it or it expires."""
        self._owned.disown(self._refs)
        return self.ref

    def _apply(self, function: ArrayFunction, /, *args: Any, **options: Any) -> "Handle":
        node = _find_node([*args, *options.values()])
        if node is not None:
            return node._apply(function, *args, **options)  # type: ignore[return-value]
        handle: Handle = self._client._run_array_function(function, args, options)
        return handle

    if TYPE_CHECKING:

        def __await__(self) -> Generator[Any, None, Self]:
            """With an async client an operator gives an awaitable, which its static type has to allow for."""

    def __bool__(self) -> bool:
        return bool(self._item(ValueError))

    def __int__(self) -> int:
        return int(self._item(TypeError))

    def __float__(self) -> float:
        return float(self._item(TypeError))

    def _item(self, error: type[Exception]) -> Any:
        """`error` is what NumPy raises for an array of several elements."""
        if self.size != 1:
            raise error(f"a handle of shape {list(self.shape)} is not one number; reduce it, or fetch it with get()")
        return np.asarray(self).item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if sys._getframe(1).f_globals.get("__name__", "").startswith(_IMPLICIT_CONVERTERS):
            raise TypeError("this would download a handle; put() the other values on the server too, or call get()")
        if copy is False:
            raise ValueError("a resident value cannot be viewed without a copy")
        value = self._require_blocking().get(self)
        return np.asarray(value if self.kind == "dense" else value.to_dense(), dtype)

    def _require_blocking(self) -> Any:
        if inspect.iscoroutinefunction(self._client._run):
            raise TypeError("this handle is an AsyncClient's: use `await handle.get()` and `async with`")
        return self._client

    def __enter__(self) -> Self:
        self._require_blocking()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._owned.owns(self._refs[0]):
            self.free()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._owned.owns(self._refs[0]) and inspect.isawaitable(freeing := self.free()):
            await freeing

    def __del__(self) -> None:
        self._owned.release(self._refs, self._client)

    def __reduce__(self) -> Any:
        raise TypeError("a handle has one owner; pass on handle.detach(), and take it up with client.attach(ref)")

    def __repr__(self) -> str:
        # Without the ref: whoever reads that in a log can read the value.
        return f"<Handle {self.kind} {self.dtype}{list(self.shape)} on {self.device}, {self.nbytes:,} bytes>"


class BareRef(Remote):
    """A resident value known only by its ref, or by the three refs of a sparse tensor."""

    dtype: None = None
    shape: None = None
    links: list[dict[str, str]]

    def __init__(self, ref: str | Sequence[str]) -> None:
        refs = [ref] if isinstance(ref, str) else ref
        if not isinstance(refs, Sequence) or len(refs) not in (1, 3) or not all(map(_is_ref, refs)):
            raise invalid("ref", f"= {quote(ref)} is neither a ref nor the three refs of a sparse tensor")
        self.kind = "sparse" if len(refs) == 3 else "dense"
        self.links = [{"ref": part} for part in refs]


def _find_node(values: Iterable[Any]) -> Node | None:
    for value in values:
        if isinstance(value, Node):
            return value
        inner = (value.start, value.stop, value.step) if isinstance(value, slice) else value
        if isinstance(inner, list | tuple) and (node := _find_node(inner)) is not None:
            return node
    return None


def _is_ref(text: Any) -> bool:
    return isinstance(text, str) and text.isascii() and text.replace("-", "").isalnum()

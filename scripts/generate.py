"""Writes the files that follow from the declarations and the settings. A test checks them for drift."""

import functools
import json
import re
import textwrap
from pathlib import Path

from opwire.ops import CATALOGUE, Op, families
from opwire.schema.manual import key_table, python_call, python_defaults
from opwire_service.kernels.catalogue import devices_of
from opwire_service.settings import Settings

ROOT = Path(__file__).resolve().parent.parent

STUB_HEAD = """# Generated from the declarations in opwire.ops by `make generate`.
# ruff: noqa: E501
# fmt: off

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, overload

from numpy.typing import ArrayLike, DTypeLike

from opwire.client.graph.nodes import Node
from opwire.client.handles import Handle
from opwire.client.operands import Remote
from opwire.devices import Device
from opwire.ops import Op
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import Array

class _HasDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class _HasShape(Protocol):
    @property
    def shape(self) -> Any: ...

_Tensor: TypeAlias = ArrayLike | _HasDLPack | Remote | dict[str, Any]
_Matrix: TypeAlias = _HasShape | Remote | dict[str, Any]

class OpMethods:
    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any: ...
    def _find_op(self, name: str) -> Op: ...
    def call(self, op: str, /, *, keep: bool = False, device: Device = "auto", **arguments: Any) -> Any:
        "Runs an op with its inputs and attrs under their wire names. Several outputs are a named tuple."
"""

REFERENCE_HEAD = """# Op reference

<!-- Generated from the declarations in client/opwire/ops by `make generate`. -->

Names, attrs and results are those of `tf.raw_ops` on the CPU. Inputs with the same type attr, shown as (T), share a
dtype; the attr may be sent to type the literals. [The HTTP API](http.md) says how values are written, and
`opwire ops NAME` shows an entry in the terminal. Examples show each tensor's `data` alone."""

COMMON_DIFFERENCES = """## Where every op differs from TensorFlow

| Input | TensorFlow | opwire |
| --- | --- | --- |
| Sparse indices, or a CSR row's columns, out of order | Often a silently wrong result | That of the sorted input |
| A repeated sparse index | Kept, summed or overwritten | An error, unless the op gives repeats a meaning |
| A sparse index out of range | Unchecked in several ops | An error |
| CSR pointers that fall or overrun; a CSR dimension or count past int32 | Truncated or unchecked | An error |
| Subnormal floats | Flushed to zero | Kept |
| Indices, shapes and axes | One or two integer dtypes | Any integer dtype whose values fit |
| Strings and quantized types | Supported | Not supported |
"""


_ATTR_TYPES = {"string": "str", "dtype": "DTypeLike", "shape": "Sequence[int | None] | Array | None"}
_VALUE_TYPES = {"dense": "Array", "sparse": "SparseTensor", "csr": "CSRMatrix"}


def parameter_type(op: Op, name: str) -> str:
    if name in op.operands:
        annotation = "_Tensor" if op.operands[name].kind == "dense" else "_Matrix"
        return f"Sequence[{annotation}]" if op.operands[name].count else annotation
    kind = op.attrs[name].kind
    item = kind.removeprefix("list(").removesuffix(")")
    annotation = _ATTR_TYPES.get(item, item)
    return annotation if item == kind else f"Sequence[{annotation}] | Array"


def result_type(op: Op, remote: str = "") -> str:
    """`remote` is the class that stands for every kind of value, if they are not fetched."""
    outputs = op.results.values()
    types = [("list[{}]" if output.count else "{}").format(remote or _VALUE_TYPES[output.kind]) for output in outputs]
    return types[0] if len(types) == 1 else f"tuple[{', '.join(types)}]"


def stub_parameters(op: Op) -> str:
    # NaN and infinity have no literal.
    defaults = {name: re.sub(r"^.*\b(nan|inf)\b.*$", "...", repr(value)) for name, value in python_defaults(op).items()}
    parameters = [
        f"{name}: {parameter_type(op, name)}" + (f" = {defaults[name]}" if name in defaults else "")
        for name in op.signature.parameters
    ]
    return ", ".join(["self", *parameters])


def stub_docstring(op: Op) -> str:
    return textwrap.indent('"""' + op.doc + ("\n" if "\n" in op.doc else "") + '"""', "    ")


def client_method(op: Op, keyword: str) -> str:
    start, device = f"{keyword} {op.method}({stub_parameters(op)}, *, keep", 'device: Device = "auto"'
    return (
        f"@overload\n{start}: Literal[False] = False, {device}) -> {result_type(op)}:\n{stub_docstring(op)}\n"
        f"@overload\n{start}: Literal[True], {device}) -> {result_type(op, 'Handle')}: ...\n"
    )


def graph_method(op: Op) -> str:
    return f"def {op.method}({stub_parameters(op)}) -> {result_type(op, 'Node')}:\n{stub_docstring(op)}\n"


def stub() -> str:
    classes = {
        "BlockingMethods": [client_method(op, "def") for op in ops_by_family()],
        "AsyncMethods": [client_method(op, "async def") for op in ops_by_family()],
        "GraphMethods": [graph_method(op) for op in ops_by_family()],
    }
    return STUB_HEAD + "".join(
        f"\nclass {name}(OpMethods):\n{textwrap.indent(''.join(methods), '    ')}" for name, methods in classes.items()
    )


def ops_by_family(*names: str) -> list[Op]:
    return [op for family in names or families() for op in CATALOGUE.values() if op.family == family]


def reference_entry(op: Op) -> str:
    parts = [
        f"## {op.name}",
        op.doc,
        f"`{python_call(op)}` runs on: {', '.join(devices_of(op))}.",
        "\n".join(
            ["| Key | Role | Holds |", "| --- | --- | --- |", *(f"| `{n}` | {r} | {h} |" for n, r, h in key_table(op))]
        ),
        f"```text\n{json.dumps(op.example_request)}\n→ {json.dumps(op.example_reply)}\n```",
        *([f"Unlike TensorFlow: {' '.join(op.differences)}"] if op.differences else []),
    ]
    return "\n\n".join(parts)


def reference() -> str:
    sections = [
        f"## {family}\n\n{text.splitlines()[0]}\n\n"
        + ", ".join(f"[{op.name}](ops/{family}.md#{op.name.lower()})" for op in ops_by_family(family))
        for family, text in families().items()
    ]
    return "\n\n".join([REFERENCE_HEAD, *sections, COMMON_DIFFERENCES])


def family_page(family: str) -> str:
    parts = [
        f"# Ops: {family}",
        "<!-- Generated from the declarations in client/opwire/ops by `make generate`. -->",
        families()[family].strip(),
        "The [op reference](../ops.md) lists the other families, and where every op differs from TensorFlow.",
        *map(reference_entry, ops_by_family(family)),
    ]
    return "\n\n".join(parts) + "\n"


def settings_page() -> str:
    rows = [
        f"| `OPWIRE_{name.upper()}` | {f'`{field.default}`' if isinstance(field.default, int | float | str) else ''} "
        f"| {field.description} |"
        for name, field in Settings.model_fields.items()
    ]
    return (
        "# Settings\n\n<!-- Generated from service/opwire_service/settings.py by `make generate`. -->\n\n"
        "Each is an environment variable and an option of `opwire serve`: `OPWIRE_API_KEY` is `--api-key`.\n"
        "The option wins. Sizes may have units, such as `512MiB`.\n\n"
        "| Variable | Default | Meaning |\n| --- | --- | --- |\n" + "\n".join(rows) + "\n\n"
        "Compiled kernels are cached under `NUMBA_CACHE_DIR`, or else `~/.cache/opwire`. If that cannot be written,\n"
        "each run compiles its own.\n"
    )


def examples_page() -> str:
    sections = ["# Examples", "<!-- Generated from examples/ by `make generate`. -->"]
    sections.append(
        "With a server running, run one as `.venv/bin/python examples/pagerank.py`. Each is tested against NumPy."
    )
    for path in sorted((ROOT / "examples").glob("*.py")):
        _, summary, code = path.read_text(encoding="utf-8").split('"""', 2)
        sections += [f"## {path.name}", summary, f"```python\n{code.strip()}\n```"]
    return "\n\n".join(sections) + "\n"


FILES = {
    "docs/examples.md": examples_page,
    "client/opwire/client/methods.pyi": stub,
    "docs/ops.md": reference,
    **{f"docs/ops/{family}.md": functools.partial(family_page, family) for family in families()},
    "docs/settings.md": settings_page,
}

if __name__ == "__main__":
    for path, make in FILES.items():
        (ROOT / path).write_text(make(), encoding="utf-8")

"""Writes the files that follow from the declarations and the settings. A test checks them for drift."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

from opwire.ops import CATALOGUE, Op, families
from opwire.schema.manual import key_table, python_call, python_defaults
from opwire_service.kernels.catalogue import devices_of
from opwire_service.settings import Settings

ROOT = Path(__file__).resolve().parent.parent

STUB_HEAD = '''# Generated from the declarations in opwire.ops by `make generate`.

from collections.abc import Sequence
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar, overload

from numpy.typing import ArrayLike, DTypeLike

from opwire.client.arguments import Remote
from opwire.ops import Op

class _HasDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class _HasShape(Protocol):
    @property
    def shape(self) -> Any: ...

_Tensor: TypeAlias = ArrayLike | _HasDLPack | Remote | dict[str, Any]
_Matrix: TypeAlias = _HasShape | Remote | dict[str, Any]
_Device: TypeAlias = Literal["auto", "cpu", "gpu"]

_Dense = TypeVar("_Dense")
_Sparse = TypeVar("_Sparse")
_Csr = TypeVar("_Csr")
_Several = TypeVar("_Several")
_Kept = TypeVar("_Kept")
_SeveralKept = TypeVar("_SeveralKept")

class OpMethods(Generic[_Dense, _Sparse, _Csr, _Several, _Kept, _SeveralKept]):
    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any: ...
    def call(self, op: str, /, *, keep: bool = False, device: _Device = "auto", **arguments: Any) -> Any:
        """Runs an op with its inputs and attrs under their wire names. Several outputs are a named tuple."""
'''

REFERENCE_HEAD = """# Op reference

<!-- Generated from the declarations in client/opwire/ops by `make generate`. -->

Names, attrs and results are those of `tf.raw_ops` on the CPU. Inputs with the same type attr, shown as (T), share a
dtype; the attr may be sent to type the literals. [The HTTP API](http.md) says how values are written, and
`opwire ops NAME` shows an entry in the terminal. Examples show each tensor's `data` alone.

## Where every op differs from TensorFlow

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


_ATTR_TYPES = {"string": "str", "dtype": "DTypeLike", "shape": "Sequence[int | None] | None"}


def stub_type(op: Op, name: str) -> str:
    if name in op.attrs:
        kind = op.attrs[name].kind
        item = kind.removeprefix("list(").removesuffix(")")
        is_list, annotation = item != kind, _ATTR_TYPES.get(item, item)
    else:
        is_list, annotation = op.operands[name].count, "_Tensor" if op.operands[name].kind == "dense" else "_Matrix"
    return f"Sequence[{annotation}]" if is_list else annotation


def stub_method(op: Op) -> str:
    defaults = python_defaults(op)
    parameters = [
        f"{name}: {stub_type(op, name)}" + (f" = {defaults[name]!r}" if name in defaults else "")
        for name in op.signature.parameters
    ]
    first, *others = op.outputs.values()
    result = "_Sparse" if op.sparse_result else "_Several" if others or first.count else f"_{first.kind.title()}"
    start, device = f"def {op.method}(self, {', '.join(parameters)}, *, keep", 'device: _Device = "auto"'
    doc = textwrap.indent('"""' + op.doc + ("\n" if "\n" in op.doc else "") + '"""', "    ")
    return (
        f"@overload\n{start}: Literal[False] = False, {device}) -> {result}:\n{doc}\n"
        f"@overload\n{start}: Literal[True], {device}) -> {'_SeveralKept' if result == '_Several' else '_Kept'}: ...\n"
    )


def stub() -> str:
    source = STUB_HEAD + "".join(textwrap.indent(stub_method(op), "    ") for op in ops_by_family())
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "client/opwire/client/methods.pyi"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True, cwd=ROOT).stdout


def ops_by_family(*names: str) -> list[Op]:
    return [op for family in names or families() for op in CATALOGUE.values() if op.family == family]


def reference_entry(op: Op) -> str:
    parts = [
        f"### {op.name}",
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
    index = [
        f"- **{family}**: " + ", ".join(f"[{op.name}](#{op.name.lower()})" for op in ops_by_family(family))
        for family in families()
    ]
    sections = [
        "\n\n".join([f"## Family: {family}", text, *map(reference_entry, ops_by_family(family))])
        for family, text in families().items()
    ]
    return "\n\n".join([REFERENCE_HEAD + "\n## Index", "\n".join(index), *sections]) + "\n"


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
    "docs/settings.md": settings_page,
}

if __name__ == "__main__":
    for path, make in FILES.items():
        (ROOT / path).write_text(make(), encoding="utf-8")

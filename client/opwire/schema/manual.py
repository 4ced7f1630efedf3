"""An op described for people and for programs, from its declaration."""

import json
import textwrap
from typing import Any

from opwire.schema.op import Op
from opwire.schema.parameters import Dense, DTypeAttr, Index, SparseList, describe_dtypes
from opwire.values import tensors
from opwire.values.tensors import NAMES


def describe(op: Op) -> dict[str, Any]:
    """The op's entry in /v1/ops."""

    def tensor(name: str, spec: Dense, dtypes: Any) -> dict[str, Any]:
        return {"name": name, "kind": spec.kind, "dtypes": [NAMES[dtype] for dtype in dtypes]}

    return {
        "name": op.name,
        "family": op.family,
        "summary": op.summary,
        "inputs": [
            tensor(name, spec, tensors.INTEGERS if isinstance(spec, Index) else spec.dtypes)
            | {"type_attr": spec.attr, "list": name in op.list_inputs}
            for name, spec in op.inputs.items()
        ],
        "attrs": [
            {
                "name": name,
                "type": _attr_type(attr),
                "required": _default(op, name) is None,
                "default": _default(op, name),
            }
            for name, attr in op.attrs.items()
        ]
        + [{"name": name, "type": "dtype", "required": False, "default": None} for name in op.type_attrs]
        + ([{"name": "N", "type": "int", "required": False, "default": None}] if op.list_inputs else []),
        "outputs": [tensor(name, spec, spec.dtypes) for name, spec in op.outputs.items()],
        "example": op.example_request,
    }


def _attr_type(attr: type | DTypeAttr) -> str:
    return "dtype" if isinstance(attr, DTypeAttr) else attr.__name__


def _default(op: Op, name: str) -> Any:
    parameter = op.signature.parameters[name]
    return None if parameter.default is parameter.empty else parameter.default


def key_table(op: Op) -> list[tuple[str, str, str]]:
    """Each key of the request and the reply: its name, its role and what it holds."""
    rows = []
    for name, spec in op.inputs.items():
        form = "list of tensors: " if name in op.list_inputs else "CSR matrix: " if spec.kind == "csr" else ""
        dtypes = describe_dtypes(spec)
        rows.append((name, "input", form + dtypes + (f" ({spec.attr})" if spec.attr else "")))
    for name, attr in op.attrs.items():
        holds = f"name of {describe_dtypes(attr)}" if isinstance(attr, DTypeAttr) else attr.__name__
        rows.append(
            (
                name,
                "attr",
                holds if _default(op, name) is None else f"{holds}, default {json.dumps(_default(op, name))}",
            )
        )
    for name, spec in op.outputs.items():
        varies = "the inputs' dtype" if spec.attr not in op.attrs else f"the dtype {spec.attr}"
        dtypes = varies if spec.dtypes[1:] else NAMES[spec.dtypes[0]]
        rows.append((name, "output", ("CSR matrix: " if spec.kind == "csr" else "") + dtypes))
    return rows


def python_call(op: Op) -> str:
    """The typed method's signature and the kinds of its sparse arguments."""
    parameters = [
        (f"[{name}, ...]" if isinstance(op.operands.get(name), SparseList) else name)
        + ("" if parameter.default is parameter.empty else f"={parameter.default!r}")
        for name, parameter in op.signature.parameters.items()
    ]
    return f"client.{op.method}({', '.join(parameters)})"


def manual_page(op: Op) -> str:
    """The op for a terminal."""
    rows = key_table(op)
    column = max(len(name) for name, _, _ in rows)
    example = " ".join(
        f"{key}='{json.dumps(value, separators=(',', ':'))}'" for key, value in op.example_request.items()
    )
    sections = {
        "Keys": "\n".join(f"{name:{column}}  {role:6}  {holds}" for name, role, holds in rows),
        "Python": python_call(op),
        "Example": f"opwire call {op.name} {example}\ngives {json.dumps(op.example_reply)}",
        "Unlike TensorFlow": "\n".join(textwrap.fill(text, 96, subsequent_indent="  ") for text in op.differences),
    }
    paragraphs = [textwrap.fill(paragraph, 100) for paragraph in f"{op.name}: {op.doc}".split("\n\n")]
    return "\n\n".join(
        paragraphs + [f"{title}\n{textwrap.indent(text, '    ')}" for title, text in sections.items() if text]
    )

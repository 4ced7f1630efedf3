"""An op described for people and for programs, from its declaration."""

import json
import textwrap
from typing import Any

from opwire.schema.op import Op
from opwire.schema.parameters import Dense, accepted_dtypes, describe_dtypes
from opwire.values.tensors import NAMES, DType


def describe(op: Op) -> dict[str, Any]:
    """The op's entry in /v1/ops."""

    def tensor(name: str, parameter: Dense, dtypes: tuple[DType, ...]) -> dict[str, Any]:
        return {
            "name": name,
            "kind": parameter.kind,
            "dtypes": [NAMES[dtype] for dtype in dtypes],
            "type_attr": parameter.attr,
            "list": parameter.count is not None,
            "length_attr": parameter.count,
        }

    attrs = [
        {
            "name": name,
            "type": attr.kind,
            "required": attr.is_required,
            "default": None if attr.is_required else attr.default,
        }
        for name, attr in op.attrs.items()
    ]
    implied = [
        {"name": name, "type": attr.kind, "required": False, "default": None} for name, attr in op.implied_attrs.items()
    ]
    return {
        "name": op.name,
        "family": op.family,
        "summary": op.summary,
        "inputs": [tensor(name, parameter, accepted_dtypes(parameter)) for name, parameter in op.inputs.items()],
        "attrs": attrs + implied,
        "outputs": [tensor(name, output, output.dtypes) for name, output in op.outputs.items()],
        "example": op.example_request,
    }


def key_table(op: Op) -> list[tuple[str, str, str]]:
    """Each key of the request and the reply: its name, its role and what it holds."""
    rows = []
    for name, parameter in op.inputs.items():
        dtypes = describe_dtypes(accepted_dtypes(parameter))
        rows.append((name, "input", _form(parameter) + dtypes + (f" ({parameter.attr})" if parameter.attr else "")))
    for name, attr in op.attrs.items():
        default = "" if attr.is_required else f", default {json.dumps(attr.default)}"
        rows.append((name, "attr", attr.description + default))
    for name, output in op.outputs.items():
        varies = f"the dtype {output.attr}" if output.attr in op.attrs else "the inputs' dtype"
        rows.append((name, "output", _form(output) + (varies if output.dtypes[1:] else NAMES[output.dtypes[0]])))
    return rows


def _form(parameter: Dense) -> str:
    return "list of tensors: " if parameter.count else "CSR matrix: " if parameter.kind == "csr" else ""


def python_defaults(op: Op) -> dict[str, Any]:
    """The defaults of the typed method's parameters, as a caller would write them."""
    parameters = op.signature.parameters.values()
    return {
        p.name: op.attrs[p.name].default if p.name in op.attrs else p.default
        for p in parameters
        if p.default is not p.empty
    }


def python_call(op: Op) -> str:
    """The typed method's signature."""
    defaults = python_defaults(op)
    parameters = [
        (f"[{name}, ...]" if name in op.operands and op.operands[name].count else name)
        + (f"={defaults[name]!r}" if name in defaults else "")
        for name in op.signature.parameters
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

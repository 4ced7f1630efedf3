"""`opwire call`: on a server if one is named, and otherwise on the same runtime in this process."""

import argparse
import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import opwire
from opwire.client.operands import from_wire
from opwire.devices import Device
from opwire.functions.requests import read_graph
from opwire.interop.conversions import to_value
from opwire.ops import CATALOGUE, Op, find
from opwire.schema.parameters import Sparse
from opwire.values.sparse import SparseTensor
from opwire.wire import safetensors
from opwire_service.cli import UsageError, display, files, requests
from opwire_service.cli.op_requests import op_request
from opwire_service.models.discovery import MODEL_FILES

Send = Callable[[Op | None, dict[str, Any]], dict[str, Any]]
"""Runs an op or, for None, a graph."""


def call(options: argparse.Namespace) -> None:
    if options.output:
        files.extension_of(options.output)
    table_options = files.TableOptions(options.header, options.row_labels, options.decimal, options.missing)
    if _names_a_model(options.op):
        from opwire_service.cli.models import call_model

        call_model(options, table_options)
        return
    if options.signature:
        raise UsageError(f"--signature is for a model's folder, which {options.op} is not")
    is_graph = options.op.startswith("@") or options.op.lower().endswith(files.EXTENSIONS)
    op = None if is_graph else find(options.op)
    strings = requests.string_inputs(op, options.values) if op else ()
    given = requests.read_words(options.values, table_options, op, strings)
    send = (
        functools.partial(_send_to, options.url, options.device)
        if options.url
        else functools.partial(_run_here, options.device)
    )

    if op:
        reply, result = _call_op(send, op, given)
    else:
        request = requests.graph_request(options.op.removeprefix("@"), given)
        if request.get("keep") and not options.url:
            raise UsageError("the graph keeps values, which needs a server that outlives this command; give --url")
        reply = send(None, request)
        result = from_wire(reply["outputs"][0]) if len(reply["outputs"]) == 1 else None
    if options.output:
        # The file gets the parts that the op leaves out.
        if op and op.sparse_result and isinstance(result, SparseTensor):
            reply |= {
                key: part
                for name, (key, part) in zip(op.sparse_result.names, vars(result).items(), strict=True)
                if not name
            }
        files.write(options.output, reply, result)
        if reply.get("kept"):  # Their refs must not be lost to a format that has no place for them.
            display.show_reply({"kept": reply["kept"]})
    else:
        display.show_reply(reply)


def _names_a_model(word: str) -> bool:
    """A folder that has an op's name does not hide the op."""
    if word in CATALOGUE or word.startswith("@"):
        return False
    is_path = os.sep in word and not word.lower().endswith(files.EXTENSIONS)
    return is_path or Path(word).is_dir() or Path(word).name in MODEL_FILES


def _call_op(send: Send, op: Op, given: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The reply, and the same as one value if it can be."""
    tree = op_request(op, given)
    reply = send(op, tree)
    if group := op.sparse_result:
        parts = group.assemble(reply, _sent_parts(op, group.rest, tree, given) if group.rest else ())
        if all(isinstance(part, np.ndarray) for part in parts):  # One that was sent by ref is not here.
            return reply, SparseTensor(*parts)
    only = next(iter(reply.values()))
    return reply, from_wire(only) if len(reply) == 1 and not isinstance(only, list) else None


def _sent_parts(op: Op, name: str, tree: dict[str, Any], given: dict[str, Any]) -> list[Any]:
    """The indices, values and shape of a sparse argument."""
    parameter, source = op.operands[name], given.get(name)
    assert isinstance(parameter, Sparse)
    source = source.value if isinstance(source, files.Untyped) else source
    # SparseReshape is not sent the values.
    return [tree[key] if key else getattr(source, "values", None) for key in parameter.names]


def _send_to(url: str, device: str, op: Op | None, tree: dict[str, Any]) -> dict[str, Any]:
    transport = None
    if sys.stderr.isatty() and not url.startswith("unix:"):
        from opwire_service.cli.progress import ProgressTransport

        transport = ProgressTransport()
    with opwire.Client(url, transport=transport, retries=3) as client:
        reply = client.send(f"/v1/ops/{op.name}" if op else "/v1/graph", tree, device=device)
    return {name: _with_string_tensors(value) for name, value in reply.items()}


def _with_string_tensors(value: Any) -> Any:
    """As the runtime returns them. The client has made arrays of objects."""
    if isinstance(value, list):
        return list(map(_with_string_tensors, value))
    return to_value(value, "the reply") if isinstance(value, np.ndarray) else value


def _run_here(device: Device, op: Op | None, tree: dict[str, Any]) -> dict[str, Any]:
    from opwire_service.cli.serving import read_settings
    from opwire_service.runtime.core import Runtime
    from opwire_service.runtime.scheduler import finish

    settings = read_settings()
    runtime = Runtime(settings)
    # Through the codec, as on a server: kernels take only contiguous arrays, and may overwrite them.
    body = np.frombuffer(bytearray().join(safetensors.encode(tree).pieces(1 << 24)), np.uint8)
    tree = safetensors.build_tree(*safetensors.split(body, named_by_user=None if op else "inputs"))
    if op:
        return runtime.call(op, tree, device)
    return {
        "outputs": finish(runtime.run(runtime.workspace(), read_graph(tree, runtime.cache), device)).fetched,
        "kept": [],
    }

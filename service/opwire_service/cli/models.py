"""`opwire models PATH`, and `opwire call` on a model's folder. Neither needs a server."""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from opwire.client.model_inputs import fit_inputs
from opwire.client.operands import from_wire
from opwire.errors import OpwireError, suggest
from opwire.values.strings import StringTensor
from opwire.values.tensors import STRING
from opwire_service.cli import UsageError, display, files, requests
from opwire_service.cli.files import Table, Untyped
from opwire_service.cli.serving import read_settings
from opwire_service.cli.values import as_tensor, in_kind, is_line
from opwire_service.models import discovery
from opwire_service.models.loading import load_model
from opwire_service.models.model import DEFAULT_SIGNATURE, Model, ModelError, Signature
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import finish


def show_models(path: str) -> None:
    """Every version of every model. The exit status is 1 if any has no signature that can run."""
    runtime, failed = Runtime(read_settings()), []
    for name, versions in _find(path).items():
        for number, folder in sorted(versions.items()):
            print(f"{name}, version {number}")
            try:
                model = load_model(folder, runtime)
            except ModelError as error:
                model = Model({})
                print(f"  cannot be loaded: {display.printable(str(error))}")
            for line in _describe(model):
                print(display.printable(line))
            if not model.signatures:
                failed.append(f"{name} (version {number})")
    if failed:
        raise OpwireError(f"cannot be served: {', '.join(failed)}")


def _describe(model: Model) -> Iterator[str]:
    for name, signature in model.signatures.items():
        yield f"  {name}"
        width = max(map(len, [*signature.inputs, *signature.outputs]), default=0)
        for role, types in (("input ", signature.inputs), ("output", signature.outputs)):
            yield from (f"    {role}  {key:{width}}  {described}" for key, described in types.items())
    for name, problems in model.refused.items():
        yield f"  {name} cannot run:"
        yield from (f"    {problem}" for problem in problems)


def _find(path: str) -> dict[str, dict[int, Path]]:
    """`path` may be a folder of models, one model, one of its versions, or a version's file."""
    folder = Path(path).resolve()
    folder = folder.parent if folder.name in discovery.MODEL_FILES else folder
    if folder.name.isdecimal() and discovery.holds_a_model(folder):
        return {folder.parent.name: {int(folder.name): folder}}
    try:
        models = {name: versions for name, versions in discovery.find_models(folder).items() if versions}
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    if not models:
        raise UsageError(f"{path} holds no {' or '.join(discovery.MODEL_FILES)}, nor do the folders in it")
    return models


def call_model(options: argparse.Namespace, table_options: files.TableOptions) -> None:
    """Runs the highest version."""
    models = _find(options.op)
    if len(models) > 1:
        raise UsageError(f"{options.op} holds several models; name one of: {', '.join(models)}")
    (versions,) = models.values()
    runtime = Runtime(read_settings())
    try:
        signature = load_model(versions[max(versions)], runtime).signature(options.signature or DEFAULT_SIGNATURE)
    except ModelError as error:
        raise OpwireError(f"{options.op} cannot be loaded: {error}") from None

    strings = [name for name, wanted in signature.inputs.items() if wanted.dtype is STRING]
    given = requests.read_words(options.values, table_options, None, strings)
    arguments = {name: _own_copy(value) for name, value in _fit(signature, given).items()}
    work = runtime.run(runtime.workspace(), signature.bind(arguments, runtime.find_value), options.device)
    reply = dict(zip(signature.outputs, finish(work).fetched, strict=True))
    if options.output:
        files.write(options.output, reply, from_wire(next(iter(reply.values()))) if len(reply) == 1 else None)
    else:
        display.show_reply(reply)


def _fit(signature: Signature, given: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        if name not in signature.inputs:
            raise UsageError(f"the model has no input {name}; {suggest(name, signature.inputs)}")
        wanted = signature.inputs[name]
        has_parts = f"{name}_1" in signature.inputs and f"{name}_1" not in given
        if has_parts and f"{name}_2" not in signature.inputs:  # A ragged value, which is a list of rows.
            values[name] = value.rows if isinstance(value, Table) else value
            continue
        if is_line(value) and len(wanted.shape or ()) == 1 and not has_parts:
            value = Table(value.rows, "vector")  # Even if it is one cell.
        kind = "sparse" if has_parts else wanted.kind
        tensor = in_kind(as_tensor(value, name, kind != "dense" or len(wanted.shape or ()) >= 2), name, kind)
        values[name] = tensor.value if isinstance(tensor, Untyped) else tensor
    return fit_inputs({name: wanted.describe() for name, wanted in signature.inputs.items()}, values)


def _own_copy(value: Any) -> Any:
    """Kernels take only contiguous arrays, and may overwrite them."""
    if isinstance(value, dict):
        return {name: _own_copy(part) for name, part in value.items()}
    return value if isinstance(value, StringTensor) else np.array(value, order="C")

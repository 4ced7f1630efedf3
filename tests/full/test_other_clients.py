"""KServe's client, MLServer's codecs, and clients generated from the OpenAPI document.

Their pins conflict with ours, so each script in clients/ runs in an environment that the Makefile builds.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

from harness.servers import ROOT, clean_environment
from opwire.functions.requests import typed_example
from opwire.ops import CATALOGUE
from opwire.values.tensors import STRING

SCRIPTS = Path(__file__).with_name("clients")
KSERVE, MLSERVER = ROOT / ".venv-kserve/bin", ROOT / ".venv-mlserver/bin"
NODE_MODULES = SCRIPTS / "node_modules"


def run(*command, stdin=None, cwd=None, **variables):
    environment = clean_environment(no_proxy="127.0.0.1", **variables)
    done = subprocess.run(command, input=json.dumps(stdin), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def dotted(parameters, tree):
    """The tree's tensors under their names in /v2."""
    tensors = {}
    for name in parameters.keys() & tree.keys():
        if isinstance(tree[name], dict):
            tensors |= {f"{name}.{part}": tensor for part, tensor in tree[name].items()}
        elif parameters[name].count:
            tensors |= {f"{name}.{position}": tensor for position, tensor in enumerate(tree[name])}
        else:
            tensors[name] = tree[name]
    return tensors


def inference_examples():
    """Those that hold only numbers. The protocol's parameters cannot be lists, so nor can their attrs."""
    examples = {}
    for op in CATALOGUE.values():
        inputs = dotted(op.inputs, typed_example(op))
        attrs = {name: value for name, value in op.example_request.items() if name in op.attrs}
        has_strings = any(array.dtype is STRING for array in inputs.values()) or op.family == "strings"
        if not (has_strings or list in map(type, attrs.values())):
            examples[op.name] = {
                "inputs": {name: (array.dtype.name, array.tolist()) for name, array in sorted(inputs.items())},
                "attrs": attrs,
                "outputs": dotted(op.outputs, op.example_reply),
            }
    return examples


def test_kserve(server):
    run(KSERVE / "python", SCRIPTS / "call_with_kserve.py", server.url, stdin=inference_examples())


def test_mlserver(server):
    # The codec sends a vector as a column, and to these ops a column means something else.
    ambiguous = {"BroadcastTo", "DenseBincount", "Einsum", "LogSoftmax", "RaggedTensorToSparse"}
    examples = {name: example for name, example in inference_examples().items() if name not in ambiguous}
    run(MLSERVER / "python", SCRIPTS / "call_with_mlserver.py", server.url, stdin=examples)


def test_openapi_python_client(server, tmp_path):
    generate = [KSERVE / "openapi-python-client", "generate", "--url", f"{server.url}/openapi.json"]
    run(*generate, "--fail-on-warning", cwd=tmp_path, PATH=f"{KSERVE}{os.pathsep}{os.environ['PATH']}")  # It runs ruff.
    examples = {op.name: op.example_request for op in CATALOGUE.values()}
    script = SCRIPTS / "call_with_generated_client.py"
    run(KSERVE / "python", script, server.url, stdin=examples, PYTHONPATH=str(tmp_path / "opwire-client"))


def test_openapi_typescript(server, tmp_path):
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    shutil.copy(SCRIPTS / "package.json", tmp_path)
    shutil.copy(SCRIPTS / "call_with_generated_types.ts", tmp_path / "call.ts")
    (tmp_path / "server.ts").write_text(f'export const baseUrl = "{server.url}";')
    # Compiles only if every op is there, and takes its example.
    examples = [
        f'export const {op.name}: paths["/v1/ops/{op.name}"]["post"]["requestBody"]["content"]["application/json"]'
        f" = {json.dumps(op.example_request)};"
        for op in CATALOGUE.values()
    ]
    (tmp_path / "examples.ts").write_text("\n".join(['import type { paths } from "./schema.js";', *examples]))

    run(NODE_MODULES / ".bin/openapi-typescript", f"{server.url}/openapi.json", "-o", "schema.ts", cwd=tmp_path)
    options = ["--strict", "--module", "nodenext", "--target", "es2022"]
    run(NODE_MODULES / ".bin/tsc", *options, "call.ts", "examples.ts", cwd=tmp_path)
    run("node", "call.js", cwd=tmp_path)

"""Graphs in the wire's form, and a runtime in this process to run them on."""

from opwire.functions.requests import read_graph
from opwire_service.runtime.scheduler import finish


def link(value):
    return {"from": value} if isinstance(value, str) else value


def node(name, op, attrs=(), **inputs):
    """A string among the inputs is a link."""
    return {"name": name, "op": op, "args": {key: link(value) for key, value in inputs.items()} | dict(attrs)}


def function(inputs, nodes, outputs):
    return {"inputs": inputs.split(), "nodes": nodes, "outputs": outputs.split()}


def while_node(name, inputs, cond, body):
    return node(name, "While", {"input": list(map(link, inputs)), "cond": cond, "body": body})


def if_node(name, cond, inputs, then_branch, else_branch):
    attrs = {"input": list(map(link, inputs)), "then_branch": then_branch, "else_branch": else_branch}
    return node(name, "If", attrs, cond=cond)


def repeat(name, count, start, nodes, result):
    """A While that replaces `x` by the nodes' `result`, `count` times. Its second output is the last `x`."""
    cond = function("i x", [node("more", "Less", x="i", y=count)], "more.z")
    body = function("i x", [node("next", "AddV2", x="i", y=1), *nodes], f"next.z {result}")
    return while_node(name, [0, start], cond, body)


def graph(nodes, outputs, keep="", **inputs):
    return {"inputs": inputs, "nodes": nodes, "outputs": outputs.split(), "keep": keep.split()}


def run(runtime, request):
    return finish(runtime.run(runtime.workspace(), read_graph(request, runtime.cache), "auto"))


def put(runtime, array):
    (resident,) = run(runtime, graph([], "", "x", x=array)).kept
    runtime.store.add([resident])
    return {"ref": resident.ref}

"""Small SavedModels, built without TensorFlow."""

import numpy as np

from opwire_service.models.saved_model.messages import message_class
from tests.models.checkpoints import Checkpoint

DTYPES = {"float32": 1, "float64": 2, "int32": 3, "string": 7, "complex64": 8, "int64": 9, "bool": 10}
DTYPES["object"] = DTYPES["string"]


class Graph:
    """Each method that adds a node returns its name, which also stands for its first output."""

    def __init__(self, nodes):
        self._nodes = nodes

    def node(self, name, op, *inputs, **attrs):
        node = self._nodes.add(name=name, op=op, input=inputs)
        for key, value in attrs.items():
            _set_attr(node.attr[key], value)
        return name

    def placeholder(self, name, dtype="float32"):
        return self.node(name, "Placeholder", dtype=np.dtype(dtype))

    def constant(self, name, array):
        return self.node(name, "Const", value=np.asarray(array))


class Function(Graph):
    """A function of the model's library. As an attr's value, it stands for its name."""

    def __init__(self, proto):
        super().__init__(proto.node_def)
        self._proto, self.name = proto, proto.signature.name

    def returns(self, *results, effects=()):
        for position, result in enumerate(results):
            self._proto.ret[self._proto.signature.output_arg.add(name=f"result{position}").name] = result
        self._proto.control_ret.update({name: name for name in effects})
        return self


class SavedModel(Graph):
    def __init__(self):
        self.proto = message_class("SavedModel")()
        self.meta_graph = self.proto.meta_graphs.add()
        self.meta_graph.meta_info_def.tags.append("serve")
        self.checkpoint = Checkpoint()
        super().__init__(self.meta_graph.graph_def.node)

    def function(self, name, *parameters):
        proto = self.meta_graph.graph_def.library.function.add()
        proto.signature.name = name
        for parameter in parameters:
            proto.signature.input_arg.add(name=parameter)
        return Function(proto)

    def variable(self, name, array, *, part="", slices=(), shard=0):
        """A resource variable, which is restored from the key `saved/NAME`. `part` is RestoreV2's shape and slice."""
        saver, key = self.meta_graph.saver_def, f"saved/{name}".encode()
        if not saver.restore_op_name:
            saver.filename_tensor_name, saver.restore_op_name = self.placeholder("file"), self.node("restore", "NoOp")
            self._restore = self._nodes[-1]
        self.checkpoint.add(key, array, DTYPES[array.dtype.name], slices, shard)
        keys, parts = (self.constant(f"{name}/{n}", np.array([x], object)) for n, x in enumerate([key, part.encode()]))
        value = self.node(f"{name}/value", "RestoreV2", "file", keys, parts, dtypes=[array.dtype])
        assign = self.node(f"{name}/assign", "AssignVariableOp", self.node(name, "VarHandleOp"), value)
        self._restore.input.append(f"^{assign}")
        return name

    def serve(self, output, name="serving_default"):
        """A signature from the node `x` to an output `y`, both of float32."""
        return self.signature({"x": ("x", "float32", None)}, {"y": (output, "float32", None)}, name)

    def signature(self, inputs, outputs, name="serving_default"):
        """Each maps a name to (tensor, dtype, shape). None is any size, or in place of the shape any rank."""
        definition = self.meta_graph.signature_def[name]
        definition.method_name = "tensorflow/serving/predict"
        for infos, ports in ((definition.inputs, inputs), (definition.outputs, outputs)):
            for key, (tensor, dtype, shape) in ports.items():
                infos[key].name, infos[key].dtype = tensor if ":" in tensor else f"{tensor}:0", DTYPES[dtype]
                _set_shape(infos[key].tensor_shape, shape)
        return self

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "saved_model.pb").write_bytes(self.proto.SerializeToString())
        if self.checkpoint.entries:
            self.checkpoint.save(folder)
        return folder


def _set_shape(proto, shape):
    proto.SetInParent()
    proto.unknown_rank = shape is None
    for size in shape or ():
        proto.dim.add(size=-1 if size is None else size)


def _set_attr(attr, value):
    if isinstance(value, Function):
        attr.func.name = value.name
    elif isinstance(value, list):
        _set_list(attr.list, value)
    elif isinstance(value, tuple):
        _set_shape(attr.shape, value)
    elif isinstance(value, np.ndarray) and value.dtype == object:
        attr.tensor.dtype, attr.tensor.string_val[:] = DTYPES["string"], value.flat
        _set_shape(attr.tensor.tensor_shape, value.shape)
    elif isinstance(value, np.ndarray):
        attr.tensor.dtype, attr.tensor.tensor_content = DTYPES[value.dtype.name], value.tobytes()
        _set_shape(attr.tensor.tensor_shape, value.shape)
    elif isinstance(value, np.dtype):
        attr.type = DTYPES[value.name]
    else:
        setattr(attr, {bool: "b", int: "i", float: "f", bytes: "s"}[type(value)], value)


def _set_list(proto, items):
    proto.SetInParent()
    for item in items:
        if isinstance(item, Function):
            proto.func.add(name=item.name)
        elif isinstance(item, np.dtype):
            proto.type.append(DTYPES[item.name])
        else:
            proto.i.append(item)


def scaling(factor, shape=(None,)):
    """y = factor * x."""
    model = SavedModel()
    model.node("scale", "Mul", model.placeholder("x"), model.constant("factor", np.float32(factor)))
    return model.signature({"x": ("x", "float32", shape)}, {"y": ("scale", "float32", shape)})


def lookup(table):
    """rows = table[ids], and doubled = 2 * weights. The signature `rows` has only the first; `train` cannot run."""
    model = SavedModel()
    axis = model.constant("axis", np.int32(0))
    model.node("gather", "GatherV2", model.constant("table", table), model.placeholder("ids", "int64"), axis)
    model.node("double", "AddV2", model.placeholder("weights"), "weights")
    model.node("step", "NoSuchOp", "weights")
    ids, rows = {"ids": ("ids", "int64", [None])}, {"rows": ("gather", "float32", [None, *table.shape[1:]])}
    weights = {"weights": ("weights", "float32", [None])}
    model.signature(ids | weights, rows | {"doubled": ("double", "float32", [None])})
    model.signature(ids, rows, "rows")
    return model.signature(weights, {"loss": ("step", "float32", [])}, "train")


def echo(**dtypes):
    """Each output is the input of its name, in any shape."""
    model = SavedModel()
    ports = {
        name: (model.placeholder(f"input{position}", dtype), dtype, None)
        for position, (name, dtype) in enumerate(dtypes.items())
    }
    return model.signature(ports, ports)


def iteration():
    """Multiplies `x` by a variable until its sum reaches 100, and adds a bias or negates. The sum must be positive."""
    model = SavedModel()
    factor = model.variable("factor", np.float32([2, 2]))
    bias = model.variable("bias", np.float32([1, 2]), slices=[[(0, 1)], [(1, 1)]], shard=1)
    total = model.function("total", "x")
    total.returns(total.node("sum", "Sum", "x", total.constant("axis", np.int32(0)), keep_dims=False) + ":output:0")

    def compare(graph, op, limit):
        graph.node("total", "PartitionedCall", "x", f=total)
        return graph.node(op, op, "total", graph.constant(f"{op}/limit", np.float32(limit)))

    cond, body = model.function("cond", "x", "factor"), model.function("body", "x", "factor")
    cond.returns(compare(cond, "Less", 100))
    body.node("check", "Assert", compare(body, "Greater", 0), body.constant("text", np.array(b"it shrinks", object)))
    body.returns(
        body.node("step", "Mul", "x", body.node("read", "ReadVariableOp", "factor")), "factor", effects=["check"]
    )
    add, negate = model.function("add", "x", "bias"), model.function("negate", "x", "bias")
    add.returns(add.node("y", "BiasAdd", "x", add.node("read", "ReadVariableOp", "bias"), data_format=b"NHWC"))
    negate.returns(negate.node("y", "Neg", "x"))

    model.node("loop", "While", model.placeholder("x"), factor, cond=cond, body=body)
    model.node("rows", "ExpandDims", "loop:0", model.constant("axis", np.int32(0)))
    return model.serve(
        model.node("y", "If", compare(model, "Less", 10), "rows", bias, then_branch=add, else_branch=negate)
    )

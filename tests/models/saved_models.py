"""Small SavedModels, built without TensorFlow."""

import numpy as np

from opwire_service.models.saved_model.messages import message_class

DTYPES = {"float32": 1, "float64": 2, "int32": 3, "string": 7, "complex64": 8, "int64": 9, "bool": 10}


class SavedModel:
    """Each method that adds a node returns its name, which also stands for its first output."""

    def __init__(self):
        self.proto = message_class("SavedModel")()
        self.meta_graph = self.proto.meta_graphs.add()
        self.meta_graph.meta_info_def.tags.append("serve")

    def node(self, name, op, *inputs, **attrs):
        node = self.meta_graph.graph_def.node.add(name=name, op=op, input=inputs)
        for key, value in attrs.items():
            _set_attr(node.attr[key], value)
        return name

    def placeholder(self, name, dtype="float32"):
        return self.node(name, "Placeholder", dtype=np.dtype(dtype))

    def constant(self, name, array):
        return self.node(name, "Const", dtype=array.dtype, value=np.asarray(array))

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
        return folder


def _set_shape(proto, shape):
    proto.SetInParent()
    proto.unknown_rank = shape is None
    for size in shape or ():
        proto.dim.add(size=-1 if size is None else size)


def _set_attr(attr, value):
    if isinstance(value, np.ndarray):
        attr.tensor.dtype, attr.tensor.tensor_content = DTYPES[value.dtype.name], value.tobytes()
        _set_shape(attr.tensor.tensor_shape, value.shape)
    elif isinstance(value, np.dtype):
        attr.type = DTYPES[value.name]
    else:
        setattr(attr, {bool: "b", int: "i", float: "f", bytes: "s"}[type(value)], value)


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

"""Seeded arguments of ParseExampleV2 whose one record has been damaged."""

import os

import numpy as np

from cases.case import case_of
from cases.comparison import flatten
from cases.picker import Picker
from opwire.interop.conversions import to_value
from opwire.ops.parsing import ParseExampleV2
from opwire.values.strings import StringTensor
from opwire_service.kernels.cpu.examples.records import parse_examples

_TELLING_BYTES = b"\x00\x01\x02\x08\x0a\x0d\x12\x1a\x7f\x80\xff"
_DAMAGES_PER_RECORD = 50


def damaged_records(count):
    for seed in range(count * (30 if os.environ.get("THOROUGH") else 1) // _DAMAGES_PER_RECORD):
        pick = Picker(seed=seed, size=40)
        arguments = case_of("ParseExampleV2").arguments(pick) | {"names": np.array([], object)}
        for _ in range(_DAMAGES_PER_RECORD):
            yield arguments | {"serialized": np.array([_damaged(arguments["serialized"][0], pick)], object)}


def _damaged(record, pick):
    data = bytearray(record)
    for _ in range(pick.choice([1, 1, 2, 4])):
        at, byte = pick.integer(0, len(data)), bytes([pick.choice([pick.choice(_TELLING_BYTES), pick.integer(0, 255)])])
        replaced, new = pick.choice([(1, byte)] * 6 + [(0, byte), (1, b""), (len(data), b""), (9, b"\xff" * 9)])
        data[at : at + replaced] = new
    return bytes(data)


def parse_in_process(runtime, arguments):
    """The record is the whole of its buffer, so that a bounds check notices a read past its end."""
    given = {name: attr.from_json(arguments[name]) for name, attr in ParseExampleV2.attrs.items()}
    given |= {name: to_value(arguments[name], name) for name in ParseExampleV2.inputs if name != "dense_defaults"}
    given["dense_defaults"] = [to_value(default, "dense_defaults") for default in arguments["dense_defaults"]]
    del given["num_sparse"]
    outputs = [output for group in parse_examples(runtime.workspace(), **given) for output in group]
    return flatten([output.to_objects() if isinstance(output, StringTensor) else output for output in outputs])

"""Fills a model's lookup tables as it is loaded. A table is built only if a signature uses it."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from opwire.errors import InvalidArgumentError, quote
from opwire.ops import Op, find, internal
from opwire.values.strings import StringTensor
from opwire.values.tensors import INT32, INT64, STRING, Array, DType
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.builder import Evaluate, FunctionBuilder
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError, value_of
from opwire_service.models.saved_model.symbols import (
    Computed,
    Constant,
    Entries,
    LookupTable,
    Symbol,
    Unusable,
    constant,
    unusable_among,
)
from opwire_service.models.saved_model.translations import Outputs, Translation
from opwire_service.models.saved_model.vocabulary import LINE_NUMBER, WHOLE_LINE, Vocabulary


class TableInitializers:
    """`builder` has the nodes that run as the model is loaded."""

    def __init__(self, builder: FunctionBuilder, folder: Path, budget: Budget, evaluate: Evaluate) -> None:
        self._builder, self._folder, self._budget, self._evaluate = builder, folder, budget, evaluate

    def translations(self) -> dict[str, Translation]:
        readers = {
            "InitializeTable": self._from_tensors,
            "LookupTableImport": self._from_tensors,
            "InitializeTableFromTextFile": self._from_file,
        }
        return {
            name + version: functools.partial(self._initialize, read)
            for name, read in readers.items()
            for version in ("", "V2")
        }

    def _initialize(self, read: Callable[..., tuple[Any, Any]], builder: FunctionBuilder, node: TfNode) -> Outputs:
        table, arguments = node.input(0), list(map(value_of, node.inputs[1:]))
        if not isinstance(table, LookupTable):
            raise UnsupportedError("takes no table")
        if table.entries and not table.is_mutable:  # TensorFlow keeps the first, too.
            return []
        if builder is not self._builder:
            table.entries = Unusable(f"{node} fills a table inside a loop or a branch, which is not supported")
        elif causes := unusable_among(arguments):
            table.entries = Unusable(None, causes)
        else:
            inputs = [self._when_loaded(node, argument) for argument in arguments]
            table.entries = functools.cache(lambda: self._build(table, *read(table, node, [x() for x in inputs])))
        return []

    def _when_loaded(self, node: TfNode, symbol: Symbol) -> Callable[[], Any]:
        if isinstance(symbol, Constant):
            return lambda: symbol.array
        if not isinstance(symbol, Computed):
            raise ModelError(f"{node} has an input that is no tensor")
        function = self._builder.finish([symbol])
        return lambda: self._evaluate(function)[0]

    def _run(self, op: Op, *arrays: Any, **attrs: Any) -> list[Any]:
        builder = FunctionBuilder(self._budget)
        inputs = dict(zip(op.inputs, map(constant, arrays), strict=True))
        return self._evaluate(builder.finish(builder.add_op(op.name, op, inputs, attrs)))

    def _from_tensors(self, table: LookupTable, node: TfNode, inputs: list[Any]) -> tuple[Any, Any]:
        if [tensor.dtype for tensor in inputs] != [table.key_dtype, table.value_dtype]:
            raise ModelError(f"{node} does not have keys and values of the dtypes of {table}")
        keys, values = inputs
        if values.shape != keys.shape + table.value_shape:
            raise ModelError(f"{node} has keys of the shape {list(keys.shape)}, but values of {list(values.shape)}")
        return keys.reshape(keys.size), values.reshape(keys.size, *table.value_shape)

    def _from_file(self, table: LookupTable, node: TfNode, inputs: list[Any]) -> tuple[Any, Any]:
        if [(tensor.dtype, tensor.size) for tensor in inputs] != [(STRING, 1)] or table.value_shape:
            raise ModelError(f"{node} does not have one file's name, and a table of single values")
        name = inputs[0].item().decode(errors="surrogateescape")
        vocabulary = Vocabulary(self._folder, name, node.typed_attr("vocab_size", -1), self._budget)
        keys = self._column(vocabulary, node, "key_index", table.key_dtype)
        return keys, self._column(vocabulary, node, "value_index", table.value_dtype)

    def _column(self, vocabulary: Vocabulary, node: TfNode, attr: str, dtype: DType) -> Any:
        index, offset = node.typed_attr(attr, 0), np.int64(node.typed_attr("offset", 0))
        delimiter = node.typed_attr("delimiter", "\t").encode(errors="surrogateescape")
        if len(delimiter) != 1:
            raise ModelError(f"{node} has the delimiter {quote(delimiter)}, which is not one byte")
        if index < WHOLE_LINE or (index == LINE_NUMBER and dtype != INT64):
            raise ModelError(f"{node} has {attr} = {index}, which gives no {dtype}")
        if index == LINE_NUMBER:
            return np.add(np.arange(len(vocabulary)), offset, out=self._budget.allocate((len(vocabulary),), INT64))
        fields = vocabulary.column(index, delimiter)
        if dtype is STRING:
            return fields
        try:
            (numbers,) = self._run(find("StringToNumber"), fields, out_type=dtype.name)
        except InvalidArgumentError as error:
            raise ModelError(f"in {vocabulary}, where the first line is [0]: {error.detail}") from None
        # TensorFlow adds the offset to line numbers and to int32, and to nothing else.
        return np.add(numbers, offset, out=numbers, casting="unsafe") if dtype == INT32 else numbers

    def _build(self, table: LookupTable, keys: Any, values: Any) -> Entries:
        if keys.dtype not in (INT64, STRING):
            (keys,) = self._run(find("Cast"), keys, DstT=INT64.name)
        slots, last_positions = self._run(internal.IndexKeys, keys)
        repeats = np.flatnonzero(last_positions != np.arange(keys.size))
        if not table.is_mutable:
            _check_repeats(table, keys, values, repeats, last_positions[repeats])
        return Entries(constant(slots), constant(keys), constant(values), keys.size - repeats.size)


def _check_repeats(table: LookupTable, keys: Any, values: Any, earlier: Array, later: Array) -> None:
    """A key may be given again only with the same value."""
    if isinstance(values, StringTensor):
        first, second = (StringTensor(values.data, values.spans[rows]).to_objects() for rows in (earlier, later))
    else:
        first, second = values[earlier], values[later]
    if (conflicts := np.flatnonzero(first != second)).size:
        one, other = earlier[conflicts[0]], later[conflicts[0]]
        key = quote(keys.item(one))
        raise ModelError(f"{table} has the key {key} twice, with different values: entries {one + 1} and {other + 1}")

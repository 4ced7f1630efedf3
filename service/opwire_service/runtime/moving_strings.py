"""An op that only moves values moves strings too: its kernel gets their spans, as words, and never their bytes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from opwire.values.strings import SPAN, StringTensor
from opwire.values.tensors import STRING, DType
from opwire_service.kernels.cpu.strings import with_one_buffer
from opwire_service.planner.plan import KernelStep
from opwire_service.runtime.workspace import RequestWorkspace

# Where one of these writes a zero, that span is the empty string. Reshape and the like take a StringTensor as it is.
OPS = frozenset(
    {
        "BroadcastTo",
        "ConcatV2",
        "Fill",
        "GatherNd",
        "GatherV2",
        "OneHot",
        "Pack",
        "Pad",
        "PadV2",
        "RaggedTensorToSparse",
        "RaggedTensorToTensor",
        "ReverseV2",
        "Select",
        "SelectV2",
        "Slice",
        "SparseConcat",
        "SparseFillEmptyRows",
        "SparseReorder",
        "SparseSlice",
        "SparseSplit",
        "SparseToDense",
        "Split",
        "SplitV",
        "StridedSlice",
        "StridedSliceGrad",
        "TensorScatterUpdate",
        "Tile",
        "Transpose",
        "Unpack",
        "ZerosLike",
    }
)


def on_spans(step: KernelStep, values: list[Any]) -> tuple[KernelStep, list[Any]]:
    """The same step and inputs, with words in place of strings."""

    def retyped(dtypes: Mapping[str, DType]) -> dict[str, DType]:
        return {path: SPAN if dtype is STRING else dtype for path, dtype in dtypes.items()}

    typed = step.typed
    typed = typed._replace(input_dtypes=retyped(typed.input_dtypes), output_dtypes=retyped(typed.output_dtypes))
    return replace(step, typed=typed), [value.spans if type(value) is StringTensor else value for value in values]


def on_strings(step: KernelStep, run_on_spans: Callable[..., Sequence[Any]]) -> Callable[..., Sequence[Any]]:
    sources = [position for position, dtype in enumerate(step.typed.input_dtypes.values()) if dtype is STRING]
    are_strings = [dtype is STRING for dtype in step.typed.output_dtypes.values()]

    def run(work: RequestWorkspace, *given: Any) -> Sequence[Any]:
        inputs = list(given)
        data, spans = with_one_buffer(work, [inputs[position] for position in sources])
        for position, words in zip(sources, spans, strict=True):
            inputs[position] = words
        outputs = zip(run_on_spans(work, *inputs), are_strings, strict=True)
        return [StringTensor(data, output) if is_string else output for output, is_string in outputs]

    return run

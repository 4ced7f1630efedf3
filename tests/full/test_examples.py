"""ParseExampleV2 on damaged records, against TensorFlow."""

from cases.comparison import assert_same
from harness import tensorflow_ops
from opwire import InvalidArgumentError
from tests.kernels.damaged_records import damaged_records, parse_in_process


def test_a_record_that_is_accepted_gives_what_tensorflow_gives(runtime):
    compared = 0
    for arguments in damaged_records(5000):
        try:
            ours = parse_in_process(runtime, arguments)
        except InvalidArgumentError:
            continue
        assert_same(ours, tensorflow_ops.outputs(tensorflow_ops.prepare("ParseExampleV2", arguments)(), arguments))
        compared += 1
    assert compared > 250

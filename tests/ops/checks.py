"""The checks that every op gets, on either device."""

import pytest

import opwire
from tests.ops import faults
from tests.ops.inputs import arguments_for
from tests.ops.reference import assert_same, expected


def check_result(client, name, pick, device="cpu"):
    arguments = arguments_for(name, pick)
    assert_same(name, client.call(name, **arguments, device=device), expected(name, arguments))


def check_bad_index(client, name, pick, device="cpu"):
    """Returns the arguments and the message."""
    arguments, blamed = faults.with_bad_index(name, arguments_for(name, pick), pick)
    with pytest.raises(opwire.InvalidArgumentError) as caught:
        client.call(name, **arguments, device=device)
    assert caught.value.argument == blamed
    return arguments, caught.value.detail

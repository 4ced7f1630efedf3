"""ParseExampleV2 on records that are wrong. Run it with NUMBA_BOUNDSCHECK=1 to have every access checked too."""

import contextlib

import numpy as np
import pytest
from google.protobuf.message import DecodeError

import opwire
from cases.case import case_of
from cases.example_records import delimited, feature, record, varint
from tests.kernels.damaged_records import damaged_records, parse_in_process

PRICE, IDS = (b"price", feature(np.float32([1, 2]))), (b"ids", feature(np.int64([3, -4])))
ARGUMENTS = {
    "names": [],
    "sparse_keys": ["ids"],
    "dense_keys": ["price", "pairs"],
    "ragged_keys": [],
    "dense_defaults": [np.float32([]), np.int64(0)],
    "num_sparse": 1,
    "sparse_types": ["int64"],
    "ragged_value_types": [],
    "ragged_split_types": [],
    "dense_shapes": [[2], [-1, 2]],
}


def parse(client, records, **changes):
    return client.call("ParseExampleV2", serialized=np.array(records, object), **ARGUMENTS | changes)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (record(PRICE)[:-1], "malformed or cut short after 0 bytes"),
        (record(PRICE) + b"\x0a" + varint(2**64 - 1), "malformed or cut short after 25 bytes"),
        (record(PRICE) + b"\0\0", "malformed"),
        (record(PRICE) + b"\x13\x14", "malformed"),
        (record(PRICE) + delimited(1, delimited(1, delimited(1, b"ids"))), "malformed"),
        (record((b"price", delimited(2, delimited(1, bytes(9))))), "its feature 'price' is malformed"),
        (record(PRICE, (b"ids", delimited(3, delimited(1, b"\x80" * 10 + b"\1")))), "its feature 'ids' is malformed"),
        (record(PRICE, (b"ids", b"\x22\0")), "its feature 'ids' is malformed"),
        (record(IDS), "lacks the feature 'price'"),
        (record((b"price", IDS[1])), "has int64 values for the feature 'price', which must be of float32"),
        (record((b"price", feature(np.float32([1])))), "has 1 values for the feature 'price', whose shape calls for 2"),
        (record(PRICE, (b"pairs", feature(np.arange(3)))), "calls for a multiple of 2"),
    ],
)
def test_the_first_bad_record_is_named(client, bad, message):
    records = [record(PRICE, IDS)] * 9000
    records[2000] = records[8000] = bad
    with pytest.raises(opwire.InvalidArgumentError, match=rf"serialized\[2000\] .*{message}"):
        parse(client, records)


def test_an_error_has_the_name_of_its_record_cut_short(client):
    with pytest.raises(opwire.InvalidArgumentError, match=r"serialized\[0\] \(named 'row xxx") as caught:
        parse(client, [b""], names=["row " + "x" * 9999])
    assert len(caught.value.detail) < 250


def test_a_key_may_be_asked_for_only_once(client):
    with pytest.raises(opwire.InvalidArgumentError, match="'price' is among the keys twice"):
        parse(client, [], sparse_keys=["price"])


def test_runs_of_numbers_join_and_a_key_may_follow_its_value(client):
    ids = delimited(3, delimited(1, b"\1\2") + b"\x08\3" + delimited(1, b"\4"))
    entry = delimited(1, delimited(1, delimited(2, ids) + delimited(1, b"ids")))
    assert parse(client, [record(PRICE) + entry])[1][0].tolist() == [1, 2, 3, 4]


def test_padding_that_would_be_vast_is_refused(client):
    records = [record(PRICE, (b"pairs", delimited(3, delimited(1, bytes(200_000))))), *[record(PRICE)] * 50_000]
    with pytest.raises(opwire.TooLargeError):
        parse(client, records)


def test_damaged_records_are_refused_or_read_as_protobuf_reads_them(runtime):
    case, accepted = case_of("ParseExampleV2"), []
    for arguments in damaged_records(3000):
        try:
            result = parse_in_process(runtime, arguments)
        except opwire.InvalidArgumentError as error:
            assert error.argument == "serialized"
            accepted.append(False)
        else:
            with contextlib.suppress(DecodeError):  # protobuf also reads the features that nobody asked for.
                case.check(result, arguments)
            accepted.append(True)
    assert 0.05 < np.mean(accepted) < 0.95

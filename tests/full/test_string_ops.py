"""The string ops against TensorFlow, on the lengths, numbers and patterns that the random cases miss."""

import itertools
import random

import numpy as np
import pytest
import tensorflow as tf

import opwire
from cases.comparison import IDENTICAL, assert_same
from cases.strings import FRAGMENTS, KERAS_PUNCTUATION, cross_attrs, strings
from harness import tensorflow_ops


def check(client, name, **arguments):
    theirs = tensorflow_ops.outputs(tensorflow_ops.prepare(name, arguments)(), arguments)
    assert_same(client.call(name, **arguments), theirs, IDENTICAL)


def test_hashes_and_crosses_at_every_length(client):
    rng = random.Random(0)
    text = strings(map(rng.randbytes, [*range(301), *range(301), 1023, 1024, 1025, 65_536, 1_000_003]))
    check(client, "StringToHashBucketFast", input=text, num_buckets=2**63 - 1)
    check(client, "StringToHashBucketStrong", input=text, num_buckets=2**63 - 1, key=[2**63 - 1, 5])
    columns = [text[:, None], text[::-1, None]]
    check(client, "SparseCross", indices=[], values=[], shapes=[], dense_inputs=columns, **cross_attrs(True))


def awkward_floats(count):
    """Any bits, everyday numbers, ties, and the neighbours of each power of ten."""
    rng, powers = np.random.default_rng(0), np.array([float(f"1e{n}") for n in range(-323, 309)])
    everyday = rng.standard_normal(count) * 10.0 ** rng.integers(-8, 20, count)
    beside_powers = [powers * factor for factor in (1, 1 - 2**-53, 1 + 2**-52, 0.9999995, 0.95)]
    special = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 5e-324, np.finfo(float).max]
    any_bits = np.frombuffer(rng.bytes(8 * count))
    return np.concatenate(
        [any_bits, everyday, everyday.astype("float32"), np.arange(-999, 999) / 16, special, *beside_powers]
    )


@pytest.mark.parametrize("style", [{}, {"scientific": True}, {"shortest": True}], ids=["f", "e", "g"])
def test_floats_are_written_alike(client, style):
    numbers = awkward_floats(3000)
    numbers = numbers[(numbers == 0) | ~(np.abs(numbers) < np.finfo(float).smallest_normal)]  # TensorFlow writes 0.
    for precision in [*range(-1, 20), 40]:
        check(client, "AsString", input=numbers, precision=precision, **style)
    moderate = np.concatenate([np.arange(-99, 99) / 16, [1e-5, 123456.7, 1e15, -0.0, np.nan, -np.inf]])
    for fill in "0-+ #":
        check(client, "AsString", input=moderate, precision=3, width=14, fill=fill, **style)
    check(client, "AsString", input=numbers[-4000:], precision=1074, **style)


@pytest.mark.parametrize("out_type", ["float32", "float64"])
def test_floats_are_read_alike(client, out_type):
    numbers = awkward_floats(10_000).tolist()
    singles = np.random.default_rng(0).standard_normal(5000, "float32")
    ties = ((singles.astype(float) + np.nextafter(singles, 9)) / 2).tolist()
    written = [form % x for form in (b"%r", b"%.3f", b"%.8e", b"%.17e", b"%.25E") for x in numbers + ties]
    written += [b"%d" % (2**bits + step) for bits in range(20, 70) for step in range(-3, 4)]
    check(client, "StringToNumber", string_tensor=strings(written), out_type=out_type)


@pytest.mark.parametrize("out_type", ["float32", "float64", "int32", "int64", "uint32", "uint64"])
def test_the_same_texts_are_numbers(client, out_type):
    texts = [bytes(letters) for count in range(4) for letters in itertools.product(b"01+-.e x", repeat=count)]
    texts += b"inf -Infinity infinit +nan nan(1) nan( -0x1.8p1 0x1p 0x.8 1e400 1e-400 1e+1 1_0 1\0 1f 0b1".split()
    texts += [b"%d" % (sign * 2**bits + step) for sign in (1, -1) for bits in (31, 32, 63, 64) for step in (-1, 0, 1)]
    for text in [*texts, b"\v1\f\r", b"0" * 40 + b"1", b"1e" + b"9" * 30, b"0e" + b"9" * 30]:
        arguments = {"string_tensor": strings([text]), "out_type": out_type}
        try:
            check(client, "StringToNumber", **arguments)
        except tf.errors.InvalidArgumentError:
            with pytest.raises(opwire.InvalidArgumentError):
                client.call("StringToNumber", **arguments)


def messy_text():
    rng = random.Random(0)
    invalid = [b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe0\x80\x80", b"\xc0\x80", b"\x80", b"\xf0\x9f", b"\xf5"]
    fragments = [*FRAGMENTS, *invalid, *(letter.encode() for letter in "😀]-^[\\Σ.\v\ufffd")]
    return strings(b"".join(rng.choices(fragments, k=n % 9)) for n in range(3000))


CLASSES = r"[[:punct:]] [^a-z]+ \s+ \W \pL+ \P{Greek} . a ë+ \. [\]\-^]"
OTHERS = r"[+-[:alpha:]] []a] a* \b ^ $ (?m)^. (?i)zoË (a)|B \C (\pL)(\d)? a.*c ,,|, [^,]{2,} (?s).\z [a-c]+? \Ba"


@pytest.mark.parametrize("pattern", [KERAS_PUNCTUATION, *CLASSES.split(), *OTHERS.split(), ""])
def test_patterns_match_alike(client, pattern):
    for rewrite, replace_global in ("", True), (r"<\0>", True), ("é", False):
        arguments = {"pattern": pattern, "rewrite": rewrite, "replace_global": replace_global}
        check(client, "StaticRegexReplace", input=messy_text(), **arguments)


def test_messy_text_is_lowered_and_split_alike(client):
    text = messy_text()
    check(client, "StringLower", input=strings(item.replace(b"\0", b"\n") for item in text), encoding="utf-8")
    for sep, maxsplit in itertools.product([b"", b",", b",,", b"aa,", b"\xff"], [-1, 0, 1, 3]):
        check(client, "StringSplitV2", input=text, sep=strings([sep], ()), maxsplit=maxsplit)

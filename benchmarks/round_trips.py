"""NumPy arrays out and back, through opwire's clients and through each peer."""

import asyncio
import contextlib
import functools

import numpy as np
import tritonclient.grpc
import tritonclient.http

import opwire
from benchmarks import peers
from benchmarks.report import figure, ms, size_name
from benchmarks.timing import race
from cases import samples
from harness.servers import Server

MiB = 1 << 20
BOUNDS = {"clip_value_min": np.float32(-1), "clip_value_max": np.float32(1)}


def section(report):
    with contextlib.ExitStack() as stack:
        server, (http, grpc) = stack.enter_context(Server()), stack.enter_context(peers.triton())
        ports = {name: stack.enter_context(peers.child(name)) for name in ("tensorflow", "flight", "bare_socket")}
        client, async_client, loop = opwire.Client(server.url), opwire.AsyncClient(server.url), asyncio.new_event_loop()
        remote = peers.tensorflow_remote(ports["tensorflow"])
        clips = {
            "opwire": lambda t: client.clip_by_value(t, -1, 1),
            "opwire, async": lambda t: loop.run_until_complete(async_client.clip_by_value(t, -1, 1)),
            "opwire, tritonclient": peers.triton_clip(tritonclient.http, server.port, ()),
            "Triton HTTP": peers.triton_clip(tritonclient.http, http),
            "Triton gRPC": peers.triton_clip(tritonclient.grpc, grpc),
            "TensorFlow remote": lambda t: remote("ClipByValue", t=t, **BOUNDS),
            "Arrow Flight": peers.flight_clip(ports["flight"]),
            "Bare socket": peers.socket_clip(ports["bare_socket"]),
        }
        clip_by_size(report, clips)
        other_inputs(report, client, remote)
        report.at_most(
            "Longest stall of the async client's loop in a 64 MiB call",
            5,
            1000 * loop.run_until_complete(longest_stall(async_client)),
            " ms",
        )


def clip_by_size(report, clips):
    add, rows = report.table("ClipByValue on float32, NumPy array out and back, ms.", ["Size", *clips]), {}
    for size in (64, 64 << 10, MiB, 16 * MiB, 64 * MiB, 512 * MiB):
        t = samples.normal(size // 4)
        # At this size a turn of the others takes most of a minute.
        entrants = {
            n: c
            for n, c in clips.items()
            if size < 512 * MiB or n in ("opwire", "opwire, async", "Arrow Flight", "Bare socket")
        }
        for clip in entrants.values():
            assert np.array_equal(clip(t), np.clip(t, -1, 1))
        times = rows[size] = race({name: functools.partial(clip, t) for name, clip in entrants.items()}, 0.9)
        add(size_name(size), *(ms(times.get(name)) for name in clips))
        if size in (64, MiB, 16 * MiB, 64 * MiB):
            report.chart[size_name(size)] = {name: seconds for name, seconds in times.items() if "," not in name}

    def lead(size, *names):
        return min(rows[size][name] for name in names) / rows[size]["opwire"]

    triton = ("Triton HTTP", "Triton gRPC")
    report.at_least("ClipByValue, 64 B, against Triton", 2, lead(64, *triton))
    for size, wanted in ((MiB, 2), (16 * MiB, 2), (64 * MiB, 4)):
        report.at_least(
            f"ClipByValue, {size_name(size)}, against the faster of Triton and TensorFlow remote",
            wanted,
            lead(size, *triton, "TensorFlow remote"),
        )
    report.at_least("ClipByValue, 64 MiB, against Arrow Flight", 2, lead(64 * MiB, "Arrow Flight"))
    report.at_least(
        "tritonclient, 16 MiB, with opwire against with Triton",
        1.5,
        rows[16 * MiB]["Triton HTTP"] / rows[16 * MiB]["opwire, tritonclient"],
    )
    slowdown = max(rows[size]["opwire, async"] / rows[size]["opwire"] for size in rows if size >= 16 * MiB)
    report.at_most("Async client's time against the blocking one's, 16 MiB and up", 1.25, slowdown)


def _sparse_pair(pattern, entries, shuffled=False):
    sides = [
        samples.triple(f"{name}_", samples.matrix(pattern, entries // 10, entries, seed), shuffled)
        for seed, name in enumerate("ab")
    ]
    return sides[0] | sides[1]


def _cases():
    """Yields the op, a label, its arguments, and whether a target holds for it."""
    rng = np.random.default_rng(0)
    yield "LogicalNot", "32 MiB", {"x": rng.random(32 * MiB) < 0.5}, True
    yield "InvertPermutation", "8M int32", {"x": rng.permutation(8 * MiB).astype("int32")}, True
    yield "InvertPermutation", "8M int64", {"x": rng.permutation(8 * MiB)}, True
    yield "SparseSparseMinimum", "1M a side", _sparse_pair("scattered", 1_000_000), True
    yield "SparseSparseMinimum", "1M a side, skewed rows", _sparse_pair("power-law", 1_000_000), False
    yield (
        "SparseSparseMinimum",
        "1M a side, unsorted (TensorFlow's answer is wrong)",
        _sparse_pair("scattered", 1_000_000, True),
        False,
    )
    shape = (20, 30, 40, 50, 60)
    keys = [np.unique(rng.integers(0, np.prod(shape), 500_000)) for _ in "ab"]
    parts = [
        (np.stack(np.unravel_index(k, shape), 1), samples.normal(k.size, dtype="float16"), np.array(shape))
        for k in keys
    ]
    names = [f"{side}_{part}" for side in "ab" for part in ("indices", "values", "shape")]
    yield (
        "SparseSparseMinimum",
        "500,000 a side, rank 5, float16",
        dict(zip(names, parts[0] + parts[1], strict=True)),
        False,
    )
    yield "SparseSparseMinimum", "100 a side", _sparse_pair("scattered", 100), False
    yield "InvertPermutation", "16", {"x": rng.permutation(16)}, False
    yield "LogicalNot", "64 B", {"x": rng.random(64) < 0.5}, False

    t = samples.normal(2048, 2048)
    for label, array in [
        ("16 MiB, rank 5", t.reshape(4, 8, 16, 32, -1)),
        ("16 MiB, Fortran order", t.T),
        ("8 MiB, every other column", t[:, ::2]),
        *((f"4M {dtype}", (4 * t).astype(dtype)) for dtype in ("float16", "bfloat16", "int64")),
    ]:
        yield (
            "ClipByValue",
            label,
            {"t": array} | {key: bound.astype(array.dtype) for key, bound in BOUNDS.items()},
            False,
        )
    yield (
        "ClipByValue",
        "16 MiB, tensor bounds",
        {"t": t, "clip_value_min": -abs(t[::-1]), "clip_value_max": abs(t[::-1])},
        False,
    )
    yield "AddV2", "16 MiB each", {"x": t, "y": t + 1}, False
    yield "Sum", "16 MiB", {"input": t.round(), "reduction_indices": np.array([1])}, False
    yield (
        "SparseTensorDenseMatMul",
        "1M entries",
        samples.triple("a_", samples.matrix("banded", 100_000, 1_000_000)) | {"b": samples.normal(100_000, 4)},
        False,
    )


def other_inputs(report, client, remote):
    add = report.table(
        "Other ops and inputs, out and back, ms.", ["Op", "Input", "opwire", "TensorFlow remote", "Ratio"]
    )
    for name, label, arguments, has_target in _cases():
        keywords = {"axis" if key == "reduction_indices" else key: value for key, value in arguments.items()}
        ours, theirs = functools.partial(client.call, name, **arguments), functools.partial(remote, name, **keywords)
        if "wrong" not in label:
            mine, other = (result if isinstance(result, tuple | list) else [result] for result in (ours(), theirs()))
            for a, b in zip(mine, other, strict=True):
                np.testing.assert_allclose(a.astype("float64"), b.astype("float64"), rtol=0, atol=1e-4)
        times = race({"ours": ours, "theirs": theirs})
        add(name, label, ms(times["ours"]), ms(times["theirs"]), figure(times["theirs"] / times["ours"]))
        if has_target:
            report.at_least(f"{name}, {label}, against TensorFlow remote", 2, times["theirs"] / times["ours"])
    batch = opwire.CSRMatrix.stack([samples.matrix("scattered", 100_000, 1_000_000, seed) for seed in (0, 1)])
    seconds = race({"ours": lambda: client.csr_sparse_matrix_components(batch, 1)})["ours"]
    add("CSRSparseMatrixComponents", "a batch of 2, 1M entries each", ms(seconds), "", "")


async def longest_stall(client):
    t, loop, stalls = samples.normal(16 * MiB), asyncio.get_running_loop(), []
    for _ in range(5):
        call, gaps = asyncio.ensure_future(client.clip_by_value(t, -1, 1)), []
        while not call.done():
            before = loop.time()
            await asyncio.sleep(0.0005)
            gaps.append(loop.time() - before)
        stalls.append(max(gaps))
    return float(np.median(stalls))

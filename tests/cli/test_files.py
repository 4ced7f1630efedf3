"""The binary formats, and what holds for every format."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
import scipy.io
import scipy.sparse

MATRIX = [[1.5, -2.0], [0.0, 4.0]]
BANNER = "%%MatrixMarket matrix coordinate"


@pytest.mark.parametrize("extension", ["npy", "npz", "safetensors", "mtx", "mtx.gz", "json", "csv", "TSV"])
def test_every_format_reads_back_what_it_wrote(run, extension):
    values = [[0.1, -1e-300], [1 / 3, 4.0]]
    assert run("Reshape", f"tensor={json.dumps(values)}", "-o", f"out.{extension}", "shape=[2,2]") is None
    assert run("Transpose", f"x=@out.{extension}", "perm=[0,1]")["y"]["data"] == values


def test_files_of_the_formats_own_libraries(run, tmp_path):
    np.savez(tmp_path / "a.npz", first=np.array(MATRIX, ">f4").T, second=1)
    safetensors.numpy.save_file({"layer.1.weight": np.int8([-3])}, tmp_path / "a.safetensors", {"format": "pt"})
    assert run("Abs", "x=@a.npz:first")["y"] == {"dtype": "float32", "shape": [2, 2], "data": [[1.5, 0], [2, 4]]}
    assert "pick one" in run("Abs", "x=@a.npz")[1]
    assert run("Abs", "x=@a.safetensors")["y"]["data"] == [3]


def test_nothing_is_unpickled(run, tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}]))
    np.savez(tmp_path / "a.npz", x=np.array([{}]))
    (tmp_path / "b.npy").write_bytes(pickle.dumps([1]))
    assert [run("Abs", f"x=@{name}")[0] for name in ("a.npy", "a.npz", "b.npy")] == [2, 2, 2]


def test_sparse_files_by_the_methods_names_keep_their_zeros(run, tmp_path):
    (tmp_path / "a.mtx").write_text(f"{BANNER} integer general\n2 2 2\n1 2 0\n2 1 -7\n")
    scipy.sparse.save_npz(tmp_path / "b.npz", scipy.sparse.csc_array(np.float32([[-0.5, 0], [0, 0]])))
    for name, load in (("min.mtx", scipy.io.mmread), ("min.npz", scipy.sparse.load_npz)):
        run("SparseSparseMinimum", "a=@a.mtx", "b=@b.npz", "-o", name)
        assert load(tmp_path / name).data.tolist() == [-0.5, 0, -7]
    assert run("SparseConcat", "inputs=@a.mtx,@b.npz", "concat_dim=0")["output_shape"]["data"] == [4, 2]
    for name in ("min.json", "min.safetensors"):
        run("SparseSparseMinimum", "a=@a.mtx", "b=@b.npz", "-o", name)
        assert run("SparseToDense", f"sparse=@{name}", "default_value=0")["dense"]["data"] == [[-0.5, 0], [-7, 0]]
    run("SparseMatrixTranspose", "input=@a.mtx", "-o", "t.json")
    assert run("SparseMatrixNNZ", "sparse_matrix=@t.json")["nnz"]["data"] == 2


@pytest.mark.parametrize(
    "entries",
    [
        {"format": "coo", "coords": [[0, 1], [1, 0]], "data": [7, 8]},
        {"coords": [[0, 1], [1, 0]], "data": [7, 8]},
        {"format": "gcxs", "compressed_axes": [1], "indptr": [0, 1, 2, 2], "indices": [1, 0], "data": [8, 7]},
    ],
)
def test_pydata_archives_need_a_fill_value_of_zero(run, tmp_path, entries):
    for fill_value in (0, 5, np.nan):
        np.savez(tmp_path / f"{fill_value}.npz", shape=[2, 3], fill_value=fill_value, **entries)
    assert run("SparseToDense", "sparse=@0.npz", "default_value=0")["dense"]["data"] == [[0, 7, 0], [8, 0, 0]]
    for fill_value in (5, np.nan):
        status, said = run("Abs", f"x=@{fill_value}.npz")
        assert status == 2 and f"has the fill value {fill_value}" in said

import gzip

import pytest
import scipy.io
import scipy.sparse

MATRIX = [[1.5, -2.0], [0.0, 4.0]]
BANNER = "%%MatrixMarket matrix coordinate"


@pytest.mark.parametrize(
    ("text", "dense"),
    [
        (f"\ufeff{BANNER} real general\r\n% note\r\n\r\n2 2 3\r\n2 2 4\r\n\r\n1 1 1.5\r\n1 2 -2\r\n\r\n", MATRIX),
        ("%%matrixmarket MATRIX Coordinate REAL General\n2 2 1\n1 2 3.5\n", [[0, 3.5], [0, 0]]),
        (f"{BANNER} real general\n2 2 3\n+1 1 +.15d1\n% note\n1 2 -2. % more\n2 2 0.4D+01\n%", MATRIX),
        (f"{BANNER} pattern symmetric\n2 2 2\n2 1\n2 2\n", [[0, 1], [1, 1]]),
        (f"{BANNER} integer skew-symmetric\n2 2 1\n2 1 3", [[0, -3], [3, 0]]),
        (f"{BANNER} complex hermitian\n2 2 1\n2 1 1 2\n", [[[0, 0], [1, -2]], [[1, 2], [0, 0]]]),
    ],
)
def test_matrix_market(run, tmp_path, text, dense):
    (tmp_path / "a.MTX.GZ").write_bytes(gzip.compress(text.encode()))
    assert run("CSRSparseMatrixToDense", "sparse_input=@a.MTX.GZ")["dense_output"]["data"] == dense


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{BANNER} real general\n1 1 1\n1 1 1,5\n", "line 3"),
        (f"{BANNER} real general\n1 1 1\n% note\n1 1 1e400\n", "line 4 has '1e400'"),
        (f"{BANNER} real general\n%\n2 2 1\n% note\n3 1 +1\n", "Line 5"),
        (f"{BANNER} real general\n2 2\n1 1 1\n", "rows, columns, entries"),
        (f"{BANNER} float general\n1 1 0\n", "'float'"),
        ("%%MatrixMarket matrix array real symmetric\n2 3\n1\n2\n3\n", "not square"),
        (f"{BANNER} integer general\n1 1 1\n1 1 1.5\n", "line 3"),
        (f"{BANNER} real general\n2 2 2\n1 1 1\n", "2 values expected, 1 found"),
        (f"{BANNER} real general\n2 2 1\n0 1 1\n", "out of bounds"),
        (f"{BANNER} real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "both sides"),
        ("1 1 1\n", "banner"),
    ],
)
def test_doubtful_matrix_market_is_refused(read_back, text, message):
    status, said = read_back("a.mtx", text)
    assert status == 2 and message in said


@pytest.mark.parametrize(("field", "entry"), [("real", "1.5\n"), ("integer", "+2\n\n"), ("complex", "1 0\n% note\n")])
@pytest.mark.parametrize(
    ("symmetry", "count"), [("general", 9), ("symmetric", 6), ("hermitian", 6), ("skew-symmetric", 3)]
)
def test_an_array_has_exactly_its_count_of_values(read_back, field, entry, symmetry, count):
    header = f"%%MatrixMarket matrix array {field} {symmetry}\n3 3\n"
    assert len(read_back("a.mtx", header + entry * count)) == 3
    for wrong in (0, count - 1, count + 1):
        status, said = read_back("a.mtx", header + entry * wrong)
        assert status == 2 and f"{count} values expected, {wrong} found" in said


def test_an_array_with_no_rows(run, tmp_path):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix array real general\n0 2\n")
    assert run("Abs", "x=@a.mtx")["y"]["shape"] == [0, 2]


def test_a_dense_bool_result_reads_back_as_bool(run, tmp_path):
    run("Cast", "x=[[1,0]]", "DstT=bool", "-o", "mask.mtx")
    assert run("Transpose", "x=@mask.mtx", "perm=[0,1]")["y"] == {
        "dtype": "bool",
        "shape": [1, 2],
        "data": [[True, False]],
    }
    assert run("Mul", "x=@mask.mtx", "y=2.5")["z"]["data"] == [[2.5, 0]]
    assert scipy.io.mmread(tmp_path / "mask.mtx").tolist() == [[1, 0]]


def test_a_sparse_bool_result_keeps_its_stored_false(run, tmp_path):
    run("SparseReorder", 'input={"indices":[[0,0],[1,1]],"values":[true,false],"dense_shape":[2,2]}', "-o", "mask.mtx")
    values = run("SparseReorder", "input=@mask.mtx")["output_values"]
    assert values == {"dtype": "bool", "shape": [2], "data": [True, False]}
    assert run("SparseMatrixNNZ", "sparse_matrix=@mask.mtx")["nnz"]["data"] == 2
    assert scipy.io.mmread(tmp_path / "mask.mtx").data.tolist() == [1, 0]

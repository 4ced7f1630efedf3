"""The command line's readers, on files written by the real pandas, NumPy and pydata/sparse."""

import csv
import itertools
import re

import numpy as np
import pandas as pd
import pytest
import sparse

from opwire_service.cli import UsageError, files

FLOATS = np.array([[1.5, -2.0, 7.125], [0.25, 4.0, -1.0], [3.0, 1e-7, 2400.0]])
INTEGERS = np.array([[7, 8, 9], [4, 4, 2], [1, 0, 3]])
GAPS = [np.where(np.arange(9).reshape(3, 3) // 3 == row, np.nan, FLOATS) for row in range(3)]
COLUMNS = [None, ["a", "b b", "c"], ["#a", "NA", "25%"]]
INDEXES = [None, [5, 3, 9], [0.5, 1.5, 2.5], ["#1", "x, y", "z"], pd.date_range("2024-01-05", periods=3)]
STYLES = [{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}, {"quoting": csv.QUOTE_NONNUMERIC}, {"na_rep": "NA"}]


def readings(path, **options):
    """Every result that the file gives, when each message's advice is followed."""
    try:
        return [files.read(str(path), files.TableOptions(**options)).rows]
    except UsageError as error:
        advice = re.findall(r"(?:--[a-z-]+ (?:(?:nan|skip|point|comma) )?)+", str(error))
    assert advice, path.read_text()
    results = []
    for words in advice:
        flags = re.findall(r"--(no-)?([a-z-]+) (\w*)", words)
        results += readings(path, **options | {name.replace("-", "_"): value or not no for no, name, value in flags})
    return results


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("values", [FLOATS, INTEGERS, *GAPS])
def test_a_frame_is_read_or_the_advice_leads_to_it(tmp_path, style, values):
    path = tmp_path / ("t.tsv" if style.get("sep") == "\t" else "t.csv")
    for width, columns, index in itertools.product([2, 3], COLUMNS, [*INDEXES, False]):
        frame = pd.DataFrame(values, None if index is False else index, columns).iloc[:, :width]
        frame.to_csv(path, index=index is not False, **style)
        assert any(np.array_equal(rows, frame, equal_nan=True) for rows in readings(path)), path.read_text()


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("name", [None, "level"])
@pytest.mark.parametrize("values", [FLOATS, INTEGERS, *GAPS])
def test_a_series_is_read_or_the_advice_leads_to_it(tmp_path, index, name, values):
    pd.Series(values[:, 0], name=name).to_csv(tmp_path / "t.csv", index=index)
    assert any(np.array_equal(rows, values[:, :1], equal_nan=True) for rows in readings(tmp_path / "t.csv"))


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ", ", ";"])
@pytest.mark.parametrize("spelling", ["%.18e", "%12.7f", "%g"])
def test_savetxt(tmp_path, delimiter, spelling):
    for values in (FLOATS, FLOATS[:, :1], GAPS[0]):
        np.savetxt(tmp_path / "t.csv", values, spelling, delimiter, header="a, b; c", footer="1 2 3")
        np.testing.assert_array_equal(files.read(str(tmp_path / "t.csv")).rows, values)


@pytest.mark.parametrize(
    ("shape", "axes"), [((24,), None), ((4, 6), (0,)), ((4, 6), (1,)), ((2, 3, 4), (1,)), ((2, 3, 4), (0, 2))]
)
def test_pydata_sparse(tmp_path, shape, axes):
    dense = (np.arange(24.0) % 5).reshape(shape)
    for array in (sparse.COO.from_numpy(dense), sparse.GCXS.from_numpy(dense, axes)):
        sparse.save_npz(tmp_path / "a.npz", array)
        read = files.read(str(tmp_path / "a.npz"))
        np.testing.assert_array_equal(read.indices, np.argwhere(dense))
        np.testing.assert_array_equal(read.to_dense(), dense)
        sparse.save_npz(tmp_path / "a.npz", array + 5)
        with pytest.raises(UsageError, match="fill value 5"):
            files.read(str(tmp_path / "a.npz"))

"""CSV and TSV files: an ordinary one is read, and an ambiguous one gets advice that works."""

import re

import numpy as np
import pytest

MATRIX = [[1.5, -2.0], [0.0, 4.0]]
NAN = "NaN"


@pytest.mark.parametrize(
    "text",
    [
        # Delimiters, quotes and line ends.
        "\ufeff1.5,-2\r\n\r\n0,4\r\n",
        "1.5,-2\r  \r0,4\r",
        "left,right\n1.5, -2\n0,4",
        "1.5,\t-2\n0,\t4\t\n",
        "sep=;\n1.5;-2;\n0;4;\n",
        "a,b\n1.5,-2,\n0,4,\n",
        "a|b\n1.5|-2\n0|4\n",
        "1.5e+00 -2.0e+00\n0.0e+00 4.0e+00\n",
        "  1.5  -2.0\n   \n  0.0   4.0\n",
        "a;b\n1,5;-2\n0;4\n",
        "a b\n1,5 -2\n0 4\n",
        'a,b\n"1,5",\N{MINUS SIGN}2\n0,4\n',
        # Titles and comments.
        'My readings,\n,\n"a","b"\n"1.5","-2"\n0,4\n',
        "My readings\n1.5,-2\n0,4\n",
        "Run 3\n\ta\tb c\n0\t1.5\t-2\n1\t0\t4\n",
        "2024 readings\na,b\n1.5,-2\n0,4\n",
        "Readings, Oslo, May\n1.5,-2\n0,4\n",
        "By:,me\nOn:,2024-01-05\n\na,b\n1.5,-2\n0,4\n",
        "# made by savetxt\n1.5e0\t-2\n0\t4\n",
        '#####\n# a 5" disk; old\n1.5,-2\n#7,8\n0,4\n# end',
        # Row labels.
        '"","a","b"\n"7",1.5,-2\n"x",0,4\n',
        '"","10","20"\n"1",1.5,-2\n"2",0,4\n',
        '"","a","b"\n"0.5",1.5,-2\n"2.5",0,4\n',
        '"p"\t"q"\n"1"\t1.5\t-2\n"2"\t0\t4\n',
        '"10" "20"\n"1" 1.5 -2\n"2" 0 4\n',
        "p,q\nx,1.5,-2\ny,0,4\n",
        ",0,1\n0,1.5,-2.0\n1,0.0,4.0\n",
        ",0,1\n5,1.5,-2.0\n3,0.0,4.0\n",
        ",2020,2021\nOslo,1.5,-2\nRome; Italy,0,4\n",
        ",a,b\n2024-01-05,1.5,-2\n2024-01-06,0,4\n",
        ",,a,b\nx,y,1.5,-2\nx,z,0,4\n",
        ",,\n,a,b\n,1.5,-2\n,0,4\n",
        ',a,b\n"two\n#lines",1.5,-2\nx,0,4\n',
        ",a,b\n#1,1.5,-2\n# a remark\ntotal,0,4\n",
        ";0;1\n#f00;1,5;-2\n#0f0;0;4\n",
    ],
)
def test_a_matrix_as_people_save_it(read_back, text):
    assert read_back("T.CSV", text) == MATRIX


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "\n2.5\n7.5\n\n"),
        ("t.csv", "Readings\n\nlevel\n2.5\n# a remark\n7.5\n"),
        ("t.csv", '"level"\n"1",2.5\n"2",7.5\n'),
        ("t.csv", '"level"\n"1" 2.5\n"2" 7.5\n'),
        ("t.csv", "level\nOslo,2.5\nRome,7.5\n"),
        ("t.csv", ",0\n4,2.5\n\n9,7.5\n"),
        ("t.csv", "Readings\n,level\n0,2.5\n1,7.5\n"),
        ("t.tsv", "level\n2,5\n7,5\n"),
    ],
)
def test_a_column_as_people_save_it(read_back, name, text):
    assert read_back(name, text) == [2.5, 7.5]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("2.400;1,5", [2400, 1.5]),
        ("2.400;1.5", [2.4, 1.5]),
        ("2.400\t12", [2.4, 12]),
        ("3\t4.000\n5\t6.500", [[3, 4], [5, 6.5]]),
        ("3\t4\n5\t6.125", [[3, 4], [5, 6.125]]),
        ("1.234.567;1.234,5", [1234567, 1234.5]),
        ('"1,234.5",2.400', [1234.5, 2.4]),
        ("1\u202f234,5;1'000", [1234.5, 1000]),
    ],
)
def test_other_cells_settle_thousands_against_decimals(read_back, text, values):
    assert read_back("t.csv", text) == values


@pytest.mark.parametrize(
    ("text", "cause", "results"),
    [
        ("a,b\n,\n3,4\n", "line 2", {"--missing skip": [3, 4], "--missing nan": [[NAN, NAN], [3, 4]]}),
        ("a,b\n3,4\n,\n", "line 3", {"--missing skip": [3, 4], "--missing nan": [[3, 4], [NAN, NAN]]}),
        ("\t\n3\t4\n", "line 1", {"--missing skip": [3, 4], "--missing nan": [[NAN, NAN], [3, 4]]}),
        (",a,b\n0,,\n1,3,4\n", "line 2", {"--missing skip": [3, 4], "--missing nan": [[NAN, NAN], [3, 4]]}),
        ("a\n2\n\n7\n", "line 3", {"--missing skip": [2, 7], "--missing nan": [2, NAN, 7]}),
        ('a\n2\n7\n""\n', "line 4", {"--missing skip": [2, 7], "--missing nan": [2, 7, NAN]}),
        ("a\n\n2\n7\n", "line 2", {"--missing skip": [2, 7], "--missing nan": [NAN, 2, 7]}),
        ("NA\n2\n7\n", "line 1", {"--missing skip": [2, 7], "--missing nan": [NAN, 2, 7]}),
        ("1,2\n,\n3,\n", "line 3, column 2", {"--missing nan": [[1, 2], [NAN, NAN], [3, NAN]]}),
        ("a,b\n1,\n2,\n", "line 2, column 2", {"--missing nan": [[1, NAN], [2, NAN]]}),
        ('"a","b"\n"1",5,\n"2",6,\n', "line 2, column 3", {"--missing nan": [[5, NAN], [6, NAN]]}),
        ("0,1\n7,8\n", "column numbers", {"--header": [7, 8], "--no-header": [[0, 1], [7, 8]]}),
        ("0\n2.5\n7\n", "column numbers", {"--header": [2.5, 7], "--no-header": [0, 2.5, 7]}),
        ("Title\n0,1,2\n7,8,9\n", "line 2", {"--header": [7, 8, 9], "--no-header": [[0, 1, 2], [7, 8, 9]]}),
        ('"10","20"\n7,8\n', "in quotes", {"--header": [7, 8], "--no-header": [[10, 20], [7, 8]]}),
        (",5,6\n1,7,8\n", "line 1", {"--header": [7, 8], "--no-header --missing nan": [[NAN, 5, 6], [1, 7, 8]]}),
        ("1,two\n3,4\n", "'two', which is not a number", {"--header": [3, 4]}),
        ("1O\n3\n4\n", "'1O'", {"--header": [3, 4]}),
        ("(5),(6)\n3,4\n", "'(5)'", {"--header": [3, 4]}),
        ("a,b,c\n1,2\n", "names 3 columns", {"--header": [1, 2]}),
        (",a,b\n7.5,1,2\n", "first column", {"--row-labels": [1, 2], "--no-row-labels": [7.5, 1, 2]}),
        ("a,b\n1,5,6\n", "one name short", {"--row-labels": [5, 6], "--no-row-labels": [1, 5, 6]}),
        ("a\n1,2.5\n2,7.5\n", "one name short", {"--row-labels": [2.5, 7.5], "--no-row-labels": [[1, 2.5], [2, 7.5]]}),
        ("city,a,b\nOslo,1,2\n", "'Oslo'", {"--row-labels": [1, 2]}),
        ("x,1\ny,2\nz,3\n", "'x'", {"--header --row-labels": [2, 3], "--no-header --row-labels": [1, 2, 3]}),
        ("a;b\n2.400;12\n", "'2.400'", {"--decimal point": [2.4, 12], "--decimal comma": [2400, 12]}),
        ('a,b\n"1,234",2\n', "'1,234'", {"--decimal point": [1234, 2], "--decimal comma": [1.234, 2]}),
        ("a\n3,5\n2,25\n", "may be decimal", {"--decimal comma": [3.5, 2.25], "--decimal point": [[3, 5], [2, 25]]}),
        ("3,5\n2\n", "line 2 has 1 value,", {"--decimal comma": [3.5, 2]}),
    ],
)
def test_each_option_that_a_message_offers_gives_the_right_result(read_back, text, cause, results):
    status, said = read_back("t.csv", text)
    assert status == 2 and cause in said
    offered = [match.strip() for match in re.findall(r"(?:--[a-z-]+ (?:(?:nan|skip|point|comma) )?)+", said)]
    assert {options: read_back("t.csv", text, *options.split()) for options in offered} == results


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        ("a,b\n3,4\n5,25\n", [[3, 4], [5, 25]], [3.4, 5.25]),
        ("Readings\n\na,b\n3,4\n5,25\n", [[3, 4], [5, 25]], [3.4, 5.25]),
        ("3,4\n5,25\n", [[3, 4], [5, 25]], [3.4, 5.25]),
        ("3,400\n5,250\n", [3400, 5250], [3.4, 5.25]),
        ("3\t4\n5\t6.500\n", [[3, 4], [5, 6.5]], [[3, 4], [5, 6500]]),
    ],
)
def test_a_doubtful_mark_in_a_tsv_file_is_asked_about(read_back, text, with_point, with_comma):
    status, said = read_back("t.tsv", text)
    assert status == 2 and "--decimal point" in said and "--decimal comma" in said
    assert read_back("t.tsv", text, "--decimal", "point") == with_point
    assert read_back("t.tsv", text, "--decimal", "comma") == with_comma


def test_questions_come_one_at_a_time(read_back):
    text, options = "0;1\n;\n2.400;7\n", []
    for option in ("--header", "--decimal comma", "--missing skip"):
        assert option in read_back("t.csv", text, *options)[1]
        options += option.split()
    assert read_back("t.csv", text, *options) == [2400, 7]


def test_a_label_with_no_values_is_not_taken_for_a_title(read_back):
    text = "x,,\ny,1,2\n"
    assert "--no-header --row-labels" in read_back("t.csv", text)[1]
    assert read_back("t.csv", text, "--no-header", "--row-labels", "--missing", "nan") == [[NAN, NAN], [1, 2]]


def test_skip_drops_no_row_that_has_a_value(read_back):
    assert "give --missing nan instead" in read_back("t.csv", "1,2\n3,\n", "--missing", "skip")[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1.5,2\n3\n", "line 2 has 1 value,"),
        ("1.5,2\n3,4,5\n", "line 2 has 3 values"),
        ("a,b\n$1,$2\n3,4\n", "'$1'"),
        ("a,b\n1,2\nx,4\n", "'x'"),
        ("a,b\n1,\n2,x\n", "'x'"),
        ("0,1\n2,x\n", "'x'"),
        ("temp\nERR\n3\n", "'ERR'"),
        ("a,b\nkg,m\n1,2\n", "delete this one"),
        ("a,note\n1,fine\n2,\n", "delete it if it holds notes"),
        ("1,5;2\n1.5;2\n", "in one way"),
        ('1,2\n"3,4\n', "line 2 has a quoted cell"),
        (",a\nx,1\n# y,2\n", "line 3 could be a comment"),
        (",a\n0,1\n#1,2\n", "line 3 could be a comment"),
        ("1e400\n", "'1e400'"),
        ("a,b\n", "no numbers"),
        ("", "no numbers"),
        ("1,2\n#SPILL!,4\n", "'#SPILL!'"),
        ("1,2\n###,4\n", "'###'"),
        ("4\n#DIV/0!\n", "'#DIV/0!'"),
        ("1,2".encode("utf-16"), "not UTF-8"),
    ],
)
def test_no_option_is_offered_where_none_would_help(read_back, content, message):
    status, said = read_back("t.csv", content)
    assert status == 2 and message in said and "--" not in said


@pytest.mark.parametrize("values", [[0, 2, 1], [[0, 1], [2, 3]]])
def test_a_result_that_looks_like_a_header_reads_back(run, tmp_path, values):
    run("Abs", f"x={values}", "-o", "t.csv")
    assert run("Abs", "x=@t.csv")["y"]["data"] == values
    assert np.loadtxt(tmp_path / "t.csv", int, delimiter=",").tolist() == values


def test_csv_numbers_are_literals_and_one_column_is_a_vector_where_that_fits(run, read_back, tmp_path):
    assert read_back("t.csv", f"2024\n{2**53 + 1}\n1\n", "--header") == [2**53 + 1, 1]
    (tmp_path / "column.csv").write_text("1\n0\n")
    np.save(tmp_path / "m.npy", np.float32(MATRIX))
    assert run("InvertPermutation", "x=@column.csv")["y"]["shape"] == [2]
    assert run("BatchMatMulV2", "x=@m.npy", "y=@column.csv")["output"] == {
        "dtype": "float32",
        "shape": [2, 1],
        "data": [[1.5], [0]],
    }
    assert run("Mul", "x=@m.npy", "y=@column.csv")["z"]["data"] == [[1.5, -2], [0, 0]]
    assert run("Mul", "x=@m.npy", "y=@column.csv:vector")["z"]["data"] == [[1.5, 0], [0, 0]]
    assert run("Mul", 'x={"dtype":"int8","data":[[1,2],[3,4]]}', "y=@column.csv")["z"]["data"] == [[1, 2], [0, 0]]
    assert run("SparseDenseCwiseMul", "sparse=@m.npy", "dense=@column.csv")["output"]["data"] == [1.5, -2, 0]
    assert run("Transpose", "x=@column.csv", "perm=[1,0]")["y"]["shape"] == [1, 2]

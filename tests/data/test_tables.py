import codecs
import io
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

CLEAN = """\
length,weight,kind
5.5,1381.25,sick
-6.25,2673,well
0.125,-939.5,well
3,40000.75,sick
"""
X = [[5.5, 1381.25], [-6.25, 2673], [0.125, -939.5], [3, 40000.75]]
Y = ["sick", "well", "well", "sick"]
HEADER, *ROWS = CLEAN.splitlines()
BODY = "\n".join(ROWS) + "\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def with_index(name, labels):
    return "".join(f"{i}{line}\n" for i, line in zip([name, *labels], [HEADER, *ROWS], strict=True))


SILENT = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": each_line(lambda line: "".join(f"{c:>12}" for c in line.split(","))),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": each_line(
        lambda line: ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))
    ),
    "thousands with spaces": EUROPEAN.replace("40000", "40\u00a0000").replace("1381", "1 381"),
    "thousands with points": EUROPEAN.replace("40000", "40.000"),
    "thousands with commas": CLEAN.replace("40000.75", '"40,000.75"'),
    "exponents": CLEAN.replace("1381.25", "+1.38125E+03").replace("0.125", ".125e0"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "full-width digits": CLEAN.replace("5.5", "５．５"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": CLEAN.replace("well\n", "well\n\n  \n,,\n"),
    "trailing separators": each_line(lambda line: line + ",,"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "a few rows end in a separator": CLEAN.replace("2673,well", "2673,well,"),
    "most rows end in a separator": each_line(lambda line: line + ",," * ("2673" not in line)),
    "leading separators": each_line(lambda line: "," + line),
    "Excel's hint": "sep=;\n" + EUROPEAN,
    "comments above": "# made on: 1 May, 2020\n# by: nobody\n" * 300 + CLEAN,
    "numpy.savetxt's header": "# " + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big end first": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
}

NOTED = {
    "title": ("Ward 7\n\n" + CLEAN, "line 1"),
    "title with a comma": ("Ward 7, spring\n\n" + CLEAN, "line 1"),
    "title as a sheet saves it": ("Ward 7,,\n,,\n" + CLEAN, "line 1"),
    "title as wide as the table": ("Ward, spring, by day\n\n" + CLEAN, "line 1"),
    "title wider than the table": ("Ward, spring, day, night\n" + CLEAN, "line 1"),
    "title above spaces": ("Ward of 2020 by day\n" + CLEAN.replace(",", " "), "line 1"),
    "details above": ("Version,3\nOperator,nobody\n" + CLEAN, "line 2"),
    "units below the names": (f"{HEADER}\ncm,g,\n{BODY}", "line 2"),
    "pandas's index": (with_index(",", ["0,", "1,", "5,", "3,"]), "index"),
    "pandas's index, saved twice": (
        with_index(",Unnamed: 0,", ["0,0,", "1,1,", "2,2,", "3,3,"]),
        "2",
    ),
    "a column named index": (with_index("index,", ["0,", "1,", "2,", "3,"]), "index"),
    "R's row numbers": (with_index("", ['"1",', '"2",', '"3",', '"4",']), "index"),
    "R's row names": (with_index("", ["a,", "b,", "c,", "d,"]), "index"),
    "letter case": (CLEAN.replace("75,sick", "75,SICK"), "SICK"),
    "a comment among the rows": (CLEAN.replace("3,4", "# 1,2,well\n3,4"), "#"),
    "thousands that could be decimals": (EUROPEAN.replace("2673", "2.673"), "read as 2673"),
}


@pytest.mark.parametrize("content", SILENT.values(), ids=SILENT)
def test_a_variant_reads_as_the_clean_file_with_nothing_assumed(read, content):
    data = read(content)
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)
    assert (data.feature_names, data.label_name, data.notes) == (("length", "weight"), "kind", ())


@pytest.mark.parametrize(("content", "noted"), NOTED.values(), ids=NOTED)
def test_a_variant_reads_as_the_clean_file_and_says_what_was_assumed(read, content, noted):
    data = read(content)
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)
    assert data.feature_names == ("length", "weight")
    assert any(noted in note for note in data.notes)


@pytest.mark.parametrize("top", ["", "Ward 7\n", "0,1,2\n", "400,410.5,class\n"])
def test_no_row_is_lost_or_gained_when_the_names_are_absent_or_numbers(read, top):
    data = read(top + BODY)
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)


def test_the_label_column_may_bear_the_name_of_a_class(read):
    assert read(CLEAN.replace("kind", "sick")).y.tolist() == Y


def test_a_windows_encoding_keeps_accented_names_and_says_so(read):
    data = read(CLEAN.replace("sick", "blessé").replace("weight", "€").encode("cp1252"))
    assert (data.y[0], data.feature_names[1]) == ("blessé", "€")
    assert "cp1252" in data.notes[0]


def test_what_pandas_writes_is_read_back_to_the_last_bit(read):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)) * 1e3)
    frame["flag"] = frame[0] > 0
    frame["kind"] = ['a, "b"', "c\nd"] * 15
    for options in ({}, {"index": False}, {"sep": ";", "decimal": ","}, {"sep": "\t"}):
        data = read(frame.to_csv(**options), header=True)
        assert np.array_equal(data.X, frame.iloc[:, :4].to_numpy(float))
        assert data.y.tolist() == frame["kind"].tolist()


REFUSED = {
    "empty cell": (CLEAN.replace("2673", ""), 'line 3, column "weight": the value is missing'),
    "n/a": (CLEAN.replace("2673", "n/a"), 'line 3, column "weight": "n/a" is a missing value'),
    "NaN": (CLEAN.replace("2673", "NaN"), 'line 3, column "weight"'),
    "infinity": (CLEAN.replace("2673", "-inf"), "not a finite number"),
    "overflow": (CLEAN.replace("2673", "1e999"), "not a finite number"),
    "a unit": (CLEAN.replace("2673", "2673 g"), 'line 3, column "weight": "2673 g" is not a'),
    "true among numbers": (CLEAN.replace("2673", "TRUE"), 'line 3, column "weight"'),
    "an underscore": (CLEAN.replace("2673", "2_673"), "line 3"),
    "a superscript": (CLEAN.replace("2673", "26²"), "line 3"),
    "#N/A is no comment": (CLEAN.replace("-6.25", "#N/A"), 'line 3, column "length"'),
    "missing label": (CLEAN.replace("2673,well", "2673,"), 'line 3, column "kind": there is no'),
    "first row all missing": (f"{HEADER}\nNA,NA,other\n{BODY}", 'line 2, column "length"'),
    "first row all text": (f"{HEADER}\nlong,heavy,sick\n{BODY}", 'line 2, column "length"'),
    "first row empty but for its label": (f"{HEADER}\n,,sick\n{BODY}", 'line 2, column "length"'),
    "no header, first row missing": (f"?,?,sick\n{BODY}", "line 1, column 1"),
    "no header, text in the first row": (f"tall,7,sick\n{BODY}", "give --header"),
    "short row": (CLEAN.replace("2673,", ""), "line 3: it has 2 values, but the table has 3"),
    "short first row": (f"1,sick\n{BODY}", "line 1: it has 2 values"),
    "long row": (CLEAN.replace("2673,", "2673,1,"), "line 3: it has 4 values"),
    "bare decimal commas": ("a,b,y\n1,5,2,x\n3,5,4,z\n1,7,6,x\n", "decimal point"),
    "mixed marks": (EUROPEAN.replace("5,5", "5.5"), 'line 2, column "length": "5.5"'),
    "repeated header": (CLEAN + CLEAN, "line 6: the header is repeated"),
    "totals": (CLEAN + "Total,43115.5,\n", 'line 6: "Total" begins a row of totals'),
    "open quotation mark": (CLEAN.replace("2673,well", '2673,"well'), "line 3: a cell does not"),
    "header alone": (HEADER, "a header but no rows"),
    "nothing": ("\n \n", "it is empty"),
    "one column": ("y\n1\n0\n", "at least one of features"),
    "word among numbers": ("1,0\n2,1\n3,1\n4,one\n5,0\n", 'line 4, column 2: the label "one"'),
    "JSON": ('{"X": [[1, 2]], "y": [1]}', "JSON"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_fault_is_refused_with_its_place_and_cause(refusal, content, message):
    assert message in refusal(content)


def test_an_ambiguous_comma_is_refused_until_a_flag_settles_it(read, refusal):
    content = "x;y\n1,234;a\n2,500;b\n"
    assert 'line 2, column "x"' in refusal(content)
    assert "--decimal" in refusal(content)
    assert "--decimal" in refusal(content.replace(",", "."))
    assert read(content, decimal=",").X.tolist() == [[1.234], [2.5]]
    assert read(content, decimal=".").X.tolist() == [[1234], [2500]]


def test_an_ambiguous_first_row_is_refused_until_a_flag_settles_it(read, refusal):
    content = "0,1,2\n5,3,1\n4,4,2\n"
    assert "--header or --no-header" in refusal(content)
    assert read(content, header=True).y.tolist() == [1, 2]
    assert read(content, header=False).y.tolist() == [2, 1, 2]


def test_a_comma_in_quotes_does_not_hide_that_spaces_separate(read):
    assert read('a b y\n1.5 2 "x, 0"\n2.5 4 "x, 1"\n').y.tolist() == ["x, 0", "x, 1"]


def test_any_separator_can_be_named(read):
    assert read(CLEAN.replace(",", ":"), separator=":").X.tolist() == X


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("10 9 10 9.0", [10, 9, 10, 9]),
        ("+1 -1 1 -1.0", [1, -1, 1, -1]),
        ("0.5 2 2 0.5", [0.5, 2, 2, 0.5]),
        ("yes YES no yes.", ["yes", "yes", "no", "yes"]),
        ("A a a A", ["A", "a", "a", "A"]),
        ("A a B c", ["A", "a", "B", "c"]),
        ("7 other other 7", ["7", "other", "other", "7"]),
        ("é e\u0301 none none", ["é", "é", "none", "none"]),
    ],
)
def test_labels_are_numbers_if_all_are_and_else_words_in_any_case(read, labels, expected):
    rows = "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels.split()))
    assert read("x,kind\n" + rows).y.tolist() == expected


def test_the_line_of_a_misspelt_label_is_noted(read):
    assert "line 6" in read(CLEAN + "1,2,wel\n").notes[0]


@pytest.mark.parametrize("label", ["length", "LENGTH", "1", 1, -3])
def test_the_label_is_found_by_name_or_by_position(read, label):
    data = read(CLEAN, label=label, drop=["kind"], regression=True)
    assert (data.y.tolist(), data.X.tolist()) == ([row[0] for row in X], [row[1:] for row in X])


def test_an_unknown_column_lists_the_known_ones(refusal):
    assert 'no column "hue". Give one of "length", "weight", "kind"' in refusal(CLEAN, label="hue")
    assert "position from 1 to 3" in refusal(CLEAN, drop=[0])


def test_regression_needs_numbers_for_labels(refusal):
    assert "real targets" in refusal(CLEAN, regression=True)


def test_an_id_is_kept_with_a_note_until_it_is_dropped(read):
    content = "id,x,y\n" + "".join(f"{i},{i * i},{i % 2}\n" for i in range(12))
    assert read(content).X.shape == (12, 2)
    assert '--drop "id"' in read(content).notes[0]
    assert read(content, drop=["id"]).X.tolist() == [[i * i] for i in range(12)]


@pytest.mark.parametrize(
    ("name", "values", "noted"),
    [
        ("id", [7, 3, 9, 1], True),
        ("PatientID", [7, 3, 9, 1], True),
        ("row", [*range(5), *range(6, 13)], True),
        ("acid", [7, 3, 9, 1], False),
        ("age", [k * k for k in range(12)], False),
    ],
)
def test_an_id_is_noted_by_its_name_or_because_it_counts(read, name, values, noted):
    data = read(f"{name},x,y\n" + "".join(f"{v},{v}.5,{i % 2}\n" for i, v in enumerate(values)))
    assert any("--drop" in note for note in data.notes) == noted


@pytest.mark.parametrize("word", ["blessé", "€", "µg ±", "Größe"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_word_far_down_a_file_keeps_its_letters(read, word, encoding):
    assert read(("1,a\n2,b\n" * 800 + f"3,{word}\n").encode(encoding)).y[-1] == word


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_table_full_of_signs_keeps_them(read, encoding):
    assert read(("x\ty\n" + "1\t€\n2\tµ ±\n" * 9).encode(encoding)).y[:2].tolist() == ["€", "µ ±"]


def test_a_likelier_label_column_is_pointed_out(read):
    assert "--label class" in read("class,a,b\n1,2.5,0\n0,3.5,1\n").notes[0]


def test_data_for_a_model_may_lack_labels_and_is_matched_by_name(read, refusal):
    assert read("1,2\n3,4\n", columns=2).labelled is False
    assert read("1\n3\n", columns=1).X.tolist() == [[1], [3]]
    assert read(CLEAN, columns=2).y.tolist() == Y
    swapped = read(CLEAN, feature_names=["Weight", "length"])
    assert (swapped.X.tolist(), swapped.y.tolist()) == ([row[::-1] for row in X], Y)
    assert 'needs the column "height"' in refusal(CLEAN, feature_names=["length", "height"])
    assert read(CLEAN, feature_names=["length"], label_name="kind").y.tolist() == Y
    assert not read(CLEAN, feature_names=["length", "weight"], label_name="state").labelled
    assert "needs 5" in refusal(CLEAN, columns=5)


# Halfway between two binary64 numbers, or a digit away from it, where a sloppy parser errs.
HARD = [
    "9007199254740993",
    "9007199254740993.0000000000000000001",
    "2.2250738585072011e-308",
    "1.00000000000000011102230246251565404236316680908203126",
    "0.1234567890123456789",
    "8.41e21",
    "4.9e-324",
]


@pytest.mark.parametrize("row", ["{},{}\n", "{1} 1:{0}\n"], ids=["CSV", "LIBSVM"])
def test_numbers_are_correctly_rounded_in_every_part_of_a_file(read, row):
    data = read("".join(row.format(text, i % 2) for i, text in enumerate(HARD * 90)))
    assert data.X[:, 0].tolist() == [float(Fraction(text)) for text in HARD * 90]


@pytest.mark.parametrize(
    "name",
    [
        "clean",
        "decimal commas",
        "aligned with spaces",
        "CRLF",
        "spaces after commas",
        "empty rows",
        "thousands with spaces",
        "trailing separators",
        "a few rows end in a separator",
        "most rows end in a separator",
    ],
)
def test_a_long_file_reads_as_its_top_does(read, name):
    header, *rows = io.StringIO(SILENT[name], newline="").readlines()
    data = read(header + "".join(rows * 200))
    assert (data.X.tolist(), data.y.tolist()) == (X * 200, Y * 200)


@pytest.mark.parametrize(
    "fault", ["1,nan,sick", "1,,sick", "1,2,", "1,2", "1,2,3,sick", "1,x,sick"]
)
def test_a_fault_deep_in_a_file_has_its_line(refusal, fault):
    content = CLEAN + BODY * 200 + "\n" + '1,2,"two\nlines"\n' + BODY * 5 + fault + "\n" + BODY * 5
    assert f"line {content.splitlines().index(fault) + 1}" in refusal(content)


def test_a_nan_in_an_early_block_is_a_gap_in_its_own_column_only(read):
    data = read(CLEAN + BODY * 200 + "1,nan,sick\n" + BODY * 20_000, missing="mean")
    assert data.X[804].tolist() == pytest.approx([1, np.mean(X, axis=0)[1]])
    assert np.delete(data.X, 804, axis=0).tolist() == X * 20_201


def test_a_row_of_megabytes_is_read(read):
    values = np.random.default_rng(0).normal(size=(2, 1200))
    rows = (",".join(f"{v:.999f}" for v in row) + f",{i}\n" for i, row in enumerate(values))
    assert np.array_equal(read("".join(rows), separator=",").X, values)


def test_untidy_rows_and_cells_of_several_lines_may_lie_across_blocks(read, refusal):
    long = "x" * 150
    content = CLEAN + f'1,2,"{long}\n\nb"\n\n' * 8000 + f"3,4,{long}\n" * 16000
    data = read(content)
    assert data.y.tolist() == Y + [f"{long}\n\nb"] * 8000 + [long] * 16000
    assert f"line {5 + 32000 + 16000 + 1}" in refusal(content + "5,,well\n")


def test_rows_keep_their_places_in_a_large_file_with_one_very_long_line(read, refusal):
    rows = [f"{i}.5,{-i},{'ab'[i % 2]}\n" for i in range(150_000)]
    rows[100_000] = rows[100_000].replace(",a", "," + " " * 100_000 + "a")
    data = read("".join(rows))
    assert data.X.tolist() == [[i + 0.5, -i] for i in range(150_000)]
    assert data.y.tolist() == ["a", "b"] * 75_000
    assert "line 150001" in refusal("".join(rows) + "inf,1,a\n")


def test_bytes_that_windows_leaves_undefined_still_keep_classes_apart(read):
    data = read(b"x,y\n1.5,a\x81\n2.5,b\x8d\n3.5,a\x81\n")
    assert data.y[0] == data.y[2] != data.y[1]
    assert "latin" in data.notes[0]


def test_a_point_far_below_decimal_commas_marks_thousands(read):
    assert read("x;y\n" + "1,5;a\n2,5;b\n" * 400 + "1.234;a\n").X[-1, 0] == 1234


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_refused_with_the_cause(refusal, encoding):
    assert "UTF-16 with no byte-order mark" in refusal(CLEAN.encode(encoding))

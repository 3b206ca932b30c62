import re

import numpy as np
import pandas as pd
import pytest

from tikhonov import InputError, Instance, TikhonovClassifier, fit
from tikhonov.data import load

KEEL = "@relation r\n@attribute a real [0, 9]\n@attribute b {{0, 1}}\n{}\n@data\n5,1\n7,0\n"


TABLE = "hue,x,y\nred,1.5,a\nblue,2,b\nred,3,b\nblue,4,a\n"
GAPS = "hue,x,y\nred,1,a\nblue,?,b\n,3,b\nred,8,a\nred,4,\nblue,4,b\n"


def test_a_column_of_categories_becomes_a_column_for_each_value(read):
    data = read(TABLE.replace("red,3", "RED,3").replace("blue,4", "red,4"))
    assert data.X.tolist() == [[0, 1, 1.5], [1, 0, 2], [0, 1, 3], [0, 1, 4]]
    assert data.feature_names == ("hue=blue", "hue=red", "x")
    assert (data.column_names, data.categories) == (("hue", "x"), (("blue", "red"), ()))
    assert '"hue" (2 values)' in data.notes[-1]


@pytest.mark.parametrize(
    "top", ["", "u,v,w\n", "Votes\n\nu,v,w\n", "Votes\n", "0,1,2\n", "u,v,yes\n"]
)
def test_a_table_of_words_alone_loses_and_gains_no_row(read, top):
    data = read(top + "a,x,yes\na,y,no\nb,x,yes\nb,y,no\n")
    assert data.X.tolist() == [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]]
    assert data.y.tolist() == ["yes", "no", "yes", "no"]


def test_numbers_among_the_words_of_a_category_do_not_make_spaces_the_separator(read):
    data = read("u,age,y\n" + "a,5 to 10 years,yes\nb,0 to 5 years,no\n" * 2)
    assert data.categories == (("a", "b"), ("0 to 5 years", "5 to 10 years"))


def test_a_header_repeated_among_words_is_no_category(refusal):
    assert "line 6" in refusal("u,v,w\na,x,yes\na,y,no\nb,x,yes\nb,y,no\n" * 2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("missing", ["drop", "mean"])
def test_every_kind_of_table_gives_what_pandas_gives(read, seed, missing):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=60), "hue": rng.choice(["r", "g", "b"], 60)})
    frame = frame.mask(rng.random(frame.shape) < 0.1).assign(y=rng.choice(["no", "yes"], 60))
    kept = frame.dropna() if missing == "drop" else frame
    expected = pd.concat(
        [kept.x, pd.get_dummies(kept.hue, dtype=float).mask(kept.hue.isna())], axis=1
    )
    expected = expected.fillna(expected.mean())
    european = frame.to_csv(index=False, sep=";", decimal=",", na_rep="NA")
    files = (
        frame.to_csv(index=False),
        european,
        frame.set_axis(frame.index[::-1] ** 2).to_parquet(),
    )
    for data in (load(frame, missing=missing), *(read(file, missing=missing) for file in files)):
        np.testing.assert_allclose(data.X, expected, rtol=1e-12)
        assert data.y.tolist() == kept.y.tolist()


def test_a_gap_is_an_error_until_an_option_says_what_to_do(read, refusal):
    assert re.search(r'line 3, column "x".*--missing drop.*missing="drop"', refusal(GAPS))
    dropped, filled = read(GAPS, missing="drop"), read(GAPS, missing="mean")
    assert (dropped.rows.tolist(), dropped.describe()["sampled"]) == ([0, 3, 5], False)
    assert "3 of 6" in dropped.notes[0]
    assert filled.X[1:3].tolist() == [[1, 0, 4], [0.5, 0.5, 3]]
    assert ("1 of 6" in filled.notes[0], filled.notes[-1][-3:]) == (True, " 2.")
    assert set(read(GAPS, missing="drop", sample=2).rows) < {0, 3, 5}
    assert "'drop' or 'mean'" in refusal(GAPS, missing="median")
    assert "every row" in refusal("a,b,y\n1,,0\n,2,1\n", missing="drop")


@pytest.mark.parametrize("missing", [None, "drop", "mean"])
@pytest.mark.parametrize(
    "cells",
    [
        "1,2,oops,2",
        "1,inf,2,2",
        "$5,$7,$5,$7",
        "9 cm,9 cm,7 cm,7 cm",
        "ann,bo,cy,di",
        "2020-01-02,2020-01-02,2020-01-03,2020-01-03",
    ],
)
def test_stray_words_units_dates_and_names_are_neither_categories_nor_gaps(refusal, cells, missing):
    rows = "".join(f"{i}.5,{cell},{i % 2}\n" for i, cell in enumerate(cells.split(",")))
    assert 'column "v"' in refusal("x,v,y\n" + rows, missing=missing)


def test_a_column_is_read_as_categories_when_it_is_declared_so(read, refusal):
    content = "doors,y\n2,a\n4,b\n5more,a\n2,b\n"
    assert "--categorical doors" in refusal(content)
    assert read(content, categorical="doors").categories == (("2", "4", "5more"),)
    assert "cannot be a feature" in refusal(content, categorical="y")


def test_one_error_lists_every_column_of_names_or_tickets(read, refusal):
    rows = (f"P{'x' * i},{'mf'[i % 2]},{'PC ' * (i == 7)}{i},{i % 3}\n" for i in range(12))
    content = "name,sex,my ticket,y\n" + "".join(rows)
    assert refusal(content).endswith("--drop name --drop 3")
    assert read(content, drop=["name", "3"]).feature_names == ("sex=f", "sex=m")


def test_a_models_categories_are_kept_and_an_unseen_one_is_named(read, refusal):
    model = {"categories": (("blue", "red"), ("big", "small"))}
    assert read("Red,big\n", **model).X.tolist() == [[0, 1, 1, 0]]
    message = refusal("red,big\ngreen,big\n", **model)
    assert 'line 2, column 1: the model has not seen the category "green"' in message


def arff(kind, *rows):
    return f"@relation r\n@attribute x real\n@attribute k {kind}\n@data\n" + "\n".join(rows)


@pytest.mark.parametrize(
    "values", ["1.1,1.10,2", "Aa,aa,BB", "Na,K", "missing,present", "2,3,4,5more"]
)
@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_an_arff_declaration_is_believed(read, values, separator):
    words = values.split(",")
    content = arff(f"{{{values}}}", *(f"{i}{separator}{word}" for i, word in enumerate(words)))
    assert read(content).y.tolist() == words
    assert read(content, label="x").X.tolist() == np.eye(len(words)).tolist()


def test_an_arff_value_has_its_column_even_if_no_row_has_it(read):
    data = read(arff("{c, 'a\\tb', z}", "0,'a\\tb'", "1,c"), label="x")
    assert (data.categories, data.X.tolist()) == ((("c", "a\tb", "z"),), [[0, 1, 0], [1, 0, 0]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,c", "not among the declared"),
        ("2,NA", "not among"),
        ("2,a {2}", "weight"),
        ("2,<null>", "--missing"),
        ("2,?", "--missing"),
        ("2", "1 values"),
    ],
)
def test_an_arff_row_makes_no_new_class(refusal, row, message):
    assert re.search(f"line 7.*{message}", refusal(arff("{a,b}", "0,a", "1,b", row)))


def test_keels_inputs_and_outputs_are_skipped_only_if_the_label_is_last(tmp_path):
    path = tmp_path / "t.dat"
    path.write_text(KEEL.format("@inputs a\n@outputs b"))
    assert (load(path).y.tolist(), load(path).notes) == ([1, 0], ())
    path.write_text(KEEL.format("@inputs b\n@output a"))
    with pytest.raises(InputError, match="--label"):
        load(path)
    assert load(path, label="a").y.tolist() == [5, 7]


def test_an_arff_name_may_have_an_apostrophe(read):
    content = "@relation Tom's\n@attribute Ann's real\n@attribute y {u,v}\n@data\n1,u\n3,v\n"
    assert read(content).feature_names == ("Ann's",)


def test_a_feature_declared_with_numbers_is_numbers_unless_the_user_says_not(read):
    content = "@relation r\n@attribute a {3,1,2}\n@attribute y {u,v}\n@data\n1,u\n3,v\n"
    assert read(content).X.tolist() == [[1], [3]]
    assert "--categorical" in read(content).notes[0]
    assert read(content, categorical=["a"]).X.tolist() == [[0, 1, 0], [1, 0, 0]]
    assert read(content.replace("1,2}", "1,1.0}")).categories == (("3", "1", "1.0"),)


FRAME = pd.DataFrame({"x": [1.0, 2, 3, 4], "hue": [*"rgrg"], "size": pd.Categorical([3, 1, 1, 3])})


def test_an_instance_encodes_a_frames_words_and_keeps_its_numbers():
    instance = Instance(FRAME, [0, 1, 0, 1], "linear")
    assert instance.X.tolist() == [[1, 0, 1, 3], [2, 1, 0, 1], [3, 0, 1, 1], [4, 1, 0, 3]]
    assert fit(instance).predict(FRAME.iloc[1:2, ::-1]).tolist() == [1]
    with pytest.raises(InputError, match="row 0, column 'hue': 'b' is not among the categories"):
        fit(instance).predict(FRAME.assign(hue="b"))


@pytest.mark.parametrize("columns", [["x"], ["hue"], ["x", "hue"]])
@pytest.mark.parametrize("make", [Instance, TikhonovClassifier().fit])
def test_a_gap_in_a_frame_names_its_place_and_the_option(make, columns):
    frame = pd.concat([FRAME, FRAME], ignore_index=True)[columns]
    frame.loc[2, columns[-1]] = None
    with pytest.raises(InputError, match=f"row 2, column '{columns[-1]}'.*missing='drop'"):
        make(frame, [0, 1] * 4)


def test_categories_that_are_numbers_stay_categories_in_a_parquet_file(tmp_path):
    frame = pd.DataFrame({"dose": pd.Categorical([30, 10, 20, 10]), "y": [0, 1, 0, 1]})
    frame.to_parquet(tmp_path / "doses.parquet")
    for data in map(load, (frame, tmp_path / "doses.parquet")):
        assert data.feature_names == ("dose=10", "dose=20", "dose=30")
        assert data.X.tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0], [1, 0, 0]]


def test_a_frame_may_have_sparse_and_big_endian_columns():
    frame = pd.get_dummies(pd.Series(list("abab")), sparse=True)
    frame["gaps"] = pd.arrays.SparseArray([0, 2.5, 0, 0], fill_value=0)
    frame["x"], frame["y"] = np.array([1, 2, 3, 4], ">f8"), np.array([0, 1, 0, 1], ">i4")
    data = load(frame)
    assert data.X.tolist() == [[1, 0, 0, 1], [0, 1, 2.5, 2], [1, 0, 0, 3], [0, 1, 0, 4]]
    assert data.y.tolist() == [0, 1, 0, 1]

import pytest

from tikhonov import InputError
from tikhonov.data import load

KEEL = "@relation r\n@attribute a real [0, 9]\n@attribute b {{0, 1}}\n{}\n@data\n5,1\n7,0\n"


def test_every_column_of_text_is_named_at_once(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("hue,x,my town,ok,y\nred,1,Rome,true,1\nblue,2,Oslo,false,0\n")
    with pytest.raises(InputError, match=r"2 columns hold only text.* --drop hue --drop 3$"):
        load(path)
    assert load(path, drop=["hue", "3"]).X.tolist() == [[1, 1], [2, 0]]


def test_keels_inputs_and_outputs_are_skipped_only_if_the_label_is_last(tmp_path):
    path = tmp_path / "t.dat"
    path.write_text(KEEL.format("@inputs a\n@outputs b"))
    assert (load(path).y.tolist(), load(path).notes) == ([1, 0], ())
    path.write_text(KEEL.format("@inputs b\n@output a"))
    with pytest.raises(InputError, match="--label"):
        load(path)
    assert load(path, label="a").y.tolist() == [5, 7]

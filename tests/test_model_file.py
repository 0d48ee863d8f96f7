import json
from pathlib import Path

import pytest
import systems
from numpy.testing import assert_allclose

from clearfis import ClearfisError, XANFISRegressor, load
from clearfis.files import atomic_write

GOLDEN = Path(__file__).with_name("golden")


def test_a_saved_system_comes_back_equal(plant, tmp_path):
    for system in (systems.additive(), XANFISRegressor(order=1, max_epochs=20).fit(*plant).system_):
        system.save(tmp_path / "model.json")
        assert load(tmp_path / "model.json") == system
        assert str(load(tmp_path / "model.json")) == str(system)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "version 99.*Upgrade"),
        (lambda text: text.replace('"term": "low"', '"term": "lo"'), "rule 2.*no term 'lo'"),
        (lambda text: text.replace('"baseline"', '"base"'), "unknown field `base`"),
        (lambda text: text.replace('"value": 10', '"value": "ten"'), r"rules\[0\]"),
        (lambda text: text.replace('"left": 0', '"left": 7'), "corners"),
        (lambda text: '{"a": 1}', "not a clearfis model"),
        (lambda text: '{"model":' + "[" * 100_000, "nested too deeply"),
    ],
)
def test_a_damaged_file_names_the_cause(tmp_path, edit, message):
    path = tmp_path / "model.json"
    systems.additive().save(path)
    path.write_text(edit(path.read_text()))
    with pytest.raises(ClearfisError, match=message):
        load(path)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.model.json")), ids=lambda path: path.name)
def test_files_of_every_released_version_open_whole_and_predict_the_same(path, tmp_path):
    """These files are never regenerated. A new format version adds its own beside them."""
    model, case = load(path), json.loads(path.with_name(path.name.replace(".model", ".case")).read_text())
    model.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())
    found = model.evaluate(case["rows"]) if "rows" in case else [model.update(x) for x in case["readings"]]
    assert_allclose(found, case["expected"], rtol=1e-9)

import json
from collections import Counter
from functools import reduce
from itertools import chain, zip_longest
from pathlib import Path

import msgspec
import pytest
import systems
from numpy.testing import assert_allclose

from clearfis import ADONiSForecaster, ClearfisError, CompactForecaster, CompactRegressor, XANFISRegressor, export, load
from clearfis.files import atomic_write
from clearfis.forecast import mackey_glass
from clearfis.store import forecasters, v1
from clearfis.store.conversion import Converter
from clearfis.store.model_file import VERSION
from clearfis.system.value import Value

# Release 0.1.0 took a centroid on 2,000 points, which came this near to the exact one.
_ERROR_OF_THE_OLD_GRID = 1e-7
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
        (lambda text: text.replace(f'"version": {VERSION}', '"version": 99'), "version 99.*Upgrade"),
        (lambda text: text.replace('"term": "low"', '"term": "lo"'), "rule 2.*no term 'lo'"),
        (lambda text: text.replace('"baseline"', '"base"'), "unknown field `base`"),
        (lambda text: text.replace('"value": 10', '"value": "ten"'), r"rules\[0\]"),
        (lambda text: text.replace('"left": 0', '"left": 7'), r"corners.*inputs\[0\]\.terms\[1\]"),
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


@pytest.mark.parametrize("suffix", [".json", ".c", ".onnx"])
def test_no_file_holds_the_levels_of_a_column_that_no_rule_uses(plant, tmp_path, suffix):
    X, y = plant
    X = X.assign(owner=[f"Secret {n % 40}" for n in range(400)], shift=["Secret day", "Secret night"] * 200)
    system = CompactRegressor().fit(X, y + 30 * (X["shift"] == "Secret day")).system_
    while on_shift := [n for n, rule in enumerate(system.rules, 1) if "shift" in {c.input for c in rule.conditions}]:
        system = system.drop_rule(on_shift[0])
    export(system, tmp_path / f"m{suffix}")
    assert b"Secret" not in (tmp_path / f"m{suffix}").read_bytes()


def test_a_rule_may_name_a_level_that_the_model_has_forgotten(plant):
    X, y = plant
    X = X.assign(owner=["a", "b", "c", "d"] * 100)
    system = CompactRegressor(2).fit(X, y).system_
    edited = system.add_rule("IF owner is b THEN power +5")
    assert_allclose(edited.predict(X) - system.predict(X), 5 * (X.owner == "b"), atol=1e-9)
    assert not any("owner" in note for notes in edited.explain(X).notes for note in notes)


def test_an_old_file_loses_such_levels_when_it_is_saved_again(tmp_path):
    content = json.loads((GOLDEN / "v2_compact.model.json").read_text())
    content["model"]["inputs"].append({"kind": "categorical", "name": "owner", "levels": ["Secret"]})
    content["model"]["importances"].append(0.0)
    (tmp_path / "old.json").write_text(json.dumps(content))
    load(tmp_path / "old.json").save(tmp_path / "new.json")
    assert "owner" in (saved := (tmp_path / "new.json").read_text()) and "Secret" not in saved


def leaves(node, place=()):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, (*place, key))
    else:
        yield place, node


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.model.json")), ids=lambda path: path.name)
def test_files_of_every_released_version_open_whole_and_predict_the_same(path, tmp_path):
    """These files are never regenerated. A new format version adds its own beside them."""
    model, case = load(path), json.loads(path.with_name(path.name.replace(".model", ".case")).read_text())
    model.save(tmp_path / "again.json")
    old, new = (json.loads(file.read_text()) for file in (path, tmp_path / "again.json"))
    old_state, new_state = (file["model"].pop("state", {}) for file in (old, new))
    assert Counter(chain(*old_state.values())) <= Counter(chain(*new_state.values()))
    if unused := {v["name"] for v in new["model"].get("inputs", ()) if v.get("partial")}:
        assert not unused & {variable.name for variable in model.used_inputs}
        old["model"]["inputs"] = [{"name": v["name"]} if v["name"] in unused else v for v in old["model"]["inputs"]]
        old["model"]["distributions"] = [own for own in old["model"]["distributions"] if own["input"] not in unused]
    assert new["version"] == VERSION and dict(leaves(old["model"])).items() <= dict(leaves(new["model"])).items()
    if "rows" in case:
        found = model.evaluate(case["rows"])
    elif old["kind"] == "run":
        found = model.to_frame().forecast
    else:
        found, known = [], None
        for step in (step if isinstance(step, dict) else {"reading": step} for step in case["readings"]):
            # These forecasts were for known inputs that keep their last values.
            known = step.get("known", known)
            found.append(model.update(**step, known_next=known))
    assert_allclose(
        found, case["expected"], rtol=_ERROR_OF_THE_OLD_GRID if path.name.startswith("v1_mamdani") else 1e-9
    )


def test_migration_reads_a_forecasters_parameters_off_what_was_fitted():
    for name, kind in (("filter", CompactForecaster), ("adonis", ADONiSForecaster)):
        forecaster = load(GOLDEN / f"v1_{name}.model.json")
        old = forecaster.fitted_
        assert type(forecaster) is kind and forecaster.lags == old.lags and forecaster.system is None
        if kind is CompactForecaster:
            assert forecaster.memory == len(old.fuzzifier.by_lag)
        else:
            new = forecaster.fit(mackey_glass(100)).fitted_
            assert (new.fuzzifier, new.system.inference) == (old.fuzzifier, old.system.inference)
            assert len(new.system.outputs[0].terms) == len(old.system.outputs[0].terms)


def test_each_record_has_every_field_of_its_class_with_the_same_default():
    def defaults(kind):
        return dict(zip_longest(kind.__struct_fields__[::-1], kind.__struct_defaults__[::-1], fillvalue="required"))

    for record, live in forecasters.CLASSES.items():
        assert defaults(record) == defaults(live), live


def test_the_order_of_a_classs_fields_means_nothing():
    class Swapped(Value, frozen=True):
        width: float
        center: float

    converter, text = Converter({v1.Gaussian: Swapped}), b'{"kind":"gaussian","center":1.0,"width":2.0}'
    assert converter.to_live(msgspec.json.decode(text, type=v1.Gaussian)) == Swapped(center=1.0, width=2.0)
    assert msgspec.json.encode(converter.to_record(Swapped(center=1.0, width=2.0))) == text


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.model.json")), ids=lambda path: path.name)
def test_every_field_of_a_golden_file_comes_back_under_its_own_name(path):
    stored, model = json.loads(path.read_text())["model"], load(path)
    if "members" in stored:
        stored, model = stored["members"][0]["forecaster"], model.example.forecaster
    if "fitted" in stored:
        stored, model = stored["fitted"], model.fitted_
    renamed = {"wander": "process_variance", "rule_wander": "rule_variance"}
    for place, value in leaves(stored):
        *parents, last = (renamed.get(key, key) for key in place)
        owner = reduce(lambda node, key: node[key] if isinstance(key, int) else getattr(node, key), parents, model)
        if last == "kind" and not hasattr(owner, "kind"):
            assert value.replace("_", "").replace("term", "is") in type(owner).__name__.lower(), place
        else:
            assert (owner[last] if isinstance(last, int) else getattr(owner, last)) == value, place

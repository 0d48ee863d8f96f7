"""A 25-rule Mamdani PI controller: the time of a step beside other libraries', and what tuning gains.

Each peer is timed if it is installed: pip install simpful scikit-fuzzy networkx, and pip install --no-deps pyfuzzylite,
which asks for NumPy 1 but runs this on NumPy 2.
"""

import sys
import timeit
from importlib.util import find_spec

import numpy as np
from scipy.optimize import differential_evolution

from clearfis import FuzzySystem, export, tune
from clearfis.system import Shoulder, Triangle

LABELS, REACH = ["NB", "NS", "ZE", "PS", "PB"], {"e": 2.0, "de": 0.4, "du": 0.4}
TABLE = [(LABELS[i], LABELS[j], LABELS[np.clip(i + j - 2, 0, 4)]) for i in range(5) for j in range(5)]
CORNERS = {
    name: {label: (reach / 2 * np.arange(n - 3, n)).round(6).tolist() for n, label in enumerate(LABELS)}
    for name, reach in REACH.items()
}
SECONDS = 0.5 * np.arange(1, 201)


def controller():
    terms = {name: {label: Triangle(*own) for label, own in corners.items()} for name, corners in CORNERS.items()}
    for name in ("e", "de"):
        terms[name] |= {"NB": Shoulder(-REACH[name] / 2, -REACH[name]), "PB": Shoulder(REACH[name] / 2, REACH[name])}
    return FuzzySystem.from_rules([f"IF e is {a} AND de is {b} THEN du is {c}" for a, b, c in TABLE], terms, "du")


def response(step, setpoint):
    level, power, before, levels, on_its_way = 0.0, 0.0, 0.0, [], [0.0] * 4
    for _ in SECONDS:
        error = setpoint - level
        power, before = power + step(error, error - before), error
        on_its_way.append(power)
        level += (on_its_way.pop(0) - level) * 0.5 / 10
        levels.append(level)
    return np.array(levels)


def cost(step):
    return sum(0.5 * SECONDS @ np.abs(response(step, setpoint) / setpoint - 1) for setpoint in (1.0, 0.3))


def _fuzzylite():
    import tempfile

    import fuzzylite

    with tempfile.TemporaryDirectory() as folder:
        export(controller(), f"{folder}/pi.fll")
        engine = fuzzylite.FllImporter().from_file(f"{folder}/pi.fll")
    engine.output_variables[0].defuzzifier.resolution = 100

    def step(e, de):
        engine.input_variables[0].value, engine.input_variables[1].value = e, de
        engine.process()
        return np.ravel(engine.output_variables[0].value)[0]

    return step


def _simpful():
    import simpful

    system = simpful.FuzzySystem(show_banner=False, verbose=False)
    for name, corners in CORNERS.items():
        sets = [simpful.TriangleFuzzySet(*own, term=label) for label, own in corners.items()]
        system.add_linguistic_variable(name, simpful.LinguisticVariable(sets, universe_of_discourse=_ends(name)))
    system.add_rules([f"IF (e IS {a}) AND (de IS {b}) THEN (du IS {c})" for a, b, c in TABLE])

    def step(e, de):
        system.set_variable("e", e)
        system.set_variable("de", de)
        return system.Mamdani_inference(["du"], subdivisions=100)["du"]

    return step


def _skfuzzy():
    from skfuzzy import control, trimf

    variables = {}
    for name, corners in CORNERS.items():
        kind = control.Consequent if name == "du" else control.Antecedent
        variables[name] = own = kind(np.linspace(*_ends(name), 103), name)
        for label, places in corners.items():
            own[label] = trimf(own.universe, places)
    rules = [control.Rule(variables["e"][a] & variables["de"][b], variables["du"][c]) for a, b, c in TABLE]
    simulation = control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)

    def step(e, de):
        simulation.inputs({"e": e, "de": de})
        simulation.compute()
        return simulation.output["du"]

    return step


def _ends(name):
    return [-1.5 * REACH[name], 1.5 * REACH[name]]


def _seconds(call):
    call()
    count = timeit.Timer(call).autorange()[0]
    return min(timeit.repeat(call, number=count, repeat=3)) / count


def speed():
    system, places = controller(), np.linspace(-1, 1, 5)
    steps = {"`controller()`": system.controller(), "`predict` on one row": lambda *row: system.predict([row])[0]}
    peers = {"fuzzylite": _fuzzylite, "simpful": _simpful, "skfuzzy": _skfuzzy}
    steps |= {name: made() for name, made in peers.items() if find_spec(name)}
    unit = _seconds(lambda: np.interp(0.3, places, places))
    print("| One step | Output | Time over a scalar `np.interp` |\n" + "|---" * 3 + "|")
    for name, step in steps.items():
        print(f"| {name} | {step(0.3, -0.02):.4f} | {_seconds(lambda step=step: step(0.3, -0.02)) / unit:,.1f} |")
    print(f"| Making a controller | | {_seconds(lambda: controller().controller()) / unit:,.0f} |")


def tuning():
    def linear(most):
        def with_gains(gains):
            return lambda e, de: min(max(gains[0] * de + gains[1] * e, -most), most)

        return with_gains(differential_evolution(lambda gains: cost(with_gains(gains)), [(0, 6), (0, 0.5)], seed=0).x)

    system, pin = controller(), [({"e": 0, "de": 0}, 0)]
    steps = {"As written": system.controller(), "A tuned linear PI": linear(np.inf)}
    steps["The same, within the output's range"] = linear(system.outputs[0].range[1])
    for seed in range(3):
        steps[f"Tuned, seed {seed}"] = tune(system, cost, pin=pin, random_state=seed, verbose=False).controller()
    print("| Controller | Time-weighted error | Offset at the end |\n" + "|---" * 3 + "|")
    for name, step in steps.items():
        print(f"| {name} | {cost(step):.1f} | {abs(response(step, 1.0)[-1] - 1):.0e} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "tuning"):
        {"speed": speed, "tuning": tuning}[part]()

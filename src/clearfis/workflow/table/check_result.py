"""What a check of a model on new rows found, and its words."""

from dataclasses import dataclass
from typing import Any

from clearfis.digits import percent, roughly
from clearfis.learn.diagnostics import drift
from clearfis.system import CategoricalInput, FuzzySystem
from clearfis.system.explain.parts import Part, parts
from clearfis.system.fitted.scorecard import COVERAGE, Scorecard
from clearfis.text.layout import grid, section
from clearfis.text.results import scores
from clearfis.text.rules import listing


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """What a check of a model on new rows found. `print` it to read it.

    Attributes
    ----------
    holds : bool
        The verdict.
    failures : list of str
        Why the model no longer holds.
    scores, promised : dict
        The scores by measure, with the intervals' "coverage". The first is empty without a target.
    moved : dict
        What happened to each input that has moved.
    broken : dict
        The rules that no longer hold, by their printed number, with the multiple of its effect that each has now.
    unfamiliar : float
        The share of rows that are unlike any in training.
    by_output : tuple of Check
        With several outputs, the check of each.

    Examples
    --------
    >>> from clearfis import FuzzySystem
    >>> system = FuzzySystem.from_rules("IF load is heavy THEN wear +4", {"load": {"light": 0, "heavy": 80}}, "wear")
    >>> system.check({"load": [90, 95, 99] * 10}).moved
    {'load': '100% of the rows lie outside the training range.'}
    """

    system: FuzzySystem
    rows: int
    scorecard: Scorecard | None
    moved: dict[str, str]
    broken: dict[int, float]
    unfamiliar: float
    failures: list[str]
    by_output: tuple["Check", ...] = ()

    @property
    def holds(self) -> bool:
        return not self.failures

    @property
    def scores(self) -> dict[str, float]:
        return self.scorecard.ours if self.scorecard else {}

    @property
    def promised(self) -> dict[str, float]:
        promised = self.system.scorecard.ours if self.system.scorecard else {}
        return promised | ({"coverage": COVERAGE} if self.system.has_intervals else {})

    def to_dict(self) -> dict[str, Any]:
        """What `clearfis check --json` prints."""
        names = ("holds", "failures", "rows", "scores", "promised", "moved", "broken", "unfamiliar")
        classes = scores.as_dict(self.scorecard, self.system.classes).get("classes") if self.scorecard else None
        further = {"classes": classes, "outputs": {one.system.target: one.to_dict() for one in self.by_output}}
        return {name: getattr(self, name) for name in names} | {key: value for key, value in further.items() if value}

    def __repr__(self) -> str:
        system = self.system
        if self.by_output:
            return "\n\n".join(f"For {one.system.target}\n\n{one}" for one in self.by_output)
        if self.failures:
            verdict = section(f"The model no longer holds on these {self.rows:,} rows.", self.failures)
        elif self.scorecard is None:
            verdict = f"The inputs of these {self.rows:,} rows are like those in training. No target was given."
        elif self.promised:
            verdict = f"The model still holds on these {self.rows:,} rows."
        else:
            verdict = f"The model promises no score, so those on these {self.rows:,} rows are compared with none."
        inputs = [f"{name}: {words}" for name, words in self.moved.items()] or ["No input has moved."]
        if system.mixtures:
            inputs.append(f"{percent(self.unfamiliar).capitalize()} of the rows are unlike any in training.")
        changed = [
            f"{part_name(part)}{'' if part.input else ', ' + listing.rule_text(system, system.rules[part.rules[0]])}: "
            + effect_now(self.broken[part.rules[0] + 1])
            for part in parts(system)
            if part.rules[0] + 1 in self.broken
        ]
        texts = [verdict, self._score_text(), section("Inputs", inputs), section("What no longer holds", changed)]
        return "\n\n".join(filter(None, texts))

    def _score_text(self) -> str:
        card, classes = self.scorecard, self.system.classes
        if card is None:
            return ""
        header, found, *_ = scores.card_rows(card, None)
        rows = [header, ["on these rows", *found[1:]]]
        if self.promised:
            rows.append(scores.score_rows({"": card.ours, "promised": self.promised})[-1])
        if "coverage" in card.ours:
            for row, cell in zip(rows, ("coverage", f"{card.ours['coverage']:.0%}", f"{COVERAGE:.0%}"), strict=True):
                row.append(cell)
        return "\n\n".join(
            [f"Scores\n{grid(rows)}", *([grid(scores.confusion_rows(card, classes))] if classes else [])]
        )


def part_name(part: Part) -> str:
    return f"The curve of {part.input.name}" if part.input else f"Rule {part.rules[0] + 1}"


def effect_now(ratio: float) -> str:
    if abs(ratio) < 0.25:
        return "its effect has all but gone."
    return "its effect has reversed." if ratio < 0 else f"its effect is now {ratio:.1f} times as large."


def shift_text(system: FuzzySystem, shift: drift.Shift) -> str:
    variable = system.input(shift.input)
    if shift.kind == "outside":
        where = "have an unseen level" if isinstance(variable, CategoricalInput) else "lie outside the training range"
        return f"{percent(shift.share)} of the rows {where}."
    if shift.kind == "values":
        median = f"the median went from {roughly(shift.before, 4)} to {roughly(shift.after, 4)}"
        return f"{median}, and {percent(shift.share)} of the rows have shifted."
    value = "missing"
    if shift.kind == "level" and isinstance(variable, CategoricalInput):
        value = variable.level_at(shift.place)
    return f"it is {value} in {percent(shift.after)} of the rows, against {percent(shift.before)} in training."

"""What people have decided about a system: its constraints, its locked rules, and what was changed by hand."""

from clearfis.system import FuzzySystem, NumericInput
from clearfis.text.layout import in_words


def sentences(system: FuzzySystem) -> list[str]:
    subject = system.target
    if system.classes is not None:
        subject = f"the chance of {system.classes.name} = {system.classes.labels[-1]}"
    result = []
    for direction, verb in ((1, "fall"), (-1, "rise")):
        if names := [v.name for v in system.inputs if isinstance(v, NumericInput) and v.direction == direction]:
            rises = f"{names[0]} rises" if len(names) == 1 else f"any of {in_words(names)} rises"
            result.append(f"By a constraint, {subject} can never {verb} as {rises}.")
    for flag, words in (("locked", "locked, and refitting leaves {} alone"), ("edited", "written by hand")):
        if numbers := [str(count) for count, rule in enumerate(system.rules, start=1) if getattr(rule, flag)]:
            start = f"Rule {numbers[0]} is" if len(numbers) == 1 else f"Rules {in_words(numbers)} are"
            result.append(f"{start} {words.format('it' if len(numbers) == 1 else 'them')}.")
    return [*result, *system.notes]

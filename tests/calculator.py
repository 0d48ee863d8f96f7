"""Predicts from a printed system alone, as a reader with a calculator would."""

import math
import re

import numpy as np

NUMBER = r"[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?"


def _sections(text):
    text = text.split("Every rule")[-1]
    rules, terms = re.search(r"\n\n((?:Baseline| *1\. IF).*?)\n\nTerms\n(.*?)\n\nTo calculate", text, re.S).groups()
    legend = {}
    for line in terms.splitlines():
        if not line.startswith("    "):
            name, summary = re.fullmatch(r"  (.+?) \((.*)\)", line).groups()
            legend[name] = {"summary": summary, "terms": {}}
        else:
            label, meaning = re.split(r"  +", line.strip())[:2]
            legend[name]["terms"][label] = meaning
    lines = re.sub(r"\n {5,}", " ", rules).splitlines()
    return [line for line in lines if re.match(r"Baseline| *\d+\. ", line)], legend


def _match(meaning, value, recipe, levels):
    if "if unseen" in meaning:
        *known, unseen = meaning.split("; ")
        if value not in levels:
            return float(unseen.split()[0])
        if known[-1].endswith(" for other levels"):
            return 1.0 if value in known[0].removeprefix("1 for ").split(", ") else float(known[-1].split()[0])
        return {part.split(" for ")[1]: float(part.split()[0]) for part in known[0].split(", ")}[value]
    if meaning.startswith("centre"):
        center, width, *slope = map(float, re.findall(NUMBER, meaning))
        z = abs(value - center) / width
        return math.exp(-(z**2) / 2) if "exp(-((x" in recipe else 1 / (1 + z ** (2 * (slope or [1])[0]))
    points = re.findall(rf"([01]) (?:at|from|up to) ({NUMBER})(?: to ({NUMBER}))?", meaning)
    corners = [(float(x), float(height)) for height, *places in points for x in places if x]
    return float(np.interp(value, *zip(*corners, strict=True)))


def _degree(condition, row, legend, recipe, levels):
    name, words = re.split(" is |: ", condition, maxsplit=1)
    value, terms = row[name], legend[name]["terms"]
    missing = value is None or value != value
    if words.startswith("not ") and words not in terms:
        return 1 - _degree(
            f"{name} is {re.sub(r'^[(](.*)[)]$', lambda m: m[1], words[4:])}", row, legend, recipe, levels
        )
    if words == "missing" and words not in terms:
        return float(missing)
    fill = legend[name]["summary"].split("missing counts as ")[-1]
    if name in levels:
        value = fill if missing else str(value)
    elif missing:
        value = float(fill)
    if corners := re.findall(rf"(none|full) (?:at|from) ({NUMBER})(?: to ({NUMBER}))?", words * ("straight" in recipe)):
        # The rule alone says what a straight-sided term is.
        points = [(float(x), float(word == "full")) for word, *places in corners for x in places if x]
        return float(np.interp(value, *zip(*points, strict=True)))
    labels, words = list(terms), words if words in terms else words.split(" (")[0]
    if words in terms:
        first = last = words
    elif words.startswith("at least "):
        first, last = words[9:], labels[-1]
    elif words.startswith("at most "):
        first, last = labels[0], words[8:]
    else:
        joined = {" or ".join(labels[a : b + 1]): (labels[a], labels[b]) for b in range(len(labels)) for a in range(b)}
        first, last = joined.get(words) or words.split(" to ")
    run = labels[labels.index(first) : labels.index(last) + 1]
    return sum(_match(terms[label], value, recipe, levels.get(name)) for label in run)


def predict(text, row, levels=None):
    """`levels` gives each category's known levels, as the reader of a table would know them."""
    lines, legend = _sections(text)
    recipe = " ".join(text.split("To calculate")[1].split())
    strengths, values, baseline = [], [], None
    for line in lines:
        if line.startswith("Baseline"):
            baseline = float(line.split("= ")[-1].split()[0])
            continue
        conditions, then = re.fullmatch(r" *\d+\. IF (.*) THEN (.*?)(?: +\[.*\])?", line).groups()
        parts = conditions.split(" AND ")
        strengths.append(math.prod(_degree(part, row, legend, recipe, levels or {}) for part in parts))
        value = float(re.search(rf" (?:= |x)?({NUMBER})", then.split(") ")[-1].rjust(len(then)))[1])
        for sign, slope, name in re.findall(rf" ([-+]) ({NUMBER}) \* (\w+)", then):
            value += float(sign + slope) * row[name]
        values.append(value)
    if "raised to the power of its strength" in recipe:
        product = baseline * math.prod(value**strength for value, strength in zip(values, strengths, strict=True))
        return product / (1 + product) if "odds / (1 + odds)" in recipe else product
    total = float(np.dot(strengths, values))
    return total / sum(strengths) if baseline is None else baseline + total


def from_tables(text, row):
    """From the tables of curves and the rules under them, for a model of one number on numeric inputs."""
    body, multiplies = text.split("interpolate.\n\n")[1].split("\n\nTo calculate")[0], "Multiply by" in text
    as_sum = math.log if multiplies else float
    total = as_sum(float(re.search(rf"Baseline: .*= ({NUMBER})", text)[1]))
    tables, _, rules = body.partition("\n\nOn top of those\n")
    for table in tables.split("\n\n"):
        name, lines = table.split()[0], re.sub(r"\(.*?\)", "", table, flags=re.S).removeprefix(table.split()[0])
        peaks, effects = (line.split() for line in lines.strip().splitlines()[-2:])
        peaks, effects = [peak.strip("[]") for peak in peaks], [as_sum(float(own.lstrip("x"))) for own in effects]
        if math.isnan(row[name]):
            total += dict(zip(peaks, effects, strict=True)).get("missing", 0.0)
            row = row | {name: float(re.search(r"\[(.*?)\]", table)[1])}
        else:
            known = [float(peak) for peak in peaks if peak != "missing"]
            total += np.interp(row[name], known, effects[: len(known)])
    for conditions, effect in re.findall(rf"IF (.*?) THEN \S+ (?:\w+ to )?x?({NUMBER})", " ".join(rules.split())):
        legend = {name: {"summary": "", "terms": {}} for name in row}
        matches = (_degree(own, row, legend, "straight", {}) for own in conditions.split(" AND "))
        total += math.prod(matches) * as_sum(float(effect))
    return math.exp(total) if multiplies else total

"""A system's rules as a numbered list of sentences."""

import textwrap
from collections.abc import Collection, Sequence
from html import escape
from typing import NamedTuple

from clearfis.digits import counted, number, percent, rounded
from clearfis.system import FuzzySystem
from clearfis.system.explain.parts import Part, parts
from clearfis.system.rules import Rule
from clearfis.text.layout import WIDTH
from clearfis.text.rules import curves, legend
from clearfis.text.rules.conclusions import FIRM, baseline_text, conclusions_text, lead_means, remarks, units
from clearfis.text.rules.conditions import condition_text

ABOUT_GISTS = (
    "Each line tells of the rows on which one rule is the strongest, and their real mean. It is not the exact rule."
)


def headline(system: FuzzySystem) -> str:
    return f"{counted(len(system.rules), 'rule')} for {system.target}, on {counted(len(system.used_inputs), 'input')}"


def rule_phrases(system: FuzzySystem, rule: Rule) -> list[str]:
    """A rule in the pieces between which a line may break; the last starts with THEN."""
    known = units(system)
    conditions = [condition_text(system.input(c.input), c, known.get(c.input, "")) for c in rule.conditions]
    weight = "" if rule.weight == 1 else f" WITH weight {number(rule.weight)}"
    joined = [f"{rule.connective.upper()} {text}" for text in conditions[1:]]
    return [
        f"IF {conditions[0] if conditions else 'always'}",
        *joined,
        f"THEN {conclusions_text(system, rule)}{weight}",
    ]


def rule_text(system: FuzzySystem, rule: Rule) -> str:
    return " ".join(rule_phrases(system, rule))


def learned_curves(system: FuzzySystem) -> list[Part]:
    """The curves to show as such. A system that was never fitted to rows is shown as it was written."""
    return [part for part in parts(system) if part.input is not None] if system.distributions else []


def rule_groups(system: FuzzySystem) -> dict[str, list[int]]:
    """The rules' positions under each heading."""
    groups = {}
    for curve in learned_curves(system):
        name, said = curve.input.name if curve.input else "", curves.remark(system, curve)
        groups[f"The curve of {name}" + (f" ({said})" if said else "")] = list(curve.rules)
    others = sorted(set(range(len(system.rules))).difference(*groups.values()))
    return groups | ({"On top of those" if groups else "": others} if others else {})


def rules_text(system: FuzzySystem, most: int | None = None) -> str:
    """The baseline and the rules, or the first `most` of them."""
    lines = [f"Baseline: {baseline_text(system)}"] if system.inference.kind == "sum" else []
    for heading, positions in rule_groups(system).items():
        lines += [heading] if heading else []
        for position in positions:
            lines += (
                rule_lines(system, position, with_trust=not heading.startswith("The curve"))
                if most is None or position < most
                else []
            )
    if most is not None and len(system.rules) > most:
        lines.append(f"and {counted(len(system.rules) - most, 'more rule')}")
    return "\n".join(lines)


def rule_lines(system: FuzzySystem, position: int, with_trust: bool = True) -> list[str]:
    rule, digits = system.rules[position], len(str(len(system.rules)))
    first, *phrases = rule_phrases(system, rule)
    if remark := remarks(system, rule if with_trust else rule.replace(recurrence=None)):
        # The remark stays with the effect that it is about, if one line can hold both.
        together = f"{phrases[-1]}  [{remark}]"
        phrases[-1:] = [together] if len(together) + digits + 5 <= WIDTH else [phrases[-1], f"[{remark}]"]
    lines = [f"{position + 1:>{digits}}. {first}"]
    for phrase in phrases:
        if len(lines[-1]) + len(phrase) >= WIDTH:
            lines.append(" " * (digits + 4))
        lines[-1] += f" {phrase}"
    return lines


def gists(system: FuzzySystem) -> list[tuple[str, str, str]]:
    """For rules with their own sets: the rows on which each leads, their mean, and their share. Otherwise nothing."""
    lines = []
    for lead in (rule.lead for rule in system.rules if rule.lead is not None and rule.lead.gist):
        if lead.is_telling:
            means = [
                rounded(mean, (o.range[1] - o.range[0]) / 50)
                for mean, o in zip(lead.means, system.outputs, strict=True)
            ]
            lines.append((lead.gist, f"about {lead_means(system, means)}", f"{percent(lead.share)} of rows"))
        else:
            lines.append((lead.gist, "a correction to the other rules", "hardly ever leads"))
    return lines


def gists_text(system: FuzzySystem, most: int) -> str:
    lines = [f"{n}. {rows}: {mean}  [{share}]" for n, (rows, mean, share) in enumerate(gists(system), start=1)]
    lines[most:] = [f"and {counted(len(lines) - most, 'more rule')}"] * (len(lines) > most)
    return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent=" " * 6) for line in lines)


def reading_sentences(system: FuzzySystem) -> list[str]:
    """What a first reader needs to know to take the rules rightly."""
    sentences = []
    if system.rules and system.inference.kind == "sum" and system.inference.conjunction == "product":
        sentences.append('Between "none" and "full" a condition holds in part, and AND multiplies the parts.')
    sentences += legend.combining_sentences(system) + legend.threshold_sentences(system)
    if any(rule.lead is not None for rule in system.rules):
        sentences.append("A rule leads on the rows where it is the strongest, and the others still have a say there.")
    if any(rule.recurrence is not None for rule in system.rules):
        sentences.append(
            f"A firm curve or rule comes back in {FIRM:.0%} or more of the fits to other samples of the rows."
        )
    return sentences


class RuleRow(NamedTuple):
    """A rule in its parts. The baseline has no number and no conditions."""

    number: str
    conditions: list[str]
    connective: str
    conclusion: str
    remark: str


def rule_rows(system: FuzzySystem, left_out: Collection[int] = ()) -> list[RuleRow]:
    """For a table: any baseline, and the rules but for those at some positions."""
    rows = [RuleRow("", ["baseline"], "", baseline_text(system), "")] if system.inference.kind == "sum" else []
    for position in (position for group in rule_groups(system).values() for position in group):
        if position not in left_out:
            rule = system.rules[position]
            *conditions, then = (phrase.split(" ", 1)[1] for phrase in rule_phrases(system, rule))
            rows.append(RuleRow(str(position + 1), conditions, rule.connective.upper(), then, remarks(system, rule)))
    return rows


def rule_table_html(system: FuzzySystem) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        # The classes stop a notebook from typesetting a name with dollar signs.
        start = f'<{tag} class="tex2jax_ignore mathjax_ignore" style="text-align:left">'
        return "<tr>" + "".join(f"{start}{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    cells = ((r.number, f" {r.connective} ".join(r.conditions), r.conclusion, r.remark) for r in rule_rows(system))
    body = "".join(row(own, "td") for own in cells)
    return f"<table><caption>{escape(headline(system))}</caption>{row(('', 'IF', 'THEN', ''), 'th')}{body}</table>"

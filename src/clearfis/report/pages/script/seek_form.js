// Reading the question for `seek` off its form, and showing what was found.
import { hasPin, outputText, pin, showAnswer } from "./answer.js";
import { byId, element } from "./dom.js";
import { readRow, writeRow } from "./fields.js";
import { amount, chance, inputText, listed, parsed, plain, typing } from "./format.js";
import { model, predict, rankedClasses } from "./model.js";
import { seek } from "./seek.js";

class Mistake extends Error {}

// It counts the changes to the question and to the case, so that a search can tell that it is out of date.
let changes = 0;

function numberIn(id, name, how, otherwise) {
  const { value, fault } = parsed(byId(id).value, how);
  const complaint = fault ?? (Number.isNaN(value) && otherwise === undefined ? "Write a number here." : null);
  byId(id).setAttribute("aria-invalid", Boolean(complaint));
  if (complaint) throw new Mistake(`${name}: ${complaint}`);
  return Number.isNaN(value) ? otherwise : value;
}

function askedGoal() {
  const choice = (id) => Number(byId(id).value);
  if (!model.classes) {
    const output = model.outputs[choice("seek-output")];
    const value = numberIn("seek-value", "The target", typing(output, ...output.range));
    return { output: choice("seek-output"), side: choice("seek-side"), value };
  }
  const probability = numberIn("seek-value", "The chance", { unit: "%" }, 0) / 100;
  if (probability < 0 || probability >= 1) throw new Mistake("The chance must be at least 0 and under 100.");
  return { label: choice("seek-class"), probability };
}

function askedGrid(input, value) {
  const { column, name } = input;
  if (!byId(`free${column}`).checked || Number.isNaN(value)) return null;
  if (input.levels) return input;
  const how = typing(input, input.low, input.high);
  const low = Math.max(numberIn(`low${column}`, `Lowest ${name}`, how, -Infinity), input.low);
  const high = Math.min(numberIn(`high${column}`, `Highest ${name}`, how, Infinity), input.high);
  if (low > high)
    throw new Mistake(`${name} has no value within these limits and ${plain(input.low)} to ${plain(input.high)}.`);
  return { ...input, low, high };
}

function verdictOn(goal, { isBeyond, isFamiliar, isReached }, hasChanged) {
  if (isBeyond) {
    const output = model.outputs[goal.output];
    const [low, high] = output.range.map((end) => amount(end, output));
    const seen = `in training, ${output.name} ran from ${low} to ${high}`;
    return `The target cannot be reached: ${seen}. This case comes nearest within that.`;
  }
  if (!isFamiliar) return "No case like those in training was found within these limits. This one comes nearest.";
  if (!isReached) return "The target cannot be reached within these limits. This case comes nearest.";
  return hasChanged ? "These changes reach the target." : "The case meets the target as it is.";
}

async function answerToQuestion() {
  const { row, faulty } = readRow();
  if (faulty.length) throw new Mistake(`Mend ${listed(faulty)} above first.`);
  const [goal, grids] = [askedGoal(), model.inputs.map((input, i) => askedGrid(input, row[i]))];
  const least = byId("seek-least").value === "" ? null : Number(byId("seek-least").value);
  if (least !== null && !grids[least])
    throw new Mistake(`${model.inputs[least].name} must be known and free to change.`);
  const asked = changes;
  const found = await seek(goal, row, grids, least);
  if (asked !== changes)
    return [element("p", {}, "The case or the question changed during the search. Press Find again.")];
  const moves = model.inputs.flatMap((input, i) => {
    const [from, to] = [row, found.row].map((values) => inputText(input, values[i]));
    return from === to ? [] : [element("li", {}, `${input.name}: from ${from} to `, element("strong", {}, to))];
  });
  const words = verdictOn(goal, found, moves.length > 0);
  const verdict = element("p", { className: found.isReached ? "" : "fault" }, words);
  if (!moves.length) return [verdict];
  const hint = hasPin() ? "Your pin stays." : "The old one is pinned.";
  if (!hasPin()) pin(row);
  writeRow(found.row);
  showAnswer();
  showHeld();
  const then = `Then: ${outcome(goal, found.row)}. ${found.isBeyond ? "" : byId("remark").textContent}`;
  return [
    verdict,
    element("ul", {}, ...moves),
    element("p", {}, `${then} The inputs above now show this case. ${hint}`),
  ];
}

function outcome(goal, row) {
  const results = predict(row);
  if (!model.classes)
    return `${model.outputs[goal.output].name} ${outputText(results[goal.output], model.outputs[goal.output])}`;
  const { name, labels } = model.classes;
  return `${name} ${labels[rankedClasses(results)[0]]}, and the chance of ${labels[goal.label]} is ${chance(results[goal.label])}`;
}

/** An input that may not change, or is unknown, shows its value in place of its limits. */
function showHeld() {
  const { row } = readRow();
  for (const [i, input] of model.inputs.entries()) {
    const isHeld = !byId(`free${input.column}`).checked || Number.isNaN(row[i]);
    Object.assign(byId(`held${input.column}`), { hidden: !isHeld, textContent: `held at ${inputText(input, row[i])}` });
    if (!input.levels) byId(`limits${input.column}`).hidden = isHeld;
  }
}

/** What was found no longer holds once the case or the question has changed. */
export function forgetFound() {
  changes += 1;
  byId("found").replaceChildren();
  showHeld();
}

export function connectSeek() {
  let isBusy = false;
  for (const { column, low, high } of model.inputs.filter(({ levels }) => !levels)) {
    byId(`low${column}`).placeholder = plain(Number(low.toPrecision(4)));
    byId(`high${column}`).placeholder = plain(Number(high.toPrecision(4)));
  }
  byId("seek").addEventListener("input", forgetFound);
  byId("seek").addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    byId("found").replaceChildren("Searching\u2026");
    try {
      byId("found").replaceChildren(...(await answerToQuestion()));
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      byId("found").replaceChildren(element("p", { className: "fault" }, error.message));
    } finally {
      isBusy = false;
    }
  });
}

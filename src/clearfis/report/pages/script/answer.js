// The answer for the inputs as they stand, with its range, its flags and its reasons.
import { byId, element } from "./dom.js";
import { annotateFields, isOutside, readRow } from "./fields.js";
import { amount, chance, listed, withUnit } from "./format.js";
import { clashing, interval, model, predict, program, rankedClasses, reasons, strangeness } from "./model.js";
import { waterfalls } from "./waterfall.js";

const MOST_CLASSES = 3;
const MOST_RULES = 8;
const FAINT = 0.005;
const SHAPE_POINTS = 400;

let pinnedRow = null;

export const hasPin = () => pinnedRow !== null;

export function pin(row) {
  pinnedRow = row;
  byId("unpin").hidden = row === null;
}

export function showAnswer() {
  const { row, faulty } = readRow();
  annotateFields(pinnedRow);
  const pinned = pinnedRow && predict(pinnedRow);
  const results = predict(row).map((value) => (faulty.length ? NaN : value));
  const isAnswered = !results.every(Number.isNaN);
  const caution = faulty.length ? `Mend ${listed(faulty)} to get an answer.` : doubtAbout(row, isAnswered);
  const ranges = model.intervals && !caution ? results.map((value, n) => interval(row, value, n)) : null;
  const bounds = ranges?.every(Boolean) ? ranges : null;
  const parts = model.reasons && isAnswered ? reasons() : null;
  const figures = { values: results, interval: bounds?.flat() ?? null, reasons: parts };
  for (const [name, value] of Object.entries(figures)) byId("prediction").dataset[name] = JSON.stringify(value);
  byId("prediction").replaceChildren(...(isAnswered ? headline(results) : [element("strong", {}, "No answer")]));
  byId("remark").textContent = caution || `${ranges ? rangeSentence(bounds) : thresholdSentence()}${silentOn(results)}`;
  byId("against").textContent = pinned && isAnswered ? comparison(results, pinned) : "";
  byId("answer").classList.toggle("doubtful", Boolean(caution));
  byId("waterfall").replaceChildren(...(parts ? waterfalls(row, results, parts) : []));
  byId("firing").replaceChildren(...(faulty.length ? [] : firingRules()));
  drawShapes(results);
}

function doubtAbout(row, isAnswered) {
  if (!isAnswered) return "No rule applies to this case.";
  const outside = model.inputs.filter((input, i) => isOutside(input, row[i])).map(({ name }) => name);
  const where = model.isLearned ? "what the model learned from" : "the range that the model is made for";
  if (outside.length) return `Beyond ${where} in ${listed(outside)}, so no accuracy is promised.`;
  if (strangeness(row) === 0) return "";
  const names = clashing(row);
  const clash = names.length > 1 ? `${listed(names)} do not go together` : `${names[0]} does not go with the rest`;
  return `This case is unlike any in training: ${clash}. So no accuracy is promised.`;
}

function silentOn(results) {
  const names = model.classes ? [] : model.outputs.filter((_, n) => Number.isNaN(results[n])).map(({ name }) => name);
  return names.length ? ` No rule on ${listed(names)} applies to this case.` : "";
}

export const outputText = (value, output) =>
  Number.isFinite(value) ? withUnit(amount(value, output), output) : "no answer";

function headline(results) {
  const line = (name, text) => element("div", {}, `${name} `, element("strong", {}, text));
  if (!model.classes) return model.outputs.map((output, n) => line(output.name, outputText(results[n], output)));
  const { name, labels } = model.classes;
  const order = rankedClasses(results).slice(0, MOST_CLASSES);
  const chances = order.map((i) => `${labels[i]}: ${chance(results[i])}`).join(" \u00b7 ");
  return [line(name, labels[order[0]]), element("div", {}, chances)];
}

function rangeSentence(bounds) {
  if (bounds === null) return "There is no range, since too few cases that lack this input were tested.";
  const spans = bounds.map(([low, high], n) => {
    const output = model.outputs[n];
    return `from ${amount(low, output)} to ${outputText(high, output)}${bounds.length > 1 ? ` for ${output.name}` : ""}`;
  });
  return `9 in 10 true values lie ${listed(spans)}.`;
}

function thresholdSentence() {
  const { labels, threshold } = model.classes ?? {};
  return threshold
    ? `The answer is ${labels.at(-1)} from a chance of ${Number((100 * threshold).toPrecision(6))}% up.`
    : "";
}

function comparison(results, pinned) {
  if (model.classes) {
    const [best] = rankedClasses(results);
    const { labels } = model.classes;
    return `The pinned case is ${labels[rankedClasses(pinned)[0]]}, and its chance of ${labels[best]} is ${chance(pinned[best])}.`;
  }
  const changes = model.outputs.map((output, n) => {
    const change = results[n] - pinned[n];
    const before = outputText(pinned[n], output);
    return `${Number.isFinite(change) ? amount(change, output, "exceptZero") : "?"} against the pinned ${before}`;
  });
  return `${changes.join("; ")}.`;
}

function firingRules() {
  const fired = model.firing.map((name, rule) => ({ rule, strength: program.read(name) }));
  const strongest = fired.filter(({ strength }) => strength >= FAINT).sort((a, b) => b.strength - a.strength);
  const lines = strongest.slice(0, MOST_RULES).map(({ rule, strength }) => {
    const bar = element("progress", { value: strength, ariaHidden: "true" });
    const words = element("span", {}, `${rule + 1}. ${model.rules[rule]}`);
    return element("div", {}, bar, element("span", {}, strength.toFixed(2)), words);
  });
  const rest = strongest.length - lines.length;
  const remark = rest ? `${rest} more apply less strongly.` : lines.length ? "" : "No rule applies noticeably.";
  return [...lines, element("p", { className: "quiet" }, remark)];
}

function drawShapes(results) {
  for (const [n, svg] of document.querySelectorAll(".shapes svg").entries()) {
    const [low, high] = model.outputs[n].range;
    for (const old of svg.querySelectorAll(".ink")) old.remove();
    if (!Number.isFinite(results[n]) || !program.shapes.has(`merged${n + 1}`)) continue;
    const [heightAt, scale] = [program.shapes.get(`merged${n + 1}`), program.read(`scale_of${n + 1}`)];
    const outline = Array.from({ length: SHAPE_POINTS + 1 }, (_, i) => {
      const height = Math.min(scale * heightAt(low + ((high - low) * i) / SHAPE_POINTS), 1) || 0;
      // The chart's axis runs a little past 1.
      return `L${(100 * i) / SHAPE_POINTS} ${100 - (100 * height) / 1.04}`;
    });
    const place = (100 * (results[n] - low)) / (high - low);
    const shape = `<path class="area ink" opacity="0.25" d="M0 100${outline.join("")}L100 100Z"/>`;
    svg.insertAdjacentHTML("beforeend", `${shape}<path class="ink" d="M${place} 0V100"/>`);
  }
}

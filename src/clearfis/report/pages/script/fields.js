// The fields for the inputs. The text in a field is the truth, and its slider follows.
import { byId } from "./dom.js";
import { inputText, parsed, plain, typing } from "./format.js";
import { model } from "./model.js";

const fields = model.inputs.map((input) => {
  const control = byId(`control${input.column}`);
  const slider = control.querySelector("[type=range]");
  return { input, control, slider, field: byId(`x${input.column}`), note: byId(`note${input.column}`) };
});

export const isOutside = (input, value) => value < input.low || value > input.high;

export function writeRow(row) {
  for (const [i, { field }] of fields.entries()) field.value = Number.isNaN(row[i]) ? "" : plain(row[i]);
}

/** The row, and the names of the inputs whose fields cannot be used. */
export function readRow() {
  const entries = fields.map(entryOf);
  return {
    row: entries.map(({ value }) => value),
    faulty: model.inputs.filter((_, i) => entries[i].fault).map(({ name }) => name),
  };
}

function entryOf({ input, field }) {
  const entry = parsed(field.value, typing(input, input.low, input.high));
  const isNeeded = field.value.trim() === "" && !input.levels && input.fill === null;
  return isNeeded ? { ...entry, fault: "This model needs a value here." } : entry;
}

function remarkOn(input, value) {
  if (Number.isNaN(value)) {
    const counted = input.levels ? (input.fill ?? "another level") : inputText(input, input.fill);
    return `Unknown, which counts as ${counted}${input.hasRulesOnMissing ? " and has rules of its own" : ""}.`;
  }
  if (!isOutside(input, value)) return "";
  return input.levels
    ? "The model never saw this level."
    : `Outside the range ${plain(input.low)} to ${plain(input.high)}.`;
}

export function annotateFields(pinnedRow) {
  for (const [i, one] of fields.entries()) {
    const { input, control, slider, field, note } = one;
    const { value, fault, remark = "" } = entryOf(one);
    const differs = pinnedRow && !Object.is(pinnedRow[i], value);
    const pinned = differs ? ` Pinned: ${inputText(input, pinnedRow[i])}.` : "";
    note.textContent = remark + (fault ?? remarkOn(input, value)) + pinned;
    field.setAttribute("aria-invalid", Boolean(fault));
    control.classList.toggle("faulty", Boolean(fault) || isOutside(input, value));
    control.classList.toggle("unknown", Number.isNaN(value));
    // An unknown input's slider rests, greyed, at the value that is used.
    const used = Number.isNaN(value) && !fault ? input.fill : value;
    if (slider && !Number.isNaN(used)) slider.value = Math.round((used - input.origin) / input.step);
    slider?.setAttribute("aria-valuetext", inputText(input, value));
  }
}

export function connectFields(onChange) {
  for (const { input, control, slider, field } of fields) {
    field.addEventListener("input", onChange);
    control.querySelector("button")?.addEventListener("click", () => {
      field.value = "";
      onChange();
    });
    if (!slider) continue;
    // A slider counts steps, so that it lands on round values.
    slider.min = Math.floor((input.low - input.origin) / input.step + 1e-9);
    slider.max = Math.ceil((input.high - input.origin) / input.step - 1e-9);
    slider.addEventListener("input", () => {
      field.value = plain(Math.min(Math.max(input.origin + slider.value * input.step, input.low), input.high));
      onChange();
    });
  }
}

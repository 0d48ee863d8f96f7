// Numbers as people type and read them.
import { model } from "./model.js";

/** NaN for an empty text, and a `fault` for one that is not a number. It may be written as the page prints it.
 *
 * `isShare` says that the values lie from 0 to 1, so that 90% is 0.9. `remark` says how a doubtful text was read.
 */
export function parsed(typed, { unit = "", isShare = false } = {}) {
  const whole = typed.normalize("NFKC").replace("\u2212", "-").trim();
  if (whole === "") return { value: NaN };
  const ending = [unit.normalize("NFKC"), "%"].find((own) => own && whole.endsWith(own)) ?? "";
  const text = whole.slice(0, whole.length - ending.length).trim();
  const isGrouped = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text);
  const digits = isGrouped ? text.replaceAll(",", "") : text.replace(",", ".");
  const isScaled = ending === "%" && unit !== "%" && isShare;
  const value = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(digits) ? Number(digits) / (isScaled ? 100 : 1) : NaN;
  if (!Number.isFinite(value)) return { value: NaN, fault: "This is not a number. Write one like 2.5." };
  return isGrouped || (ending === "%" && unit !== "%") ? { value, remark: `Read as ${plain(value)}. ` } : { value };
}

/** How a value of an input, or of an output with this range, may be typed. */
export const typing = ({ unit }, low, high) => ({ unit, isShare: low >= -1 && high <= 1 });

export const plain = (value) => String(Number(value.toPrecision(12)));
export const withUnit = (text, { unit }) => (unit ? `${text} ${unit}` : text);

export function inputText(input, value) {
  if (Number.isNaN(value)) return "unknown";
  return input.levels ? (input.levels[value] ?? "another level") : withUnit(plain(value), input);
}

/** To about a two-hundredth of the output's range, or where effects are factors to three digits. */
export function amount(value, output, signDisplay = "negative") {
  const span = output.range[1] - output.range[0] || Math.abs(value) || 1;
  const decimals = Math.ceil(-Math.log10(span / 200));
  const notation = Math.abs(value) >= 1e15 || decimals > 12 ? "scientific" : "standard";
  if (model.multiplies || notation === "scientific") {
    return value.toLocaleString("en-US", { maximumSignificantDigits: 3, notation, signDisplay });
  }
  const digits = Math.max(decimals, 0);
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay });
}

export function chance(share) {
  if (share > 0.995) return "over 99%";
  return share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`;
}

export const factor = (logarithm) => Math.exp(logarithm).toLocaleString("en-US", { maximumSignificantDigits: 3 });

export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

// What Python's FuzzySystem computes. A row has a value for each of `model.inputs`, and NaN where it is unknown.

import { byId } from "./dom.js";
import { compileSteps, sum } from "./formula.js";

export const model = JSON.parse(byId("model").textContent);
export const program = compileSteps(
  model.steps,
  model.inputs.map(({ column }) => `x${column}`),
);

/** The outputs, or a classifier's probabilities. */
export function predict(row) {
  program.run(row);
  return model.results.map(program.read);
}

/** The classes from the predicted one on, and then by their chances. */
export function rankedClasses(chances) {
  const { threshold } = model.classes;
  const last = chances.length - 1;
  const order = chances.map((_, i) => i).sort((a, b) => chances[b] - chances[a]);
  if (threshold === null) return order;
  const decided = chances[last] >= threshold ? last : order.find((i) => i !== last);
  return [decided, ...order.filter((i) => i !== decided)];
}

function interpolated(x, knots, values) {
  const next = knots.findIndex((knot) => knot > x);
  if (next <= 0) return values.at(next);
  const share = (x - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return values[next - 1] + share * (values[next] - values[next - 1]);
}

/** Null if the row has an unseen level, or lacks an input that training rows seldom lacked. */
export function interval(row, prediction, output) {
  const { reaches, floor, factors, blanks } = model.intervals[output];
  const isUntested = ({ levels, isPartial }, i) =>
    Number.isNaN(row[i]) ? !blanks.includes(i) : !isPartial && row[i] === levels?.length;
  if (model.inputs.some(isUntested)) return null;
  const raised = (value) => Math.max(value, floor ?? -Infinity);
  let scale = 1;
  for (const { input, knots, values, missing } of factors) {
    const place = input === null ? prediction : row[input];
    scale *= Number.isNaN(place) ? missing : interpolated(place, knots, values);
  }
  return [
    Math.min(raised(raised(prediction) - reaches[0] * scale), prediction),
    raised(prediction) + reaches[1] * scale,
  ];
}

const precisionsFor = new Map();

/** Each component's precision, with the unknown inputs at whatever values suit it best. */
function precisionsWithout(unknown) {
  const swept = (matrix, j) =>
    matrix.map((row) => row.map((value, k) => value - (row[j] * matrix[j][k]) / matrix[j][j]));
  const key = unknown.join();
  if (!precisionsFor.has(key))
    precisionsFor.set(
      key,
      model.mixture.precisions.map((own) => unknown.reduce(swept, own)),
    );
  return precisionsFor.get(key);
}

/** How far the row's log density lies below the limit, which is above 0 if it is unlike those in training. */
function shortOfUsual(row, hidden = []) {
  const { inputs, center, spread, means, heights, least } = model.mixture;
  const unknown = inputs.flatMap((at, i) => (Number.isNaN(row[at]) || hidden.includes(at) ? [i] : []));
  const precisions = precisionsWithout(unknown);
  const logs = heights.map((height, k) => {
    const gaps = inputs.map((at, i) => (unknown.includes(i) ? 0 : (row[at] - center[i]) / spread[i] - means[k][i]));
    let square = 0;
    for (const [i, weights] of precisions[k].entries()) {
      for (let j = 0; j < gaps.length; j++) square += gaps[i] * weights[j] * gaps[j];
    }
    return height - square / 2;
  });
  const top = Math.max(...logs);
  return top > -Infinity ? least - top - Math.log(sum(logs.map((one) => Math.exp(one - top)))) : Infinity;
}

export const strangeness = (row) => (model.mixture === null ? 0 : Math.max(shortOfUsual(row), 0));

/** The inputs that make a row unfamiliar: each that would end the doubt if it were unknown, or else the few that do. */
export function clashing(row) {
  const hidden = [];
  for (;;) {
    const rest = model.mixture.inputs.filter((at) => !hidden.includes(at) && !Number.isNaN(row[at]));
    const left = rest.map((at) => shortOfUsual(row, [...hidden, at]));
    const cures = rest.filter((_, i) => left[i] <= 0);
    if (cures.length || !rest.length) return [...hidden, ...cures].map((at) => model.inputs[at].name);
    hidden.push(rest[Math.max(left.indexOf(Math.min(...left)), 0)]);
  }
}

/** For each output, what each input adds to the row that was last predicted. See `system/explain/attribution.py`. */
export function reasons() {
  const product = (values) => values.reduce((a, b) => a * b, 1);
  const result = model.outputs.map(() => model.inputs.map(() => 0));
  for (const { factors, effects, nodes, weights } of model.reasons.rules) {
    const gaps = factors.map(({ matches, mean }) => product(matches.map(program.read)) - mean);
    for (const [own, { input }] of factors.entries()) {
      const others = (t) => product(factors.map(({ mean }, i) => (i === own ? 1 : mean + t * gaps[i])));
      const share = gaps[own] * sum(nodes.map((t, n) => weights[n] * others(t)));
      for (const [output, effect] of effects.entries()) result[output][input] += effect * share;
    }
  }
  return result;
}

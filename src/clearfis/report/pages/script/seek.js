// The row that reaches a goal at the least cost. See `seek/goals.py`.

import { bestPoint } from "./evolution.js";
import { sum } from "./formula.js";
import { model, predict, strangeness } from "./model.js";

/** The least and the greatest target in training. A system that was never fitted has no such limit. */
function seenRange(output) {
  return model.isLearned ? model.outputs[output].range : [-Infinity, Infinity];
}

function withinSeen(goal) {
  if (model.classes) return goal;
  const [low, high] = seenRange(goal.output);
  return { ...goal, value: Math.min(Math.max(goal.value, low), high) };
}

function shortfall(goal, results) {
  if (!model.classes) {
    const gap = Math.max(goal.side * (goal.value - results[goal.output]), 0);
    return Number.isNaN(gap) ? Infinity : gap;
  }
  const { threshold } = model.classes;
  const own = results[goal.label];
  const rivals = results.filter((_, i) => i !== goal.label);
  let behind = Math.max(...rivals) - own;
  if (threshold !== null && goal.label === results.length - 1) behind = threshold - own;
  else if (threshold !== null) behind = Math.max(rivals.at(-1) - threshold, Math.max(-1, ...rivals.slice(0, -1)) - own);
  return Math.max(behind + model.constants.LEAD, goal.probability - own, 0);
}

function cost(row, start, least) {
  const sizes = model.inputs.map(({ levels, weight }, i) => {
    const change = Math.abs(row[i] - start[i]) || 0;
    return weight * (levels ? Math.sign(change) : change);
  });
  return least === null ? sum(sizes) : row[least] * model.inputs[least].weight + model.constants.TIE_BREAK * sum(sizes);
}

function clusterMiddles(start) {
  const { inputs, center, spread, means } = model.mixture ?? { means: [] };
  return means.map((mean) =>
    start.map((value, at) => {
      const i = inputs.indexOf(at);
      return i < 0 ? value : center[i] + spread[i] * mean[i];
    }),
  );
}

/** `grids` has each input's limits, or null where it is held. `least` is the input to minimize, or null. */
export async function seek(asked, start, grids, least) {
  const goal = withinSeen(asked);
  const isBeyond = !model.classes && asked.side * (asked.value - goal.value) > 0;
  const free = grids.flatMap((grid, i) => (grid ? [i] : []));
  const chosen = (values) => free.map((i) => values[i]);
  const whole = (point) => start.map((value, i) => (grids[i] ? point[free.indexOf(i)] : value));
  const keysOf = (point) => {
    const row = whole(point);
    const gap = shortfall(goal, predict(row));
    return [strangeness(row), gap, cost(row, start, least)];
  };
  const point = free.length
    ? await bestPoint(keysOf, chosen(grids), chosen(start), clusterMiddles(start).map(chosen))
    : [];
  const [strange, gap] = keysOf(point);
  return { row: whole(point), isBeyond, isFamiliar: strange === 0, isReached: !isBeyond && strange === 0 && gap === 0 };
}

// The form for one factor, by its rule.
import { element } from "../dom.js";
import { actions, button, checkbox, help, select, textInput } from "./controls.js";
import { MOST_CELLS } from "./draft.js";
import { numberTable } from "./number-table.js";
import { isBlank, parsed, rounded, sum } from "./numbers.js";
import { cellCount, completed, Grid, inRows, statesAt } from "./tables.js";

const names = (each) => each.map(({ name }) => name);

export const termOf = ({ scope, child, parents }, directed) =>
  directed ? `p(${child.name}${parents.length ? ` | ${names(parents).join(", ")}` : ""})` : `φ(${names(scope).join(", ")})`;

function rulesFor(factor, directed) {
  const rules = [["table", "A table"]];
  if (directed && (factor.parents.length || factor.rule !== "table")) {
    rules.push(["noisy-or", "Noisy-OR: each cause may turn it on"], ["or", "OR: on if any parent is"], ["and", "AND: on if every parent is"]);
    rules.push(["noisy-max", "Noisy-MAX: the strongest cause wins"]);
  }
  return [...rules, ["log-linear", "Scores: weighted features"]];
}

/** changed() follows each edit, and redraw() one that alters the form itself. */
export function factorEditor(factor, directed, { changed, redraw }) {
  const context = { factor, directed, changed, redraw: () => redraw(changed()) };
  const term = termOf(factor, directed);
  const rule = select(`Form of ${term}`, rulesFor(factor, directed), factor.rule, (chosen) => context.redraw((factor.rule = chosen)));
  const isLaidOut = ["table", "log-linear"].includes(factor.rule);
  const tooLarge = () => [help(`These ${cellCount(factor.scope).toLocaleString()} numbers are too many to edit here. Use fewer variables${directed ? ", or a noisy-OR" : ""}.`)];
  const parts = isLaidOut && cellCount(factor.scope) > MOST_CELLS ? tooLarge : { table, "log-linear": scores, "noisy-max": noisyMax }[factor.rule] ?? onOrOff;
  return element("section", { className: "factor", ariaLabel: term }, element("header", {}, element("h3", {}, term), rule), ...parts(context));
}

/** The last variable's states run across, and the combinations of the others down. */
function gridEditor(grid, scope, { changed }, settings) {
  const [last, others] = [scope.at(-1), scope.slice(0, -1)];
  const rows = inRows(grid.read(scope), last.states.length);
  const editor = numberTable({
    headings: names(others),
    labelsOf: (row) => names(statesAt(others, row)),
    columns: names(last.states),
    across: last.name,
    rows,
    onChange: () => changed(grid.write(scope, rows.flat())),
    ...settings,
  });
  const dropped = grid.dropped(scope).map(({ variable, states }) => `${variable.name} = ${states[0].name}`);
  const warning = element("p", { className: "banner" }, `These are the numbers that you gave for ${dropped.join(", ")}. Check that they still hold.`);
  return element("div", {}, ...(dropped.length ? [warning] : []), editor);
}

function table(context) {
  const { factor, directed, redraw } = context;
  const { table: grid, scope, child } = factor;
  const rewrite = (change) => () => redraw(grid.write(scope, inRows(grid.read(scope), child.states.length).flatMap(change)));
  const evenly = (row) => {
    const left = Math.max(0, 1 - sum(row.filter((cell) => !isBlank(cell)).map(parsed))) / row.filter(isBlank).length;
    return completed(row).map((cell) => cell ?? rounded(left));
  };
  const scaled = (row) => {
    const total = sum(completed(row).map(parsed));
    return total > 0 ? completed(row).map((cell) => rounded(parsed(cell) / total)) : row;
  };
  const tools = directed
    ? [button("Fill the blanks evenly", rewrite(evenly)), button("Scale each row to 1", rewrite(scaled))]
    : [button("Fill the blanks with 1", rewrite((row) => row.map((cell) => (isBlank(cell) ? 1 : cell))))];
  const advice = directed
    ? "Type 0.25, 1/4 or 25%, or paste from a spreadsheet. The last cell of a row works itself out."
    : "Any weights of 0 or more: a combination with twice the weight is favoured twice as much. You can paste from a spreadsheet.";
  return [gridEditor(grid, scope, context, { isDistribution: directed }), help(advice), actions(...tools)];
}

function scores(context) {
  const { factor, changed, redraw } = context;
  const parts = factor.features.map((feature, place) => {
    const bound = (label, key, placeholder) => textInput(`${label} of feature ${place + 1}`, feature[key], { placeholder, oninput: ({ target }) => changed((feature[key] = target.value)) });
    const remove = button("Remove", () => redraw(factor.features.splice(place, 1)));
    const heading = element("div", { className: "feature" }, bound("Name", "name", "What it measures"), "weight", bound("Weight", "weight", ""), remove);
    return element("div", {}, heading, gridEditor(feature.grid, factor.scope, context, { placeholder: "0" }));
  });
  const add = button("Add a feature", () => redraw(factor.features.push({ name: "", weight: 1, grid: new Grid() })));
  return [...parts, help("Each combination is favoured by exp(Σ weight × feature). Put 1 where a feature holds."), actions(add)];
}

function noisyMax(context) {
  const { factor, redraw } = context;
  const grids = factor.causeGrids().map(({ grid, scope }) => gridEditor(grid, scope, context, { isDistribution: true }));
  const reverse = button("Reverse", () => redraw((factor.order = factor.rankedStates().reverse())));
  return [
    help(`What each cause would make ${factor.child.name} on its own:`),
    ...grids.slice(0, -1),
    help("And with no cause (the leak):"),
    grids.at(-1),
    actions(help(`From weakest to strongest: ${names(factor.rankedStates()).join(", ")}.`), reverse),
  ];
}

function onOrOff({ factor, changed, redraw }) {
  const { child, parents } = factor;
  if (child.states.length !== 2) return [element("p", { className: "error" }, `This rule needs ${child.name} to have two states. Choose a table or a noisy-MAX.`)];
  const isNoisy = factor.rule === "noisy-or";
  const chance = (label, value, write, placeholder = "") => textInput(label, value, { placeholder, inputMode: "decimal", oninput: ({ target }) => changed(write(target.value)) });
  const row = (...cells) => element("tr", {}, ...cells.slice(0, isNoisy ? 3 : 2).map((cell) => element("td", {}, cell)));
  const rows = parents.map((parent) => {
    const on = factor.activeStates(parent);
    const flip = (state) => () => redraw(factor.active.set(parent, on.includes(state) ? on.filter((each) => each !== state) : [...on, state]));
    const boxes = parent.states.map((state) => checkbox(state.name, on.includes(state), flip(state), { ariaLabel: `${parent.name} is on when ${state.name}` }));
    return row(parent.name, actions(...boxes), chance(`Strength of ${parent.name}`, factor.strengths.get(parent), (text) => factor.strengths.set(parent, text)));
  });
  if (isNoisy) rows.push(row("Leak", "", chance("Leak", factor.leak, (text) => (factor.leak = text), "0")));
  const titles = ["Parent", "Is on when", "Strength"].slice(0, isNoisy ? 3 : 2).map((text) => element("th", {}, text));
  const choices = child.states.map(({ name }, place) => [String(place), name]);
  const on = select(`${child.name} is on when`, choices, String(child.states.indexOf(factor.activeStates(child)[0])), (place) => redraw(factor.active.set(child, [child.states[place]])));
  const grid = element("table", { className: "numbers" }, element("thead", {}, element("tr", {}, ...titles)), element("tbody", {}, ...rows));
  const advice = help("A strength is the chance that this cause alone brings it about. The leak is the chance with no cause at all.");
  return [actions(`They make ${child.name}`, on), element("div", { className: "scroll" }, grid), ...(isNoisy ? [advice] : [])];
}

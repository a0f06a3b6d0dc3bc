// The numbers being edited. They belong to variables and states rather than to positions, and what was last typed is
// kept until it is typed over, so a change of edges or states loses nothing, and undoing it brings everything back.
import { isBlank, parsed, rounded, sum } from "./numbers.js";

const ROUNDING = 0.02 + 1e-12;

export const cellCount = (scope) => scope.reduce((count, { states }) => count * states.length, 1);

/** The state of each variable in a cell, where the last variable changes fastest. */
export function statesAt(scope, index) {
  return scope.map(({ states }, axis) => states[Math.floor(index / cellCount(scope.slice(axis + 1))) % states.length]);
}

const axesOf = (scope) => scope.map((variable) => ({ variable, states: [...variable.states] }));

export class Grid {
  constructor(scope = [], cells = []) {
    [this.axes, this.cells] = [axesOf(scope), cells];
  }

  copy() {
    return Object.assign(new Grid(), this);
  }

  /** The variables that the numbers were typed for and `scope` lacks. Their first states stand in for them. */
  dropped(scope) {
    return this.cells.every(isBlank) ? [] : this.axes.filter(({ variable }) => !scope.includes(variable));
  }

  /** Whether the numbers were typed for just these variables and states. */
  fits(scope) {
    const isSame = ({ variable, states }, axis) => variable === scope[axis] && states.length === variable.states.length && states.every((state, place) => state === variable.states[place]);
    return this.axes.length === scope.length && this.axes.every(isSame) && this.cells.length === cellCount(scope);
  }

  /** A new variable repeats the numbers for each of its states, and a new state is blank. */
  read(scope) {
    if (this.fits(scope)) return this.cells;
    let sources = [0];
    for (const variable of scope) {
      const axis = this.axes.findIndex((each) => each.variable === variable);
      const stride = cellCount(this.axes.slice(axis + 1));
      const steps = variable.states.map((state) => (axis < 0 ? 0 : this.axes[axis].states.includes(state) ? this.axes[axis].states.indexOf(state) * stride : NaN));
      sources = sources.flatMap((source) => steps.map((step) => source + step));
    }
    return sources.map((source) => this.cells[source] ?? null);
  }

  write(scope, cells) {
    [this.axes, this.cells] = [axesOf(scope), cells];
  }
}

/** What the one blank cell of a row of probabilities must be, if there is just one. */
export function remainder(row) {
  const typed = row.filter((cell) => !isBlank(cell)).map(parsed);
  const left = (sum(typed) > 1 + ROUNDING && Math.max(...typed) > 1 ? 100 : 1) - sum(typed);
  return typed.length === row.length - 1 && left > -1e-9 ? Math.max(0, Number(left.toFixed(14))) : null;
}

export const completed = (row) => row.map((cell) => (isBlank(cell) ? remainder(row) : cell));

export const inRows = (cells, width) => Array.from({ length: cells.length / width }, (_, row) => cells.slice(row * width, (row + 1) * width));

/** What is wrong with a row, in a few words, or nothing. Blanks are not wrong: they make a draft. */
export function fault(row, isDistribution) {
  const values = row.filter((cell) => !isBlank(cell)).map(parsed);
  if (values.some(Number.isNaN)) return "not a number";
  if (!isDistribution) return "";
  if (values.some((value) => value < 0)) return "negative";
  const total = sum(values);
  const isOff = values.length === row.length ? Math.min(Math.abs(total - 1), Math.abs(total / 100 - 1)) > ROUNDING : values.length === row.length - 1 && remainder(row) === null;
  return isOff ? `sums to ${rounded(total)}` : "";
}

/** Holds the numbers of every rule at once, so that trying another rule loses none. */
export class Factor {
  constructor(scope = []) {
    Object.assign(this, { scope, rule: "table", table: new Grid(), features: [], leak: "", order: [] });
    /** By variable: for noisy-OR its strength, its states that mean on, and for noisy-MAX its rows (the child's: the leak). */
    [this.strengths, this.active, this.causes] = [new Map(), new Map(), new Map()];
  }

  static fromOption({ rule, values = [], features = [], strengths = [], leak = [], active = {}, order = [] }, scope) {
    const factor = Object.assign(new Factor(scope), { rule, leak: leak[0] ?? "" });
    const named = (variable, names) => names.map((name) => variable.states.find((state) => state.name === name));
    factor.features = features.map(({ name, weight, values: cells }) => ({ name, weight, grid: new Grid(scope, cells) }));
    factor.order = named(scope.at(-1), order);
    strengths.forEach((strength, place) => factor.strengths.set(scope[place], strength));
    for (const variable of scope) if (Object.hasOwn(active, variable.name)) factor.active.set(variable, named(variable, active[variable.name]));
    if (rule === "table") factor.table = new Grid(scope, values);
    const left = [...values];
    if (rule === "noisy-max") for (const { grid, scope: within } of factor.causeGrids()) grid.write(within, left.splice(0, cellCount(within)));
    return factor;
  }

  get child() {
    return this.scope.at(-1);
  }

  get parents() {
    return this.scope.slice(0, -1);
  }

  /** The same numbers, carried to another scope. */
  carriedTo(scope) {
    const features = this.features.map((feature) => ({ ...feature, grid: feature.grid.copy() }));
    return Object.assign(new Factor(scope), { rule: this.rule, table: this.table.copy(), features });
  }

  causeGrids() {
    return this.scope.map((variable) => {
      if (!this.causes.has(variable)) this.causes.set(variable, new Grid());
      return { grid: this.causes.get(variable), scope: [...new Set([variable, this.child])] };
    });
  }

  /** The grids whose rows are distributions over the child. */
  distributions() {
    return { table: [{ grid: this.table, scope: this.scope }], "noisy-max": this.rule === "noisy-max" && this.causeGrids() }[this.rule] ?? [];
  }

  rows() {
    return this.distributions().flatMap(({ grid, scope }) => inRows(grid.read(scope), this.child.states.length));
  }

  activeStates(variable) {
    const chosen = (this.active.get(variable) ?? []).filter((state) => variable.states.includes(state));
    return chosen.length ? chosen : variable.usuallyOn();
  }

  rankedStates() {
    return [...new Set([...this.order, ...this.child.states])].filter((state) => this.child.states.includes(state));
  }

  toOption(directed, mostCells) {
    const names = (each) => each.map(({ name }) => name);
    const option = { scope: names(this.scope), rule: this.rule };
    const active = () => Object.fromEntries(this.scope.map((variable) => [variable.name, names(this.activeStates(variable))]));
    if (this.rule === "noisy-or") return { ...option, active: active(), strengths: this.parents.map((parent) => this.strengths.get(parent) ?? null), leak: [this.leak || 0] };
    if (this.rule === "or" || this.rule === "and") return { ...option, active: active() };
    if (this.rule === "noisy-max") return { ...option, order: names(this.rankedStates()), values: this.rows().flatMap(completed) };
    // A table too large to edit is passed on as it came, for as long as it applies.
    const grids = this.rule === "table" ? [this.table] : this.features.map(({ grid }) => grid);
    if (cellCount(this.scope) > mostCells && !grids.every((grid) => grid.fits(this.scope))) return option;
    if (this.rule === "table") return { ...option, values: directed ? this.rows().flatMap(completed) : this.table.read(this.scope) };
    const feature = ({ name, weight, grid }, place) => ({
      name: name.trim() || `feature ${place + 1}`,
      weight: isBlank(weight) ? null : Number.isNaN(parsed(weight)) ? weight : parsed(weight),
      values: grid.read(this.scope).map((cell) => (isBlank(cell) ? 0 : cell)),
    });
    return { ...option, features: this.features.map(feature) };
  }
}

/** "done", "blank" or "faulty", for a factor as an option. */
export function statusOf({ rule, values, features, strengths, leak = [] }, width, directed) {
  if (rule === "or" || rule === "and") return width === 2 ? "done" : "faulty";
  const cells = values ?? strengths ?? (features?.length ? features.flatMap(({ weight, values: each }) => [weight, ...each]) : [null]);
  const rows = values && directed ? inRows(values, width) : [[...cells, ...leak]];
  if (rows.some((row) => fault(row, Boolean(values && directed))) || (strengths && width !== 2)) return "faulty";
  return cells.some(isBlank) ? "blank" : "done";
}

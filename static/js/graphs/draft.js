// The graph being edited. The typed edges say what exists; this remembers the states and numbers of all that ever has.
import { completed, Factor, inRows, statusOf } from "./tables.js";

export const MOST_CELLS = 2 ** 20;

const { on: ON, off: OFF } = JSON.parse(document.getElementById("state-words").textContent);

class Variable {
  static count = 0;
  age = Variable.count++;

  constructor(name, states = ["no", "yes"], label = "") {
    Object.assign(this, { name, label, states: states.map((state) => ({ name: state })), factor: new Factor() });
  }

  /** The first guess at which states mean "on". The form shows it, and sends it in full. */
  usuallyOn() {
    const among = (words) => this.states.find(({ name }) => words.includes(name.toLowerCase()));
    const off = among(OFF) ?? this.states[0];
    return this.states.length === 2 && among(ON) ? [among(ON)] : this.states.filter((state) => state !== off);
  }
}

const pairsOf = (scope) => scope.flatMap((first, place) => scope.slice(place + 1).map((second) => [first, second]));
const holds = (scope, variables) => variables.every((variable) => scope.includes(variable));

export const written = ({ name }) => (/^[\p{L}\p{N}_]+([ .-][\p{L}\p{N}_]+)*$/u.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`);

export class Draft {
  constructor({ variables = {}, labels = {}, factors = [], directed = true }) {
    Object.assign(this, { directed, known: new Map(), variables: [], edges: [], chosen: [], factors: [] });
    for (const [name, states] of Object.entries(variables)) this.known.set(name, new Variable(name, states));
    for (const [name, label] of Object.entries(labels)) this.variable(name).label = label;
    for (const option of factors) {
      const factor = Factor.fromOption(option, option.scope.map((name) => this.variable(name)));
      if (directed) factor.child.factor = factor;
      else this.chosen.push(factor);
    }
  }

  variable(name) {
    if (!this.known.has(name)) this.known.set(name, new Variable(name));
    return this.known.get(name);
  }

  /** Takes on the structure that the server read in the typed edges. */
  restructure({ variables, edges, blank_scopes: cliques, drawing }) {
    const names = new Set(variables.map(({ name }) => name));
    const [gone, unheard] = [this.variables.filter(({ name }) => !names.has(name)), [...names].filter((name) => !this.known.has(name))];
    if (gone.length === 1 && unheard.length === 1 && names.size === this.variables.length) this.rename(gone[0], unheard[0]);
    const read = [...names].map((name) => this.variable(name));
    // A caller may list a row's values in the variables' order, so an edit must not shuffle them.
    this.variables = read.toSorted((first, second) => first.age - second.age);
    const resolved = (indices) => indices.map((index) => read[index]);
    [this.edges, this.cliques] = [edges.map(resolved), cliques.map(resolved)];
    if (edges.length) this.directed = drawing.directed;
    this.factors = this.directed ? this.families() : this.potentials();
  }

  families() {
    const parents = new Map(this.variables.map((variable) => [variable, []]));
    for (const [parent, child] of this.edges) parents.get(child).push(parent);
    return this.variables.map((child) => {
      const kept = child.factor.parents.filter((parent) => parents.get(child).includes(parent));
      return Object.assign(child.factor, { scope: [...new Set([...kept, ...parents.get(child), child])] });
    });
  }

  /** The chosen factors whose edges are all there, and a new one for each clique with an edge that those leave bare. */
  potentials() {
    const link = (pairs) => {
      const joined = new Map(this.variables.map((variable) => [variable, new Set()]));
      for (const [first, second] of pairs) joined.get(first).add(second);
      return ([first, second]) => joined.get(first).has(second) || joined.get(second).has(first);
    };
    const isJoined = link(this.edges);
    const standing = this.chosen.filter(({ scope }) => holds(this.variables, scope) && pairsOf(scope).every(isJoined));
    const isCovered = link(standing.flatMap(({ scope }) => pairsOf(scope)));
    const fallen = this.chosen.filter((factor) => !standing.includes(factor));
    const needed = this.cliques.filter((clique) => !pairsOf(clique).every(isCovered));
    return [...standing, ...needed.map((clique) => fallen.findLast(({ scope }) => holds(scope, clique))?.carriedTo(clique) ?? new Factor(clique))];
  }

  /** An undirected factor outlasts changes to the edges once the user has put something in it. */
  keep(factor) {
    if (!this.directed && !this.chosen.includes(factor)) this.chosen.push(factor);
  }

  discard(factor) {
    this.chosen = this.chosen.filter((each) => each !== factor);
  }

  factorsOf(variable) {
    return this.directed ? [variable.factor] : this.factors.filter(({ scope }) => scope.includes(variable));
  }

  rename(variable, name) {
    this.known.delete(variable.name);
    this.known.set(name, Object.assign(variable, { name }));
  }

  /** Writes down the cells that were left to work themselves out, before their rows change length. */
  settle({ factor, states }) {
    if (!this.directed) return;
    for (const { grid, scope } of factor.distributions()) grid.write(scope, inRows(grid.read(scope), states.length).flatMap(completed));
  }

  addEdges(scope) {
    const isThere = (pair) => this.edges.some((edge) => (this.directed ? edge[0] === pair[0] && edge[1] === pair[1] : holds(edge, pair)));
    const added = pairsOf(scope).filter((pair) => !isThere(pair));
    this.edges.push(...added);
    return added;
  }

  edgeText(edges = this.edges, variables = this.variables) {
    const joined = new Set(edges.flat());
    const lines = edges.map((edge) => edge.map(written).join(this.directed ? " -> " : " -- "));
    return [...lines, ...variables.filter((variable) => !joined.has(variable)).map(written)].join("\n");
  }

  stateOptions(variables = this.variables) {
    return {
      directed: this.directed,
      variables: Object.fromEntries(variables.map(({ name, states }) => [name, states.map((state) => state.name)])),
      labels: Object.fromEntries(variables.filter(({ label }) => label).map(({ name, label }) => [name, label])),
    };
  }

  /** Each factor with its option and its status. */
  review() {
    return this.factors.map((factor) => {
      const option = factor.toOption(this.directed, MOST_CELLS);
      return { factor, option, status: statusOf(option, factor.child.states.length, this.directed) };
    });
  }
}

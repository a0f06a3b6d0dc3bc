// The graph editor. The server reads the typed edges and lays out the drawing; the draft keeps the states and numbers.
import { element } from "../dom.js";
import { Refusal, send } from "../requests.js";
import { button, select } from "./controls.js";
import { Draft, written } from "./draft.js";
import { Drawing } from "./drawing.js";
import { variableEditor } from "./variable-editor.js";

const TYPING_MS = 200;
const MOST_DRAWN = 60;
const MOST_LISTED = 40;
const MOST_PREVIEWED_CELLS = 50_000;
const MARKS = { done: "✓", blank: "○", faulty: "!" };

const root = document.querySelector("[data-editor]");
const form = root.closest("form");
const part = (name) => root.querySelector(`[data-part=${name}]`);
const [typed, factorsOn] = ["edges", "factors_on"].map((name) => root.querySelector(`[name=${name}]`));
const saved = JSON.parse(part("saved").textContent);
const draft = new Draft(saved);
const drawing = new Drawing(root, { onCard: ({ name }) => choose(draft.variable(name)) });

/** structure: the edges and the choice of factors that the draft has taken on, and null until it has. */
const view = { selected: null, structure: null, layout: null, beliefs: new Map(), review: [] };
const structureNow = () => JSON.stringify([typed.value, factorsOn.value]);
const preview = (body) => send("/new/graphs/preview/", { method: "POST", body });

let [timer, working] = [0, Promise.resolve()];

/** One update at a time, so that a slow answer cannot overtake a later one. */
function update(delay = TYPING_MS) {
  clearTimeout(timer);
  root.dataset.busy = "";
  const own = (timer = setTimeout(() => {
    working = working.then(readEdges).then(redraw).finally(() => own === timer && delete root.dataset.busy);
  }, delay));
}

function report(place, refusal) {
  if (refusal && !(refusal instanceof Refusal)) throw refusal;
  for (const error of root.querySelectorAll(`[data-field=${place}] > .error`)) error.remove();
  if (refusal) root.querySelector(`[data-field=${place}]`).append(element("p", { className: "error", role: "status" }, refusal.message));
}

async function readEdges() {
  const structure = structureNow();
  if (structure === view.structure) return report("edges");
  const nothing = { data: { variables: [], edges: [], blank_scopes: [] } };
  try {
    const { data } = typed.value.trim() ? await preview({ edges: typed.value, factors_on: factorsOn.value }) : nothing;
    if (!data.variables) throw new Refusal({ detail: "This graph is too large to draw as you type. You can still change its edges and save it." });
    draft.restructure(data);
    view.structure = structure;
    report("edges");
    if (!draft.variables.includes(view.selected)) view.selected = draft.variables[0];
    showEdges();
    showVariable();
  } catch (refusal) {
    report("edges", refusal);
  }
}

/** A large graph is drawn round the chosen variable, and without beliefs. */
function drawnOptions() {
  if (draft.variables.length <= MOST_DRAWN) {
    const factors = view.review.map(({ option, status }) => (status === "done" ? option : { scope: option.scope }));
    const isSmall = factors.reduce((cells, { values }) => cells + (values?.length ?? 0), 0) <= MOST_PREVIEWED_CELLS;
    return { ...draft.stateOptions(), edges: draft.edgeText(), factors_on: factorsOn.value, ...(isSmall && { factors }) };
  }
  const edges = edgesOf(view.selected).slice(0, 12);
  const variables = [...new Set([view.selected, ...edges.flat()])];
  return { ...draft.stateOptions(variables), edges: draft.edgeText(edges, variables) };
}

async function redraw() {
  view.review = draft.review();
  showProgress();
  root.classList.toggle("empty", !draft.variables.length);
  root.querySelector(".starting .actions").hidden = Boolean(typed.value.trim());
  if (!draft.variables.length) return;
  try {
    const options = drawnOptions();
    report("factors");
    // Where the tables are refused, the edges can still be drawn.
    const { data, summary } = await preview(options).catch((refusal) => {
      report("factors", refusal);
      return preview({ ...options, factors: [] });
    });
    for (const card of data.drawing.cards) card.unfilled = statusOf(draft.variable(card.name)) !== "done";
    if (JSON.stringify(data.drawing) !== JSON.stringify(view.layout)) view.layout = data.drawing;
    view.beliefs = new Map(Object.entries(data.prior ?? {}));
    part("factorization").textContent = draft.variables.length <= MOST_DRAWN ? summary.factorization : `The variables next to ${view.selected.name}.`;
    drawing.show(view.layout, { beliefs: view.beliefs, selected: view.selected.name });
  } catch (refusal) {
    report("factors", refusal);
  }
}

const edgesOf = (variable) => draft.edges.filter((edge) => edge.includes(variable));

function statusOf(variable) {
  const statuses = view.review.filter(({ factor }) => (draft.directed ? factor.child === variable : factor.scope.includes(variable))).map(({ status }) => status);
  return ["faulty", "blank"].find((status) => statuses.includes(status)) ?? "done";
}

function choose(variable) {
  view.selected = variable;
  showEdges();
  showVariable();
  showProgress();
  if (draft.variables.length > MOST_DRAWN) update(0);
  else if (view.layout) drawing.show(view.layout, { beliefs: view.beliefs, selected: variable.name });
}

/** Puts the draft's own edges into the text, after a change made with a button. */
function rewrite(note) {
  typed.value = draft.edgeText();
  view.structure = null;
  Object.assign(part("note"), { textContent: note || "", hidden: !note });
  update(0);
}

function showEdges() {
  const edges = draft.edges.length <= MOST_LISTED ? draft.edges : edgesOf(view.selected).slice(0, MOST_LISTED);
  const chips = edges.map((edge) => {
    const text = edge.map(({ name }) => name).join(draft.directed ? " → " : " — ");
    const remove = () => {
      draft.edges = draft.edges.filter((each) => each !== edge);
      rewrite();
    };
    return button(text, remove, { className: "small removable", ariaLabel: `Remove ${text}` });
  });
  part("edge-list").replaceChildren(...chips);
  part("names").replaceChildren(...draft.variables.map(({ name }) => new Option(name)));
  Object.assign(part("link"), draft.edges.length && { value: draft.directed ? "->" : "--" }, { disabled: draft.edges.length > 0 });
  factorsOn.closest(".field").hidden = draft.directed;
}

function showVariable() {
  part("variable").replaceChildren(...(view.selected ? variableEditor(view.selected, draft, { changed: () => update(), redraw: showVariable, rewrite }) : []));
}

function showProgress() {
  const { variables } = draft;
  const statuses = new Map(variables.map((variable) => [variable, statusOf(variable)]));
  const titled = (variable) => `${MARKS[statuses.get(variable)]} ${variable.label || variable.name}`;
  if (variables.length > MOST_LISTED) {
    const choices = variables.map((variable) => [variable.name, titled(variable)]);
    if (!part("variables").contains(document.activeElement)) part("variables").replaceChildren(select("Variable to edit", choices, view.selected.name, (name) => choose(draft.variable(name))));
  } else {
    // The buttons are kept, so that an update cannot take one away in the middle of a click.
    const tabs = [...part("variables").querySelectorAll("button")];
    if (tabs.length !== variables.length) part("variables").replaceChildren(...variables.map(() => button("")));
    variables.forEach((variable, place) => {
      const look = { className: `small ${statuses.get(variable)}`, ariaPressed: String(variable === view.selected), ariaLabel: `Edit ${variable.name}` };
      Object.assign(part("variables").children[place], look, { textContent: titled(variable), onclick: () => choose(variable) });
    });
  }
  const left = view.review.filter(({ status }) => status !== "done").length;
  part("progress").textContent = left ? `${left} of ${view.review.length} still to fill in. You can save a draft and come back.` : "Every table is filled in.";
  const next = [...variables.slice(variables.indexOf(view.selected) + 1), ...variables].find((variable) => statuses.get(variable) !== "done" && variable !== view.selected);
  Object.assign(part("next"), { hidden: !next, textContent: `Next: ${next?.name}`, onclick: () => choose(next) });
}

function addEdge() {
  const [from, to] = [part("from"), part("to")];
  const ends = [from, to].map(({ value }) => value.trim()).filter(Boolean);
  if (!ends.length) return from.focus();
  typed.value = [typed.value.trimEnd(), ends.map((name) => written({ name })).join(` ${part("link").value} `)].filter(Boolean).join("\n");
  from.value = to.value = "";
  from.focus();
  update(0);
}

typed.addEventListener("input", () => update());
factorsOn.addEventListener("change", () => update(0));
part("add").onclick = addEdge;
for (const starter of root.querySelectorAll("[data-start]")) starter.onclick = () => update(0, (typed.value = starter.dataset.start));

// Enter in a small input must not save the whole graph.
root.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  if (event.target.closest(".adder")) addEdge();
  else event.target.dispatchEvent(new Event("change"));
});

// The drawing cannot be measured while another source's tab hides it.
form.addEventListener("change", ({ target }) => target.name === "_source" && requestAnimationFrame(() => drawing.viewport.open()));

let isUnsaved = false;
root.addEventListener("input", () => (isUnsaved = true));
addEventListener("beforeunload", (event) => (isUnsaved || form.querySelector("[role=alert]")) && event.preventDefault());

let isCaughtUp = false;
form.addEventListener("submit", async (event) => {
  if (root.hidden || isCaughtUp) return;
  event.preventDefault();
  await (working = working.then(readEdges));
  // A form cannot be submitted from within its own submit event.
  setTimeout(() => {
    isCaughtUp = true;
    form.requestSubmit();
    isCaughtUp = false;
  });
});

form.addEventListener("formdata", ({ formData }) => {
  isUnsaved = false;
  if (root.hidden) return;
  const hasNumbers = ({ factor, option }) => option.rule !== "table" || draft.chosen.includes(factor) || option.values?.some((cell) => cell !== null);
  const { variables, labels, factors } = saved;
  const options = draft.variables.length ? { ...draft.stateOptions(), factors: draft.review().filter(hasNumbers).map(({ option }) => option) } : typed.value.trim() ? { variables, labels, factors } : {};
  for (const [name, value] of Object.entries(options)) if (value !== undefined) formData.set(name, JSON.stringify(value));
});

update(0);

// A saved graph's page: click a state to observe it, and every belief follows.
import { showAnswer } from "../answers.js";
import { element } from "../dom.js";
import { ask, pageData, Refusal, send } from "../requests.js";
import { variableDetails } from "./details.js";
import { Drawing } from "./drawing.js";
import { percent } from "./numbers.js";
import { Scenario } from "./scenario.js";

const { page } = pageData;
const stage = document.querySelector("[data-stage]");
const part = (name) => stage.querySelector(`[data-part=${name}]`);
const labels = new Map(page.variables?.map(({ name, label }) => [name, label]));
const pinned = "visitor" in stage.dataset ? {} : { version: pageData.version };

const scenario = new Scenario();
const priors = new Map(Object.entries(page.prior ?? {}));
const view = { layout: page.drawing, beliefs: new Map(scenario.entries.size ? [] : priors), selected: undefined };
const drawing = new Drawing(stage, { onCard: open, onState: page.draft ? undefined : toggle });
let latest;

function open(card) {
  view.selected = view.selected === card.name ? undefined : card.name;
  render();
}

function toggle(card, state) {
  scenario.toggle(card.name, stage.querySelector("[name=_click]:checked")?.value ?? "evidence", state);
  changed();
}

function changed() {
  history.replaceState(null, "", scenario.address());
  refresh();
}

function complain(refusal) {
  if (!(refusal instanceof Refusal)) throw refusal;
  part("error").replaceChildren(element("p", { className: "error", role: "alert" }, refusal.message));
}

async function query(options, targets) {
  const answer = await ask("query", { ...options, targets });
  const { rows, count, url } = answer.tables.marginals;
  const beliefs = new Map(targets.map((name) => [name, []]));
  for (const row of rows.length < count ? (await send(`${url}?limit=${count}`)).results : rows) beliefs.get(row.variable).push(row.probability);
  return { beliefs, answer };
}

async function refresh() {
  const turn = (latest = Symbol());
  const shown = view.layout.cards.map(({ name }) => name);
  render();
  if (page.draft) return;
  stage.dataset.busy = "";
  try {
    const isKnown = shown.every((name) => priors.has(name));
    const [prior, posterior] = await Promise.all([isKnown ? null : query({}, shown), scenario.entries.size ? query(scenario.options(), shown) : null]);
    for (const entry of prior?.beliefs ?? []) priors.set(...entry);
    if (turn !== latest) return;
    view.beliefs = posterior?.beliefs ?? priors;
    part("error").replaceChildren();
    showOutcome((posterior ?? prior)?.answer);
  } catch (refusal) {
    if (turn !== latest) return;
    view.beliefs = new Map();
    showOutcome();
    complain(refusal);
  }
  delete stage.dataset.busy;
  render();
}

function showOutcome(answer) {
  const chance = scenario.options().evidence ? answer?.summary.probability : null;
  const sentence = chance ? `The chance of seeing this is ${percent(chance)}.` : chance === 0 ? answer.finding : "";
  part("outcome").textContent = sentence;
  if (answer?.summary.exact === false) view.caveat = answer.notes.join(" ");
  else if (answer) view.caveat = "";
  Object.assign(part("caveat"), { textContent: view.caveat ?? "", hidden: !view.caveat });
}

function render() {
  drawing.show(view.layout, { ...view, priors, markOf: (name, state) => scenario.markOf(name, state) });
  showDetails(view.layout.cards.find(({ name }) => name === view.selected));
  if (page.draft) return;
  const chips = [...scenario.entries].map(([name, { kind, value }]) => {
    const label = labels.get(name) ?? name;
    const text = { evidence: `${label} = ${value}`, do: `${label} forced to ${value}`, likelihood: `${label} weighed` }[kind];
    const onclick = () => changed(scenario.entries.delete(name));
    return element("button", { type: "button", className: "small removable", ariaLabel: `Clear ${text}`, onclick }, text);
  });
  part("evidence").replaceChildren(...chips);
  part("evidence").scrollLeft = part("evidence").scrollWidth;
  part("hint").hidden = chips.length > 0;
  part("given").hidden = !chips.length;
  part("link").hidden = true;
  const options = scenario.options();
  for (const input of document.querySelectorAll("[data-scenario] input")) input.value = options[input.name] ? JSON.stringify(options[input.name]) : "";
  for (const line of document.querySelectorAll("[data-scenario] p")) {
    line.textContent = chips.length ? `Given ${chips.map((chip) => chip.textContent).join(", ")}.` : "Click states in the drawing to add evidence.";
  }
}

function showDetails(card) {
  const panel = part("details");
  panel.hidden = !card;
  if (!card) return;
  const question = (operation, options) => async () => {
    if (document.fullscreenElement) await document.exitFullscreen();
    const request = { method: "POST", body: { ...pinned, ...options }, accept: "text/html" };
    send(`${pageData.base}ask/${operation}/`, request).then(showAnswer, complain);
  };
  const [node, target] = [{ node: card.name }, { ...scenario.options(), target: card.name }];
  const questions = {
    ...(!page.whole && { "Show its neighbours": () => focusOn(card.name) }),
    ...(!page.draft && { "What to observe next": question("information", target), "Its numbers": question("table", node) }),
    ...(view.layout.directed && { Ancestors: question("ancestors", node) }),
    "Markov blanket": question("blanket", node),
  };
  const evidence = {
    toggle: (state) => toggle(card, state),
    weigh: (value) => changed(scenario.entries.set(card.name, { kind: "likelihood", value })),
  };
  const focused = [...panel.querySelectorAll("button, input")].indexOf(document.activeElement);
  const actions = { close: () => open(card), questions, ...(!page.draft && evidence) };
  panel.replaceChildren(...variableDetails(card, view.beliefs.get(card.name), scenario.entries.get(card.name), actions));
  panel.querySelectorAll("button, input")[focused]?.focus();
  // On the side away from the card.
  const { frame, zoom } = drawing.viewport;
  panel.classList.toggle("left", (card.x + view.layout.card.width / 2) * zoom - frame.scrollLeft > Math.min(frame.clientWidth, view.layout.width * zoom) / 2 + 1);
}

async function focusOn(wanted) {
  try {
    const { data, tables } = await ask("neighbourhood", { node: wanted, ...(page.whole && { size: 1 }) });
    const name = tables.neighbourhood.rows[0].variable;
    if (!page.whole) [view.layout, scenario.focus] = [data.drawing, name];
    view.selected = name;
    part("error").replaceChildren();
    changed();
    drawing.centreOn(name);
  } catch (refusal) {
    complain(refusal);
  }
}

function listen() {
  const search = part("search");
  search?.addEventListener("change", () => search.value.trim() && focusOn(search.value));
  search?.list.append(...(page.offered ?? page.states ?? []).map((name) => new Option(name)));
  for (const picker of page.offered ? document.querySelectorAll('input[list$="-list"]:not(#sensitivity-state)') : []) {
    if (!picker.list.options.length) picker.setAttribute("list", search.list.id);
  }
  part("clear")?.addEventListener("click", () => changed(scenario.entries.clear()));
  part("share")?.addEventListener("click", () => {
    part("link").hidden = false;
    part("link").querySelector("pre").textContent = scenario.address(pinned.version);
    part("link").querySelector("[data-copy]").click();
  });
  const state = document.getElementById("sensitivity-state");
  state?.addEventListener("focus", () => {
    const card = view.layout.cards.find(({ name, label }) => [name, label].includes(state.form.elements.target.value));
    state.list.replaceChildren(...(card?.states ?? []).map((name) => new Option(name)));
  });
  stage.addEventListener("keydown", ({ key }) => key === "Escape" && view.selected && open({ name: view.selected }));
  document.addEventListener("drawn", ({ target: chart }) => {
    if (!chart.closest("[data-figure=network]")) return;
    chart.on("plotly_click", ({ points: [{ pointIndex }] }) => {
      focusOn(page.overview[pointIndex]);
      stage.scrollIntoView({ behavior: "smooth" });
    });
  });
}

listen();
refresh();
if (scenario.focus) focusOn(scenario.focus);

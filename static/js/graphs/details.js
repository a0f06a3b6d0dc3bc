// The panel that opens on a variable's name: all its states, uncertain evidence, and questions about it.
import { element } from "../dom.js";
import { parsed, percent } from "./numbers.js";

/** actions: {close, toggle(state), weigh(weights), questions: {title: ask}}. `beliefs` may be missing, as in a draft. */
export function variableDetails(card, beliefs, entry, actions) {
  const close = element("button", { type: "button", className: "small", onclick: actions.close }, "Close");
  const questions = Object.entries(actions.questions).map(([title, onclick]) => element("button", { type: "button", className: "small", onclick }, title));
  const parts = [element("header", {}, element("h3", {}, card.label), close)];
  if (card.label !== card.name) parts.push(element("p", { className: "help" }, `Its id is ${card.name}.`));
  parts.push(element("div", { className: "actions" }, ...questions));
  return actions.toggle ? [...parts, evidenceForm(card, beliefs, entry, actions)] : parts;
}

function evidenceForm({ states }, beliefs, entry, { toggle, weigh }) {
  const weights = new Map(entry?.kind === "likelihood" ? Object.entries(entry.value) : []);
  const inputs = states.map((state) => element("input", { ariaLabel: `Weight of ${state}`, value: weights.get(state) ?? "", placeholder: "1", inputMode: "decimal" }));
  const rows = states.map((state, index) => {
    const button = element("button", { type: "button", ariaPressed: String(entry?.value === state), onclick: () => toggle(state) }, state);
    const cells = [button, beliefs ? percent(beliefs[index]) : "", inputs[index]];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = inputs.map(({ value }) => value.trim() || 1);
    weigh(Object.fromEntries(states.map((state, index) => [state, parsed(typed[index]) || typed[index]])));
  };
  const head = element("tr", {}, ...["State", "Chance", "Weight"].map((title) => element("th", {}, title)));
  const table = element("div", { className: "scroll" }, element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows)));
  const help = element("p", { className: "help" }, "Not sure what you saw? Weights of 3 and 1 say that it is three times as likely under the first state.");
  return element("form", { onsubmit }, table, help, element("button", { className: "small" }, "Apply the weights"));
}

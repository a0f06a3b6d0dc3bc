// The editor's small controls. None has a name, since the form is sent from the draft.
import { element } from "../dom.js";

export const button = (text, onclick, properties = {}) => element("button", { type: "button", className: "small", onclick, ...properties }, text);

export const help = (text) => element("p", { className: "help" }, text);

export const actions = (...children) => element("div", { className: "actions" }, ...children);

export const textInput = (ariaLabel, value, properties) => element("input", { ariaLabel, value: value ?? "", autocomplete: "off", spellcheck: false, ...properties });

export const checkbox = (text, checked, onchange, properties = {}) =>
  element("label", { className: "check" }, element("input", { type: "checkbox", checked, onchange, ...properties }), text);

/** choices: [value, text] pairs. */
export function select(ariaLabel, choices, chosen, onChoose) {
  const options = choices.map(([value, text]) => new Option(text, value, false, value === chosen));
  return element("select", { ariaLabel, onchange: ({ target }) => onChoose(target.value) }, ...options);
}

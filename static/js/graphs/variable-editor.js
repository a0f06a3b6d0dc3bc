// The form for one variable: its name, its states and its factors.
import { element } from "../dom.js";
import { actions, button, checkbox, help, textInput } from "./controls.js";
import { factorEditor, termOf } from "./factor-editor.js";
import { Factor } from "./tables.js";

const MOST_OFFERED = 200;

/** An input that takes a name only if it is not blank and no other has it. */
function nameInput(label, named, others, rename) {
  const onchange = ({ target }) => {
    const name = target.value.trim().normalize();
    const isTaken = others().some((other) => other !== named && other.name === name);
    target.setCustomValidity(!name ? "Give it a name." : isTaken ? "Another already has this name." : "");
    if (target.reportValidity() && name !== named.name) rename(name);
  };
  return textInput(label, named.name, { onchange, oninput: ({ target }) => target.setCustomValidity("") });
}

/** editor: {changed, redraw} for numbers and states, and rewrite(note) once the draft's own edges have been altered. */
export function variableEditor(variable, draft, editor) {
  const factors = element("div");
  const showFactors = () => factors.replaceChildren(...factorParts(variable, draft, editor, showFactors));
  showFactors();
  const name = nameInput("Name of the variable", variable, () => draft.variables, (typed) => editor.rewrite(draft.rename(variable, typed)));
  const remove = () => {
    draft.edges = draft.edges.filter((edge) => !edge.includes(variable));
    draft.variables = draft.variables.filter((each) => each !== variable);
    editor.rewrite();
  };
  return [
    element("div", { className: "naming" }, element("span", { className: "label" }, "Variable"), actions(name, button("Remove", remove, { ariaLabel: `Remove ${variable.name}` }))),
    element("div", { className: "naming" }, element("span", { className: "label" }, "States"), stateList(variable, draft, editor, showFactors)),
    factors,
  ];
}

function stateList(variable, draft, { changed, redraw }, showFactors) {
  const alter = (states) => {
    draft.settle(variable);
    variable.states = states;
    redraw(changed());
  };
  const inputs = variable.states.map((state, place) => {
    const input = nameInput(`State ${place + 1}`, state, () => variable.states, (typed) => changed((state.name = typed)));
    // The headings follow as it is typed: a redraw on leaving the input would swallow the click that left it.
    input.addEventListener("input", () => {
      const typed = input.value.trim().normalize();
      if (typed && !variable.states.some(({ name }) => name === typed)) showFactors(changed((state.name = typed)));
    });
    const remove = button("×", () => alter(variable.states.filter((each) => each !== state)), { ariaLabel: `Remove state ${place + 1}`, disabled: variable.states.length < 2 });
    return element("span", { className: "state" }, input, remove);
  });
  const add = ({ target }) => {
    const panel = target.closest("[data-part=variable]");
    let number = variable.states.length + 1;
    while (variable.states.some(({ name }) => name === `state ${number}`)) number++;
    alter([...variable.states, { name: `state ${number}` }]);
    [...panel.querySelectorAll(".state input")].at(-1).select();
  };
  return actions(...inputs, button("Add a state", add));
}

function factorParts(variable, draft, editor, redraw) {
  const parts = draft.factorsOf(variable).map((factor) => {
    const section = factorEditor(factor, draft.directed, { changed: () => editor.changed(draft.keep(factor)), redraw });
    const discard = button("Remove", () => editor.rewrite(draft.discard(factor)), { ariaLabel: `Remove ${termOf(factor, false)}` });
    if (draft.chosen.includes(factor)) section.firstChild.append(discard);
    return section;
  });
  return draft.directed ? parts : [...parts, scopeChooser(variable, draft, editor)];
}

function scopeChooser(variable, draft, { rewrite }) {
  const scope = new Set([variable]);
  const others = draft.variables.filter((other) => other !== variable).slice(0, MOST_OFFERED);
  const boxes = others.map((other) => checkbox(other.name, false, () => scope.delete(other) || scope.add(other)));
  const add = () => {
    draft.keep(new Factor([...scope]));
    const added = draft.addEdges([...scope]);
    rewrite(added.length && `Added ${draft.edgeText(added, []).replaceAll("\n", "; ")}, since variables that share a table are joined.`);
  };
  const advice = help(`Tick the variables that share it with ${variable.name}, or none for a table on ${variable.name} alone.`);
  return element("details", { className: "more" }, element("summary", {}, "Another table"), advice, element("div", { className: "boxes" }, ...boxes), actions(button("Add the table", add)));
}

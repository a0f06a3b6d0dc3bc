import { applyConditions } from "./forms.js";

const form = document.getElementById("fit");
const [moves, ...followers] = ["matrix", "emissions", "start"].map((name) => form.querySelector(`[data-field=${name}] number-grid`));
let states = [...moves.rows];

/** The rows of the other grids follow the states of the transition matrix, so that each is named only once. */
function followStates() {
  if (JSON.stringify(states) === JSON.stringify(moves.rows)) return;
  for (const grid of followers) {
    // A grid that was saved or pasted may have names of its own, or have these in another order.
    if (grid.rows.some((name) => name && !states.includes(name))) continue;
    const inStep = grid.rows.every((name, row) => !name || name === states[row]);
    grid.cells = moves.rows.map((_, row) => grid.cells[inStep ? row : grid.rows.indexOf(states[row])] ?? []);
    grid.rows = [...moves.rows];
    grid.show();
  }
  states = [...moves.rows];
}

/** Choosing a dataset loads the form again, which must not undo the choices above it. */
function noteWhatToKeep() {
  const kept = [...new FormData(form)].filter(([name]) => ["_way", "window", "matrix", "emissions", "start"].includes(name));
  form.dataset.reloadForDataset = `&${new URLSearchParams(kept)}`;
}

for (const type of ["input", "paste", "click"]) moves.addEventListener(type, followStates);
form.addEventListener("change", noteWhatToKeep, { capture: true });
form.elements._way.value = new URLSearchParams(location.search).get("_way") ?? form.elements._way.value;
applyConditions(form);

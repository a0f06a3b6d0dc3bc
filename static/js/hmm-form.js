import { applyConditions } from "./forms.js";

const form = document.getElementById("fit");
const [moves, shown] = ["matrix", "emissions"].map((name) => form.querySelector(`[data-field=${name}] number-grid`));

/** The rows of what each state shows follow the states of the transition matrix, so that each is named only once. */
function followStates() {
  if (moves.rows.length === shown.rows.length && moves.rows.every((name) => shown.rows.includes(name))) return;
  shown.rows = [...moves.rows];
  shown.cells = shown.rows.map((_, row) => shown.cells[row] ?? []);
  shown.show();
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

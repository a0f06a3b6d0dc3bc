import "./answers.js";
import "./charts.js";
import "./forms.js";
import "./grid.js";
import "./widgets.js";

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (!target.matches("[data-copy]")) return;
  const source = target.previousElementSibling;
  getSelection().selectAllChildren(source);
  // The clipboard is offered only over HTTPS and on localhost. Elsewhere the text is left selected.
  await navigator.clipboard?.writeText(source.textContent);
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

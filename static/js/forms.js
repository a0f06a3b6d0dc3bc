// A form with data-send="METHOD" is sent in the background, so that a refusal leaves all that was typed in place.
// data-then says what follows: "page", "answer", "reveal", "stay", an address, or by default a reload.
import { showAnswer } from "./answers.js";
import { element } from "./dom.js";
import { messagesIn, Refusal, send } from "./requests.js";

const LARGE_UPLOAD = 1_000_000;

/** Not form.dataset, which an input named "dataset" hides. */
const setting = (form, name) => form.getAttribute(`data-${name}`);

export function clearErrors(form) {
  for (const error of form.querySelectorAll(".error")) error.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
}

/** Puts each message beside its field, or at the end of the form where it has none in view. */
export function showErrors(form, refusal) {
  if (!(refusal instanceof Refusal)) throw refusal;
  clearErrors(form);
  for (const [name, detail] of Object.entries(refusal.reasons)) {
    const fields = [...form.querySelectorAll(`[data-field="${CSS.escape(name)}"]`)];
    const field = fields.find((each) => !each.closest("[hidden]"));
    const isGeneral = ["detail", "non_field_errors"].includes(name);
    const text = (field || isGeneral ? "" : `${name}: `) + messagesIn(detail).join(" ");
    (field ?? form).append(element("p", { className: "error", role: "alert" }, text));
    field?.querySelector("input:not([type=hidden]), select, textarea")?.setAttribute("aria-invalid", "true");
    field?.closest("details")?.setAttribute("open", "");
  }
  form.querySelector(".error")?.scrollIntoView({ block: "nearest" });
}

/** Runs `work`, which is given an upload-progress listener, with the form busy. A refusal shows in the form. */
export async function whileBusy(form, work) {
  const bar = element("progress", { ariaLabel: "Upload", hidden: true });
  clearErrors(form);
  form.append(bar);
  form.ariaBusy = "true";
  try {
    await work((fraction) => Object.assign(bar, { value: fraction, hidden: false }));
  } catch (refusal) {
    showErrors(form, refusal);
  } finally {
    bar.remove();
    form.ariaBusy = "false";
  }
}

function confirmed(question) {
  const buttons = [element("button", {}, "Cancel"), element("button", { value: "yes", className: "primary" }, "Yes")];
  const choices = element("form", { method: "dialog", className: "actions" }, ...buttons);
  const dialog = element("dialog", { ariaLabel: "Confirm" }, element("p", {}, question), choices);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes", dialog.remove());
  });
}

function carryOn(form, result) {
  const then = setting(form, "then");
  if (then === "answer") showAnswer(result);
  else if (then === "page") location.assign(result.page);
  else if (then === "reveal") {
    const box = form.querySelector("[data-revealed]");
    box.querySelector("pre").textContent = result[setting(form, "reveal")];
    box.hidden = false;
  } else if (then?.startsWith("/")) location.assign(then.replace("{id}", result.id));
  else if (then !== "stay") location.reload();
}

/** While the data stays the same, a refit keeps those options of the last fit that the form has no field for. */
function keepUndrawn(form, body) {
  const { options, sources } = JSON.parse(form.querySelector("[data-earlier]")?.textContent ?? "{}");
  if (!options) return;
  const drawn = new Set([...form.querySelectorAll("[name]")].map((input) => input.getAttribute("name").split("[")[0]));
  const givesData = sources.every((name) => body.has(name) || !drawn.has(name));
  for (const [name, value] of givesData ? Object.entries(options) : []) {
    if (!drawn.has(name) && !body.has(name)) body.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!setting(form, "send") || event.defaultPrevented) return;
  event.preventDefault();
  const question = setting(form, "confirm");
  if (form.ariaBusy === "true" || (question && !(await confirmed(question)))) return;
  const body = new FormData(form, event.submitter);
  keepUndrawn(form, body);
  const size = [...body.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  const accept = setting(form, "then") === "answer" ? "text/html" : "application/json";
  await whileBusy(form, async (onProgress) => {
    const options = { method: setting(form, "send"), body, accept, onProgress: size > LARGE_UPLOAD && onProgress };
    carryOn(form, await send(form.getAttribute("action"), options));
  });
});

/** data-when="method=knn logistic" shows and sends a part of a form only for those values; "dataset=*" for any. */
export function applyConditions(form) {
  for (const part of form.querySelectorAll("[data-when]")) {
    const [name, wanted] = part.dataset.when.split("=");
    const inputs = [...form.querySelectorAll(`[name="${CSS.escape(name)}"]`)];
    const given = inputs.filter((input) => !input.disabled && (!/radio|checkbox/.test(input.type) || input.checked));
    const value = given.at(-1)?.value ?? "";
    part.hidden = wanted === "*" ? !value : !wanted.split(" ").includes(value);
    for (const input of part.querySelectorAll("[name]")) input.disabled = Boolean(input.closest("[data-when][hidden]"));
  }
}

for (const form of document.forms) applyConditions(form);

document.addEventListener("change", ({ target: { form } }) => {
  if (form) applyConditions(form);
  if (form?.hasAttribute("data-send-on-change")) form.requestSubmit();
});

// An export can be refused, and a plain link would then leave the page for the bare message.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-download]");
  if (!link) return;
  event.preventDefault();
  await whileBusy(link.closest(".card"), async () => {
    await send(link.href, { accept: "*/*" });
    element("a", { href: link.href, download: "" }).click();
  });
});

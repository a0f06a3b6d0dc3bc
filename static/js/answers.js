// Answers that appear in place, their tables, and the progress of jobs.
import { element, Widget } from "./dom.js";
import { finished, pause, send } from "./requests.js";

/** Shows a piece of HTML that the server rendered. */
export function showAnswer(html) {
  const place = document.getElementById("answer");
  place.innerHTML = html;
  const { top } = place.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.7) place.scrollIntoView({ behavior: "smooth" });
}

customElements.define(
  "job-progress",
  class extends Widget {
    async setUp() {
      const address = this.getAttribute("src");
      for (let job = { pending: true }; job.pending; ) {
        await pause(300);
        if (!this.isConnected) return;
        const isGone = ({ status }) => status >= 400 && status < 500;
        job = await send(`${address}progress/`).catch((error) => ({ pending: !isGone(error), doing: "Waiting for the server" }));
        const waiting = job.status === "queued" ? "Waiting for a worker" : "Working";
        this.querySelector("p").textContent = job.doing || waiting;
        if (job.progress) this.querySelector("progress").value = job.progress;
      }
      if (this.hasAttribute("in-place")) await send(`${address}?part`, { accept: "text/html" }).then(showAnswer, () => location.reload());
      else location.reload();
    }
  },
);

/** A small answer is not stored. To have an address, it is asked again and kept. */
async function keep(button) {
  const { keepUrl, arguments: options } = button.closest("[data-keep-url]").dataset;
  const answer = await finished(await send(keepUrl, { method: "POST", body: JSON.parse(options) }));
  const { url } = answer.tables[button.closest("[data-table]").dataset.table];
  if (button.dataset.keep === "page") location.assign(answer.page);
  else element("a", { href: `${url}?format=csv`, download: "" }).click();
}

async function turnPage(button) {
  const card = button.closest("[data-table]");
  card.insertAdjacentHTML("afterend", await send(button.dataset.rows, { accept: "text/html" }));
  const buttons = [...card.nextElementSibling.querySelectorAll("[data-rows]")];
  card.remove();
  buttons.find((each) => each.textContent === button.textContent)?.focus({ preventScroll: true });
}

document.addEventListener("click", ({ target }) => {
  const action = target.dataset?.keep ? keep : target.dataset?.rows ? turnPage : null;
  action?.(target).catch(({ message }) => target.after(element("p", { className: "error", role: "alert" }, message)));
});

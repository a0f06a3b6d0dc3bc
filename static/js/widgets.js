// Form controls that HTML lacks.
import { element, Widget } from "./dom.js";
import { applyConditions, whileBusy } from "./forms.js";
import { finished, send } from "./requests.js";

customElements.define(
  "drop-zone",
  class extends Widget {
    setUp() {
      const [form, picker, pasted] = ["form", "[type=file]", "textarea"].map((part) => this.querySelector(part));
      picker.onchange = () => form.requestSubmit();
      pasted.oninput = () => {
        this.querySelector("button").hidden = !pasted.value.trim();
        pasted.rows = pasted.value ? 6 : 1;
        picker.value = "";
      };
      form.onformdata = ({ formData }) => {
        if (!picker.files.length) formData.set("file", new File([pasted.value], "Pasted data"));
      };
      document.addEventListener("dragover", (event) => {
        event.preventDefault();
        this.classList.add("over");
      });
      document.addEventListener("dragleave", () => this.classList.remove("over"));
      document.addEventListener("drop", (event) => {
        this.classList.remove("over");
        if (!event.dataTransfer.files.length) return;
        event.preventDefault();
        picker.files = event.dataTransfer.files;
        form.requestSubmit();
      });
    }
  },
);

customElements.define(
  "dataset-picker",
  class extends Widget {
    setUp() {
      const [select, picker] = [this.querySelector("select"), this.querySelector("[type=file]")];
      select.onchange = () => select.value && whileBusy(select.form, () => this.use(select));
      picker.onchange = () =>
        whileBusy(select.form, async (onProgress) => {
          const body = new FormData();
          body.append("workspace", this.dataset.workspace);
          for (const file of picker.files) body.append("file", file);
          picker.value = "";
          const dataset = await finished(await send("/api/v1/datasets/", { method: "POST", body, onProgress }));
          select.append(new Option(dataset.name, dataset.id, true, true));
          await this.use(select);
        });
    }

    /** A fit's form loads again, with its guesses for this dataset and any query in that attribute. A question's form gets its columns. */
    async use({ form, value }) {
      if (form.hasAttribute("data-reload-for-dataset")) return location.assign(`?dataset=${value}${form.dataset.reloadForDataset}`);
      const { columns } = (await send(`/api/v1/datasets/${value}/`)).summary;
      for (const list of form.querySelectorAll("[data-columns]")) {
        const types = list.dataset.columns;
        const names = columns.filter(({ type }) => !types || types.includes(type)).map(({ name }) => name);
        if (list.options) list.replaceChildren(list.options[0], ...names.map((name) => new Option(name, name)));
        else list.replaceChildren(...names.map((name) => checkbox(list.dataset.name, name)));
      }
      applyConditions(form);
    }
  },
);

function checkbox(name, value) {
  return element("label", { className: "check" }, element("input", { type: "checkbox", name, value }), value);
}

customElements.define(
  "label-list",
  class extends Widget {
    setUp() {
      [this.stored, this.entry] = this.querySelectorAll("input");
      this.labels = JSON.parse(this.stored.value || "[]");
      this.startedEmpty = !this.labels.length;
      this.entry.onkeydown = (event) => {
        if (event.key !== "Enter" || !this.entry.value) return;
        event.preventDefault();
        this.add();
      };
      // What is typed but not yet entered counts too, without moving the button that is being clicked.
      this.entry.onchange = () => document.activeElement === this.entry && this.add();
      this.entry.oninput = () => this.store();
      this.show();
    }

    typed() {
      const text = this.entry.value.trim();
      const isKnown = [...this.entry.list.options].some(({ value }) => value === text);
      return (isKnown ? [text] : text.split(/\s*,\s*/)).filter(Boolean);
    }

    add() {
      this.labels.push(...this.typed());
      this.entry.value = "";
      this.show();
    }

    store() {
      const labels = [...this.labels, ...this.typed()];
      this.stored.value = labels.length || !this.startedEmpty ? JSON.stringify(labels) : "";
    }

    show() {
      for (const chip of this.querySelectorAll("button")) chip.remove();
      const chips = this.labels.map((label, position) => {
        const onclick = () => this.show(this.labels.splice(position, 1));
        return element("button", { type: "button", className: "small", ariaLabel: `Remove ${label}`, onclick }, label);
      });
      this.entry.before(...chips);
      this.store();
    }
  },
);

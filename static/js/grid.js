// <number-grid> edits {row: {column: number}}, or with one-row, {name: number}. It takes a paste from a spreadsheet.
import { element, Widget } from "./dom.js";
import { pastedProbabilities } from "./paste.js";

const isFilled = (cell) => String(cell ?? "").trim() !== "";

// Objects reorder keys that are whole numbers, so on the way in each key gets a mark, and on the way out none is used.
const parsedInOrder = (json) => JSON.parse(json.replace(/"((?:[^"\\]|\\.)*)"(:?)/g, (all, text, colon) => (colon ? `"_${text}":` : all)));
const entriesOf = (marked) => new Map(Object.entries(marked).map(([key, value]) => [key.slice(1), value]));
const asObject = (pairs) => `{${pairs.map(([key, json]) => `${JSON.stringify(key)}:${json}`)}}`;

customElements.define(
  "number-grid",
  class extends Widget {
    setUp() {
      this.stored = this.querySelector("input");
      [this.isSquare, this.isList] = [this.hasAttribute("square"), this.hasAttribute("one-row")];
      const given = entriesOf(parsedInOrder(this.stored.value || "{}"));
      for (const [name, row] of given) given.set(name, this.isList ? new Map([["", row]]) : entriesOf(row));
      const inner = [...new Set([...given.values()].flatMap((row) => [...row.keys()]))];
      this.rows = [...new Set([...JSON.parse(this.dataset.states), ...given.keys(), ...(this.isSquare ? inner : [])])];
      while (this.rows.length < 2) this.rows.push("");
      this.columns = this.isSquare ? this.rows : this.isList ? [""] : inner.length ? inner : ["", ""];
      this.cells = this.rows.map((row) => this.columns.map((name) => given.get(row)?.get(name)));
      this.show();
    }

    store() {
      const named = (names, position) => names[position].trim() || String(position + 1);
      const rows = this.cells.flatMap((cells, row) => {
        const pairs = cells.flatMap((cell, column) => (isFilled(cell) ? [[named(this.columns, column), JSON.stringify(cell)]] : []));
        return pairs.length ? [[named(this.rows, row), this.isList ? pairs[0][1] : asObject(pairs)]] : [];
      });
      this.stored.value = rows.length ? asObject(rows) : "";
      for (const [part, names] of [["thead", this.columns], ["tbody", this.rows]]) {
        const all = names.map((_, position) => named(names, position));
        this.querySelectorAll(`${part} th input`).forEach((input, position) => {
          input.setCustomValidity(all.indexOf(all[position]) < position ? "Each needs a name of its own." : "");
        });
      }
    }

    paste(event, top, left, intoName) {
      const text = event.clipboardData.getData("text");
      const lines = text.trim().split(/\r\n?|\n/);
      const block = pastedProbabilities(text, this);
      const isOneValue = lines.length === 1 && !text.includes("\t") && (intoName || !block || block.cells.flat().length < 2);
      if (isOneValue) return;
      event.preventDefault();
      if (intoName && !/[\t;,]/.test(text) && (!block || (!block.names && block.cells[0].length === 1))) {
        lines.forEach((name, row) => this.rename(top + row, name.trim()));
      } else if (!block) {
        event.target.setCustomValidity("That is not a block of numbers with rows of one length.");
        event.target.reportValidity();
        return setTimeout(() => event.target.setCustomValidity(""), 4000);
      } else if (top + left === 0 && block.cells.length > 1 && (block.names || block.header)) this.replace(block);
      else {
        block.names?.forEach((name, row) => this.rename(top + row, name));
        block.cells.forEach((cells, row) => cells.forEach((cell, column) => this.put(top + row, left + column, cell)));
      }
      this.show();
    }

    /** Starts again from a block that names its rows or its columns. */
    replace({ cells, names, header }) {
      const rows = names ?? cells.map((_, row) => (this.isSquare && header[row]) || "");
      this.rows = this.isSquare && names ? [...new Set([...(header ?? []), ...names])] : rows;
      this.columns = this.isSquare ? this.rows : this.isList ? [""] : (header ?? []);
      this.cells = this.rows.map(() => []);
      cells.forEach((values, row) => {
        const place = this.isSquare && names ? this.rows.indexOf(names[row]) : row;
        values.forEach((cell, column) => this.put(place, column, cell));
      });
    }

    grow(row, column) {
      while (this.rows.length <= row) this.rows.push("");
      while (this.columns.length <= column) this.columns.push("");
      while (this.cells.length < this.rows.length) this.cells.push([]);
    }

    put(row, column, cell) {
      this.grow(row, column);
      this.cells[row][column] = cell;
    }

    rename(row, name) {
      this.grow(row, 0);
      this.rows[row] = name;
    }

    input(properties, write, onpaste = null) {
      const oninput = ({ target }) => {
        write(target.value);
        this.store();
      };
      return element("input", { ...properties, value: properties.value ?? "", oninput, onpaste });
    }

    show() {
      const header = this.columns.map((value, column) => {
        const about = { value, ariaLabel: `Name of column ${column + 1}`, placeholder: column + 1 };
        const mirrors = this.isSquare ? { readOnly: true, tabIndex: -1 } : {};
        return this.input({ ...about, ...mirrors }, (text) => (this.columns[column] = text));
      });
      const lines = this.rows.map((value, row) => {
        const rename = (text) => {
          this.rename(row, text);
          if (this.isSquare) header[row].value = text;
        };
        const about = { value, ariaLabel: `Name of row ${row + 1}`, placeholder: this.isList ? "State" : row + 1 };
        const name = this.input(about, rename, (event) => this.paste(event, row, 0, true));
        const cells = this.columns.map((_, column) => {
          const cell = { value: this.cells[row]?.[column], ariaLabel: `Row ${row + 1}, column ${column + 1}` };
          return this.input(cell, (text) => this.put(row, column, text), (event) => this.paste(event, row, column, false));
        });
        return element("tr", {}, element("th", {}, name), ...cells.map((cell) => element("td", {}, cell)));
      });
      const top = element("tr", {}, element("td"), ...header.map((each) => element("th", {}, each)));
      const table = element("table", {}, element("thead", { hidden: this.isList }, top), element("tbody", {}, ...lines));
      const adder = (text, row, column) =>
        element("button", { type: "button", className: "small", onclick: () => this.show(this.grow(row, column)) }, text);
      const buttons = [adder("Add a state", this.rows.length, 0)];
      if (!this.isSquare && !this.isList) buttons.push(adder("Add a column", 0, this.columns.length));
      this.replaceChildren(this.stored, element("div", { className: "scroll" }, table), element("div", { className: "actions" }, ...buttons));
      this.store();
    }
  },
);

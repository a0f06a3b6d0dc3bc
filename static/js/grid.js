// <number-grid> edits {row: {column: number}}, or with one-row, {name: number}. It takes a paste from a spreadsheet.
import { element, Widget } from "./dom.js";

/** Text from a spreadsheet, or typed with tabs, semicolons, commas or spaces, as rows of cells. */
export function pastedCells(text) {
  const lines = text.split(/\r\n?|\n/).filter((line) => line.trim());
  const separator = [/\t/, /;/, /,\s|,.*,/].find((mark) => lines.some((line) => mark.test(line)));
  const split = (line) => (separator ? line.split(separator.source[0] === "," ? "," : separator) : line.trim().split(/\s+/));
  return lines.map((line) => split(line).map((cell) => cell.trim()));
}

const isNumber = (cell) => /^[\d.,/%eE+\-\s]*$/.test(cell) && (cell === "" || /\d/.test(cell));

customElements.define(
  "number-grid",
  class extends Widget {
    setUp() {
      this.stored = this.querySelector("input");
      [this.isSquare, this.isList] = [this.hasAttribute("square"), this.hasAttribute("one-row")];
      const given = new Map(Object.entries(JSON.parse(this.stored.value || "{}")));
      const entries = [...given.values()].map((row) => (this.isList ? { "": row } : row));
      const inner = [...new Set(entries.flatMap(Object.keys))];
      this.rows = [...new Set([...JSON.parse(this.dataset.states), ...given.keys(), ...(this.isSquare ? inner : [])])];
      while (this.rows.length < 2) this.rows.push("");
      this.columns = this.isSquare ? this.rows : this.isList ? [""] : inner.length ? inner : ["", ""];
      this.cells = this.rows.map((row) => this.columns.map((name) => (this.isList ? given.get(row) : given.get(row)?.[name])));
      this.show();
    }

    store() {
      const filled = (cell) => String(cell ?? "").trim() !== "";
      const named = (names, position) => names[position].trim() || String(position + 1);
      // Written out by hand, since an object would reorder names that are numbers and hide those that repeat.
      const object = (pairs) => `{${pairs.map(([key, json]) => `${JSON.stringify(key)}:${json}`)}}`;
      const rows = this.cells.flatMap((cells, row) => {
        const pairs = cells.flatMap((cell, column) => (filled(cell) ? [[named(this.columns, column), JSON.stringify(cell)]] : []));
        return pairs.length ? [[named(this.rows, row), this.isList ? pairs[0][1] : object(pairs)]] : [];
      });
      this.stored.value = rows.length ? object(rows) : "";
      for (const names of this.querySelectorAll("thead, tbody")) {
        const inputs = [...names.querySelectorAll("th input")];
        for (const input of inputs) {
          const repeats = input.value.trim() && inputs.some((other) => other !== input && other.value.trim() === input.value.trim());
          input.setCustomValidity(repeats ? "Each needs a name of its own." : "");
        }
      }
    }

    paste(event, top, left) {
      let block = pastedCells(event.clipboardData.getData("text"));
      if (block.flat().length < 2) return;
      event.preventDefault();
      const hasHeader = !this.isList && (block[0][0] === "" || !block[0].every(isNumber)) && block[0].some((cell) => cell);
      const hasNames = block.slice(hasHeader ? 1 : 0).every((row) => !isNumber(row[0]));
      const isLabelled = hasHeader && (block[0][0] === "" || block[0].length < block[1]?.length || hasNames);
      if (hasHeader && (isLabelled ? !block[0].slice(1).every(isNumber) || block[0][0] === "" || !hasNames : true)) {
        const header = block.shift();
        this.replace(block, isLabelled, header.slice(-(block[0]?.length - (isLabelled ? 1 : 0))));
      } else if (hasNames) this.replace(block, true, []);
      else {
        if (this.isList && block.length === 1) block = block[0].map((cell) => [cell]);
        block.forEach((cells, row) => cells.forEach((cell, column) => this.put(top + row, left + column, cell)));
      }
      this.show();
    }

    /** Starts again from pasted rows, whose first cells may be their names. */
    replace(block, hasNames, header) {
      const names = block.map((cells, row) => (hasNames ? cells.shift() : this.isSquare ? (header[row] ?? "") : ""));
      this.rows = this.isSquare ? [...new Set([...header, ...names])] : names;
      this.columns = this.isSquare ? this.rows : this.isList ? [""] : header;
      this.cells = this.rows.map(() => []);
      block.forEach((cells, row) => {
        const place = this.isSquare ? this.rows.indexOf(names[row]) : row;
        cells.forEach((cell, column) => this.put(place, column, cell));
      });
    }

    put(row, column, cell) {
      if (this.isList && column > 0) return;
      while (this.rows.length <= row) this.rows.push("");
      while (this.columns.length <= column) this.columns.push("");
      while (this.cells.length < this.rows.length) this.cells.push([]);
      this.cells[row][column] = cell;
    }

    input(value, ariaLabel, row, column, write, placeholder = "") {
      const oninput = ({ target }) => {
        write(target.value);
        this.store();
      };
      return element("input", { value: value ?? "", ariaLabel, placeholder, oninput, onpaste: (event) => this.paste(event, row, column) });
    }

    show() {
      const header = this.columns.map((name, column) => {
        const input = this.input(name, `Name of column ${column + 1}`, 0, 0, (text) => (this.columns[column] = text), column + 1);
        return Object.assign(input, this.isSquare && { readOnly: true, tabIndex: -1 });
      });
      const lines = this.rows.map((name, row) => {
        const rename = (text) => {
          this.rows[row] = text;
          if (this.isSquare) header[row].value = text;
        };
        const cells = this.columns.map((_, column) =>
          this.input(this.cells[row]?.[column], `Row ${row + 1}, column ${column + 1}`, row, column, (text) => this.put(row, column, text)),
        );
        const label = this.input(name, `Name of row ${row + 1}`, row, 0, rename, this.isList ? "State" : row + 1);
        return element("tr", {}, element("th", {}, label), ...cells.map((cell) => element("td", {}, cell)));
      });
      const head = element("thead", { hidden: this.isList }, element("tr", {}, element("td"), ...header.map((each) => element("th", {}, each))));
      const adder = (text, row, column) =>
        element("button", { type: "button", className: "small", onclick: () => this.show(this.put(row, column, "")) }, text);
      const buttons = [adder("Add a state", this.rows.length, 0)];
      if (!this.isSquare && !this.isList) buttons.push(adder("Add a column", 0, this.columns.length));
      const table = element("table", {}, head, element("tbody", {}, ...lines));
      this.replaceChildren(this.stored, element("div", { className: "scroll" }, table), element("div", { className: "actions" }, ...buttons));
      this.store();
    }
  },
);

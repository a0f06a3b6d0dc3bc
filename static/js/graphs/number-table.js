// A grid of numbers with fixed headings, which takes a paste from a spreadsheet.
import { element } from "../dom.js";
import { pastedCells } from "../paste.js";
import { isBlank, parsed } from "./numbers.js";
import { fault, remainder } from "./tables.js";

const ROWS_A_PAGE = 64;

/** The numbers in a pasted block, without the headings above or beside them. */
function pastedNumbers(text, { columns, headings, labelsOf }) {
  const isNumber = (cell) => isBlank(cell) || !Number.isNaN(parsed(cell));
  const block = pastedCells(text);
  const namesColumns = String(block[0]?.slice(-columns.length)) === String(columns) && block.length > 1;
  if (namesColumns || (block.length > 1 && !isNumber(block[0].at(-1)))) block.shift();
  const hasLabels = block.some((row) => !isNumber(row[0])) || block.every((row) => row.length === headings.length + columns.length);
  const labelCount = hasLabels ? Math.max(block[0].length - columns.length, ...block.map((row) => row.findLastIndex((cell) => !isNumber(cell)) + 1)) : 0;
  const labels = labelCount === headings.length && labelCount ? block.map((row) => JSON.stringify(row.slice(0, labelCount))) : [];
  return { block: block.map((row) => row.slice(labelCount)), labels, keyOf: (row) => JSON.stringify(labelsOf(row)) };
}

/**
 * headings and labelsOf(row) say what each row is for, and columns which state of `across` each cell is.
 * rows holds the cells, and is
 * changed in place before each onChange(). With isDistribution, each row must sum to 1.
 */
export function numberTable(table) {
  const { headings, labelsOf, columns, rows, isDistribution, onChange, placeholder = "", across } = table;
  const body = element("tbody");
  const pager = element("div", { className: "actions pages", hidden: rows.length <= ROWS_A_PAGE });
  let first = 0;

  function paste(event, top, left) {
    const { block, labels, keyOf } = pastedNumbers(event.clipboardData.getData("text"), table);
    if (block.flat().length < 2) return;
    event.preventDefault();
    // Rows that name their states go where they belong, in whatever order they come.
    const places = new Map(labels.length ? rows.map((_, row) => [keyOf(row), row]) : []);
    const isLabelled = labels.length > 0 && labels.every((label) => places.has(label));
    const isColumn = rows.length === 1 && block.every((cells) => cells.length === 1);
    const lines = isColumn ? [block.flat()] : block;
    const start = lines[0].length === columns.length ? 0 : left;
    if ((!isLabelled && top + lines.length > rows.length) || lines.some((cells) => start + cells.length > columns.length)) {
      event.target.setCustomValidity(`What you pasted has ${lines.length} rows of ${lines[0].length}, and there is room here for ${rows.length - top} of ${columns.length - start}.`);
      event.target.reportValidity();
      return setTimeout(() => event.target.setCustomValidity(""), 4000);
    }
    lines.forEach((cells, line) => rows[isLabelled ? places.get(labels[line]) : top + line].splice(start, cells.length, ...cells));
    show();
    body.rows[top - first].querySelectorAll("input")[left].focus();
    onChange();
  }

  function move(event, row, column) {
    const step = { ArrowUp: -1, ArrowDown: 1, Enter: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    body.rows[row - first + step]?.querySelectorAll("input")[column].select();
  }

  function line(cells, row) {
    const labels = labelsOf(row);
    const note = element("td", { className: "fault" });
    const check = () => {
      note.textContent = fault(cells, isDistribution);
      for (const input of inputs) input.placeholder = (isDistribution ? remainder(cells) : null) ?? placeholder;
    };
    const inputs = cells.map((cell, column) =>
      element("input", {
        value: cell ?? "",
        ariaLabel: [`${across} = ${columns[column]}`, ...labels.map((label, place) => `${headings[place]} = ${label}`)].join(", "),
        inputMode: "decimal",
        autocomplete: "off",
        onpaste: (event) => paste(event, row, column),
        onkeydown: (event) => move(event, row, column),
        oninput: ({ target }) => {
          cells[column] = target.value;
          check();
          onChange();
        },
      }),
    );
    check();
    return element("tr", {}, ...labels.map((label) => element("td", { title: label }, label)), ...inputs.map((input) => element("td", {}, input)), note);
  }

  function show(start = first) {
    first = start;
    const last = Math.min(first + ROWS_A_PAGE, rows.length);
    body.replaceChildren(...rows.slice(first, last).map((cells, row) => line(cells, first + row)));
    const turn = (text, to, disabled) => element("button", { type: "button", className: "small", disabled, onclick: () => show(to) }, text);
    pager.replaceChildren(`Rows ${first + 1} to ${last} of ${rows.length}`, turn("Previous", first - ROWS_A_PAGE, !first), turn("Next", last, last === rows.length));
  }

  show();
  const titles = [...headings.map((text) => element("th", {}, text)), ...columns.map((text) => element("th", { className: "number" }, text))];
  const over = element("th", { className: "across", colSpan: columns.length }, across);
  const head = element("thead", {}, element("tr", {}, ...headings.map(() => element("td")), over), element("tr", {}, ...titles, element("td")));
  return element("div", {}, element("div", { className: "scroll" }, element("table", { className: "numbers" }, head, body)), pager);
}

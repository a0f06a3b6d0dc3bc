// Builds a fit's `where` and `recode` from lists and boxes, and keeps them as JSON in a hidden input.
import { element, Widget } from "./dom.js";

const COLUMNS = JSON.parse(document.getElementById("row-choices").textContent);
const EVERY_COLUMN = { name: "*", title: "Every column", type: "text", values: commonLabels() };

function commonLabels() {
  const few = COLUMNS.filter(({ type, complete }) => type === "text" && complete);
  const labels = new Set(few.flatMap(({ values }) => values.map(([label]) => label)));
  return [...labels].slice(0, 50).map((label) => [label, null]);
}

function columnNamed(name, columns) {
  const key = (text) => text.toLowerCase().replace(/\s/g, "");
  const found = columns.find((each) => each.name === name) ?? columns.find((each) => key(each.name) === key(name));
  return found ?? { name, type: "text", values: [] };
}

function labelled(text, input) {
  return element("label", { className: "part" }, element("span", {}, text), input);
}

function entry(value, placeholder = "") {
  return element("input", { type: "text", value: value ?? "", placeholder: placeholder ?? "", autocomplete: "off" });
}

function listIn({ value }) {
  return value.split(/\s*;\s*|\s*,\s+/).map((each) => each.trim()).filter(Boolean);
}

/** A box for each known label, and a line for any others. */
function labelPicker(offered, isComplete, chosen = []) {
  const labels = [...offered, ...chosen.filter((each) => !offered.some(([label]) => label === each)).map((each) => [each])];
  const boxes = labels.map(([value]) => element("input", { type: "checkbox", value, checked: chosen.includes(value) }));
  const rows = labels.map(([label, count], place) => {
    const tally = element("span", { className: "quiet" }, count?.toLocaleString("en") ?? "");
    return element("label", { className: "check" }, boxes[place], label || "(empty)", tally);
  });
  const others = entry("", "Parted by semicolons");
  const parts = rows.length ? [element("div", { className: "boxes" }, ...rows)] : [];
  if (!isComplete) parts.push(labelled(rows.length ? "Other values" : "Values", others));
  return { parts, read: () => [...boxes.filter(({ checked }) => checked).map(({ value }) => value), ...listIn(others)] };
}

/** A list of rules. Each has a column and one of `ways`, whose `editor` gives its inputs and reads them back. */
class Rules extends Widget {
  setUp() {
    [this.stored, this.adder] = [this.querySelector("input"), this.querySelector("button")];
    this.readers = new Map();
    this.adder.onclick = () => this.add().querySelector("select").focus();
    this.oninput = () => this.store();
    for (const [name, rule] of Object.entries(JSON.parse(this.stored.value || "{}"))) {
      for (const [way, given] of this.partsOf(rule)) this.add(name, way, given);
    }
  }

  add(name, way, given) {
    const columns = [...new Set([...this.columns, ...(name ? [columnNamed(name, this.columns)] : [])])];
    const options = columns.map((each) => new Option(each.title ?? each.name, each.name));
    const column = element("select", { ariaLabel: "Column" }, new Option("Choose a column", ""), ...options);
    const ways = element("select", { ariaLabel: "Rule", hidden: true });
    const remove = element("button", { type: "button", className: "small" }, "Remove");
    const inputs = element("div", { className: "inputs" });
    const rule = element("div", { className: "rule" }, element("div", { className: "head" }, column, ways, remove), inputs);

    const showInputs = (given) => {
      const editor = column.value && this.ways[ways.value].editor(columnNamed(column.value, columns), given);
      inputs.replaceChildren(...(editor.parts ?? []));
      this.readers.set(rule, () => [column.value, editor && editor.read()]);
      this.store();
    };
    const showWays = (way, given) => {
      const chosen = columnNamed(column.value, columns);
      const suited = Object.entries(this.ways).filter(([key, { suits }]) => key === way || !suits || suits(chosen));
      ways.replaceChildren(...suited.map(([key, { title }]) => new Option(title, key, false, key === way)));
      if (!way && chosen.type !== "time" && chosen.complete && chosen.values.length <= 12) ways.value = this.forFew;
      ways.hidden = !column.value;
      showInputs(given);
    };
    column.onchange = () => showWays();
    ways.onchange = () => showInputs();
    remove.onclick = () => {
      this.readers.delete(rule);
      rule.remove();
      this.adder.focus();
      this.store();
    };
    column.value = name ? columnNamed(name, columns).name : "";
    this.adder.before(rule);
    showWays(way, given);
    return rule;
  }

  store() {
    const rules = new Map();
    for (const [name, part] of [...this.readers.values()].map((read) => read())) {
      if (part) rules.set(name, this.joined(rules.get(name) ?? {}, part));
    }
    this.stored.value = rules.size ? JSON.stringify(Object.fromEntries(rules)) : "";
  }

  joined(rule, part) {
    return { ...rule, ...part };
  }
}

function among(test) {
  return (column, given) => {
    const { parts, read } = labelPicker(column.values, column.complete, given);
    return { parts, read: () => read().length && { [test]: read() } };
  };
}

function range({ low, high, type }, given = {}) {
  const hint = (end) => (type === "time" ? end?.slice(0, 10) : end);
  const ends = { min: entry(given.min, hint(low)), max: entry(given.max, hint(high)) };
  const read = () => {
    const typed = Object.entries(ends).filter(([, { value }]) => value.trim());
    return typed.length && Object.fromEntries(typed.map(([side, { value }]) => [side, value.trim()]));
  };
  return { parts: [labelled("From", ends.min), labelled("Up to and including", ends.max)], read };
}

customElements.define(
  "row-filters",
  class extends Rules {
    columns = COLUMNS;
    forFew = "in";
    ways = {
      range: { title: "is in a range", suits: ({ type }) => type !== "text", editor: range },
      in: { title: "is one of", editor: among("in") },
      not: { title: "is none of", editor: among("not") },
      given: { title: "is not missing", editor: () => ({ read: () => ({ missing: false }) }) },
      missing: { title: "is missing", editor: () => ({ read: () => ({ missing: true }) }) },
    };

    *partsOf(rule) {
      const tests = rule?.constructor === Object ? rule : { in: rule };
      for (const test of ["in", "not"]) if (test in tests) yield [test, [tests[test]].flat().map(String)];
      if ("min" in tests || "max" in tests) yield ["range", tests];
      if ("missing" in tests) yield [tests.missing ? "missing" : "given"];
    }

    /** Two lists for one column make one longer list. */
    joined(rule, part) {
      const lists = ["in", "not"].filter((test) => rule[test] && part[test]);
      return { ...rule, ...part, ...Object.fromEntries(lists.map((test) => [test, [...rule[test], ...part[test]]])) };
    }
  },
);

function merge(needsName) {
  return ({ steps, values, complete }, given = {}) => {
    const { parts, read } = labelPicker(steps ?? values, complete, given.labels);
    const name = entry(given.name);
    if (needsName) parts.push(labelled("Call them", name));
    return {
      parts,
      read() {
        name.required = needsName && read().length > 0;
        return read().length && Object.fromEntries(read().map((label) => [label, name.value.trim()]));
      },
    };
  };
}

function bins({ low, high }, given = {}) {
  const example = [1, 2].map((third) => Number((low + ((high - low) * third) / 3).toPrecision(2))).join("; ");
  const cuts = entry(given.bins?.join("; "), low == null ? "" : example);
  const names = entry(given.names?.join("; "), "low; middle; high");
  const read = () => {
    // What is not a number goes as it was typed, to be refused with a message.
    const numbers = cuts.value.split(/\s*;\s*|,?\s+/).filter(Boolean).map((cut) => (isNaN(cut) ? cut : Number(cut)));
    return numbers.length && { bins: numbers, ...(listIn(names).length && { names: listIn(names) }) };
  };
  return { parts: [labelled("Start a new bin at", cuts), labelled("Names (optional)", names)], read };
}

customElements.define(
  "row-recodes",
  class extends Rules {
    columns = COLUMNS.length > 2 ? [...COLUMNS, EVERY_COLUMN] : COLUMNS;
    forFew = "merge";
    ways = {
      bins: { title: "cut into bins", suits: ({ type }) => type === "number", editor: bins },
      merge: { title: "merge or rename", editor: merge(true) },
      drop: { title: "treat as missing", editor: merge(false) },
    };

    *partsOf(rule) {
      if (Array.isArray(rule.bins)) return yield ["bins", rule];
      for (const name of new Set(Object.values(rule))) {
        yield [name ? "merge" : "drop", { name, labels: Object.keys(rule).filter((label) => rule[label] === name) }];
      }
    }
  },
);

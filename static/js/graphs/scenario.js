// What is observed, forced or weighed. It lives in the page's address, so that a link carries it.
const PREFIXES = { evidence: "see.", do: "force.", likelihood: "weigh." };

function weightsIn(text) {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

export class Scenario {
  constructor() {
    /** By variable: {kind, value}. The kind is the option that takes it, and the value a state or a weight for each. */
    this.entries = new Map();
    const query = new URLSearchParams(location.search);
    const opened = weightsIn(query.get("arguments"));
    for (const [kind, prefix] of Object.entries(PREFIXES)) {
      for (const [name, value] of Object.entries(opened[kind] ?? {})) this.entries.set(name, { kind, value });
      for (const [key, text] of query) {
        if (key.startsWith(prefix)) this.entries.set(key.slice(prefix.length), { kind, value: kind === "likelihood" ? weightsIn(text) : text });
      }
    }
    this.focus = query.get("focus");
  }

  markOf(name, state) {
    const { kind, value } = this.entries.get(name) ?? {};
    return kind === "likelihood" || value === state ? kind : undefined;
  }

  /** Marking a state that is marked already clears it. */
  toggle(name, kind, state) {
    if (this.entries.get(name)?.value === state) this.entries.delete(name);
    else this.entries.set(name, { kind, value: state });
  }

  options() {
    const ofKind = (wanted) => [...this.entries].filter(([, { kind }]) => kind === wanted).map(([name, { value }]) => [name, value]);
    return Object.fromEntries(Object.keys(PREFIXES).filter((kind) => ofKind(kind).length).map((kind) => [kind, Object.fromEntries(ofKind(kind))]));
  }

  address(version = new URLSearchParams(location.search).get("version")) {
    const url = new URL(location.pathname, location.origin);
    for (const [name, { kind, value }] of this.entries) {
      url.searchParams.set(PREFIXES[kind] + name, kind === "likelihood" ? JSON.stringify(value) : value);
    }
    if (this.focus) url.searchParams.set("focus", this.focus);
    if (version) url.searchParams.set("version", version);
    return url.href;
  }
}

// The drawing that the page and the editor share: a plotly figure under real buttons, so that it works by keyboard too.
import { draw } from "../charts.js";
import { element } from "../dom.js";
import { cardFigure } from "./figure.js";
import { percent } from "./numbers.js";
import { Viewport } from "./viewport.js";

const MOVE_MS = 220;
const MOST_ANIMATED = 24;
const CLOSE_UP = 0.8;
const NOTHING = new Map();

export class Drawing {
  /** onCard(card) hears a click on a variable's name, and onState(card, state) one on a state, if states are buttons. */
  constructor(root, { onCard, onState }) {
    Object.assign(this, { onCard, onState, viewport: new Viewport(root), rows: [] });
    [this.plot, this.buttons] = [root.querySelector(".plot"), root.querySelector(".buttons")];
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.layout && this.paint());
  }

  /** beliefs and priors: by variable, a probability for each state. markOf(name, state): the evidence on it, if any. */
  show(layout, { beliefs = NOTHING, priors = NOTHING, markOf = () => undefined, selected } = {}) {
    const before = layout === this.layout && layout.cards.length <= MOST_ANIMATED ? this.rows : [];
    const rows = layout.cards.map((card) => rowsOf(card, beliefs.get(card.name), priors.get(card.name), markOf));
    Object.assign(this, { layout, rows, selected });
    this.viewport.resize(layout.width, layout.height);
    this.placeButtons();

    const starts = rows.map((each, card) => each.map((row, place) => before[card]?.[place].length ?? row.belief));
    const moves = rows.some((each, card) => each.some((row, place) => row.belief !== undefined && starts[card][place] !== row.belief));
    const end = performance.now() + (moves && !matchMedia("(prefers-reduced-motion)").matches ? MOVE_MS : 0);
    const step = () => {
      if (rows !== this.rows) return;
      const left = Math.max(0, (end - performance.now()) / MOVE_MS) ** 2;
      rows.forEach((each, card) => each.forEach((row, place) => (row.length = row.belief && row.belief * (1 - left) + starts[card][place] * left)));
      this.paint().then(() => left && requestAnimationFrame(step));
    };
    step();
  }

  paint() {
    return draw(this.plot, cardFigure(this.layout, this.rows, this.selected), { staticPlot: true, responsive: false });
  }

  centreOn(name) {
    const card = this.layout.cards.find((each) => each.name === name);
    this.viewport.zoomTo(Math.max(this.viewport.zoom, CLOSE_UP));
    this.viewport.centreOn(card.x + this.layout.card.width / 2, card.y + card.height / 2);
  }

  /** Buttons are kept from one showing to the next, so that the focus stays where it is. */
  placeButtons() {
    const { width, header, row: rowHeight } = this.layout.card;
    const wanted = this.layout.cards.flatMap((card, index) => {
      const whole = { card, top: 0, height: card.height, ariaLabel: card.label, title: card.label, ariaPressed: null, onclick: () => this.onCard(card) };
      const states = this.rows[index].filter(({ more }) => this.onState && !more).map(({ state, belief, prior, mark }, place) => {
        const was = prior === undefined || percent(prior) === percent(belief ?? prior) ? "" : `, from ${percent(prior)}`;
        return {
          card,
          top: header + place * rowHeight - 1,
          height: rowHeight,
          ariaLabel: `${card.label} = ${state}`,
          title: belief === undefined ? state : `${state}: ${percent(belief)}${was}`,
          ariaPressed: String(mark === "evidence" || mark === "do"),
          onclick: () => this.onState(card, state),
        };
      });
      return [whole, ...states];
    });
    while (this.buttons.children.length > wanted.length) this.buttons.lastChild.remove();
    wanted.forEach(({ card, top, height, ...properties }, index) => {
      const button = this.buttons.children[index] ?? this.buttons.appendChild(element("button", { type: "button" }));
      Object.assign(button, properties, { style: `left:${card.x}px;top:${card.y + top}px;width:${width}px;height:${height}px` });
    });
  }
}

/** Where a card has too few rows for its states, it shows the marked and the likeliest, and says how many it leaves out. */
function rowsOf(card, beliefs, priors, markOf) {
  const rows = card.states.map((state, index) => ({ state, belief: beliefs?.[index], prior: priors?.[index], mark: markOf(card.name, state) }));
  if (card.rows === 0 || rows.length <= card.rows) return rows.slice(0, card.rows);
  const claim = ({ mark, belief = 0, prior = 0 }) => (mark ? 2 : 0) + belief + prior * 1e-9;
  const kept = new Set(rows.toSorted((a, b) => claim(b) - claim(a)).slice(0, card.rows - 1));
  return [...rows.filter((row) => kept.has(row)), { more: rows.length - kept.size }];
}

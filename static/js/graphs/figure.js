// A drawing's cards, edges and belief bars as a plotly figure whose units are pixels.
import { themeColour } from "../charts.js";
import { percent } from "./numbers.js";

const INSET = 6;
const HEAD = 8;
const CHANGE_SHOWN = 0.005;
const BARS = { kept: "rgba(99,112,230,0.24)", gained: "rgba(99,112,230,0.52)", lost: "rgba(230,159,0,0.75)" };
const FORCED = "#a8480a";

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, weight) {
  ruler.font = `${weight} 12.5px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

function fitted(text, room, weight = 400) {
  if (widthOf(text, weight) <= room) return text;
  const letters = [...text].slice(0, 40);
  while (letters.length > 1 && widthOf(`${letters.join("")}…`, weight) > room) letters.pop();
  return `${letters.join("")}…`;
}

function box(left, top, width, height, corner) {
  const radius = Math.min(corner, width / 2, height / 2);
  const centres = [[width - radius, height - radius], [radius, height - radius], [radius, radius], [width - radius, radius]];
  const points = centres.flatMap(([x, y], quarter) =>
    [0, 0.25, 0.5, 0.75, 1].map((part) => {
      const angle = ((quarter + part) * Math.PI) / 2;
      return [left + x + radius * Math.cos(angle), top + y + radius * Math.sin(angle)];
    }),
  );
  return [...points, points[0]];
}

function outlines(shapes, line, fillcolor) {
  const points = shapes.flatMap((shape) => [...shape, [null, null]]);
  const fill = fillcolor ? { fill: "toself", fillcolor } : {};
  return { mode: "lines", x: points.map(([x]) => x), y: points.map(([, y]) => y), line: { width: 0, simplify: false, ...line }, ...fill };
}

function texts(entries, textposition, weight = 400) {
  const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  // plotly never redraws a point whose text was once empty.
  const written = entries.filter(([, , text]) => text);
  const [x, y, text, color] = [0, 1, 2, 3].map((part) => written.map((entry) => entry[part]));
  return { mode: "text", x, y, text: text.map(escaped), textposition, textfont: { color, size: 12.5, weight } };
}

/** An S-curve from each point down to the next. */
function flowing(points) {
  return points.slice(1).flatMap(([x, y], index) => {
    const [fromX, fromY] = points[index];
    return Array.from({ length: 15 }, (_, step) => {
      const along = step / 14;
      const eased = along * along * (3 - 2 * along);
      return [fromX + (x - fromX) * eased, fromY + (y - fromY) * (eased + 1.8 * along * (1 - along) * (1 - 2 * along))];
    });
  });
}

/** Arrows leave the foot of a card and enter its head, side by side in the order in which they arrive. */
function routes({ cards, edges, card: { width }, directed }) {
  const centre = ({ x, y, height }) => [x + width / 2, y + height / 2];
  if (!directed) return edges.map(({ from, to }) => [centre(cards[from]), centre(cards[to])]);
  const port = (edge, end, towards) => {
    const sharing = edges.filter((other) => other[end] === edge[end]).sort((a, b) => towards(a) - towards(b));
    const spacing = Math.min(26, (width - 24) / sharing.length);
    return centre(cards[edge[end]])[0] + (sharing.indexOf(edge) - (sharing.length - 1) / 2) * spacing;
  };
  const next = ({ bends, to }) => (bends[0] ?? centre(cards[to]))[0];
  const previous = ({ bends, from }) => (bends.at(-1) ?? centre(cards[from]))[0];
  return edges.map((edge) => {
    const [from, to] = [cards[edge.from], cards[edge.to]];
    return flowing([[port(edge, "from", next), from.y + from.height], ...edge.bends, [port(edge, "to", previous), to.y - HEAD]]);
  });
}

function edgeTraces(drawing, rows) {
  const paths = routes(drawing);
  // Forcing a variable cuts it off from its causes.
  const isCut = ({ to }) => rows[to].some(({ mark }) => mark === "do");
  const styles = drawing.edges.map((edge) => `${isCut(edge) ? "dot" : "solid"} ${edge.strength === null ? 1.4 : Math.round(1 + 5 * edge.strength) / 2}`);
  const color = "#8a8f9c";
  const lines = [...new Set(styles)].map((style) => {
    const [dash, width] = style.split(" ");
    return outlines(paths.filter((_, index) => styles[index] === style), { color, dash, width: Number(width) });
  });
  const heads = paths.map((path) => path.at(-1)).map(([x, y]) => [[x - 4.5, y], [x + 4.5, y], [x, y + HEAD]]);
  return drawing.directed ? [...lines, outlines(heads, {}, color)] : lines;
}

/**
 * rows: for each card, those to show, as {state, belief, prior, length, mark}. `length` is that of the bar, which
 * lags behind the belief while it moves, and `mark` names the kind of evidence on the state.
 */
export function cardFigure(drawing, rows, selected) {
  const { width, header, row: rowHeight } = drawing.card;
  const [text, quiet, surface, sunken, line, accent] = ["text", "quiet", "surface", "sunken", "strong-line", "accent"].map(themeColour);
  const span = width - 2 * INSET;
  const frames = { plain: [], unfilled: [], selected: [] };
  const bars = { track: [], kept: [], gained: [], lost: [], evidence: [], do: [] };
  const [titles, lefts, rights] = [[], [], []];

  drawing.cards.forEach((card, index) => {
    frames[card.name === selected ? "selected" : card.unfilled ? "unfilled" : "plain"].push(box(card.x, card.y, width, card.height, 8));
    const isWeighed = rows[index].some(({ mark }) => mark === "likelihood");
    const isFixed = !isWeighed && rows[index].some(({ mark }) => mark);
    const aside = card.unfilled ? "no table" : isWeighed ? "weighed" : card.hidden ? `+${card.hidden}` : "";
    const [left, right, middle] = [card.x + INSET + 5, card.x + width - INSET - 5, card.y + header / 2];
    titles.push([left, middle, fitted(card.label, right - left - widthOf(aside, 400) - 6, 600), text]);
    rights.push([right, middle, aside, quiet]);

    rows[index].forEach(({ state, belief, prior = belief, length, mark, more }, place) => {
      const top = card.y + header + place * rowHeight;
      const bar = (from, to, height = rowHeight - 3) => box(card.x + INSET + span * from, top + rowHeight - 3 - height, span * (to - from), height, 3);
      const isKnown = mark === "evidence" || mark === "do";
      if (!more) bars[isKnown ? mark : "track"].push(bar(0, 1));
      if (belief !== undefined && !isFixed) {
        bars.kept.push(bar(0, Math.min(length, prior)));
        // What was lost is only a thin line, so that the bar's own length is always the belief.
        if (length > prior) bars.gained.push(bar(prior, length));
        else bars.lost.push(bar(length, prior, 2));
      }
      const change = !isFixed && Math.abs(belief - prior) >= CHANGE_SHOWN ? (belief > prior ? "↑ " : "↓ ") : "";
      const figure = isKnown ? (mark === "do" ? "forced" : "observed") : belief === undefined ? "" : change + percent(belief);
      const [y, colour] = [top + (rowHeight - 2) / 2, isKnown ? "#fff" : more || isFixed ? quiet : text];
      lefts.push([left, y, fitted(more ? `${more} more…` : state, right - left - widthOf(figure, 400) - 8), colour]);
      rights.push([right, y, figure, colour]);
    });
  });

  const fills = { track: sunken, ...BARS, evidence: accent, do: FORCED };
  const hidden = { visible: false, fixedrange: true };
  return {
    data: [
      ...edgeTraces(drawing, rows),
      outlines(frames.plain, { color: line, width: 1 }, surface),
      outlines(frames.unfilled, { color: quiet, width: 1, dash: "4px,3px" }, surface),
      outlines(frames.selected, { color: accent, width: 2 }, surface),
      ...Object.entries(bars).map(([part, shapes]) => outlines(shapes, {}, fills[part])),
      texts(titles, "middle right", 600),
      texts(lefts, "middle right"),
      texts(rights, "middle left"),
    ],
    layout: {
      width: drawing.width,
      height: drawing.height,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      showlegend: false,
      xaxis: { ...hidden, range: [0, drawing.width] },
      yaxis: { ...hidden, range: [drawing.height, 0] },
    },
  };
}

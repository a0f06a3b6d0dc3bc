// <plotly-chart> draws the figure at its src, or in its JSON child, in the page's theme.
// It imports nothing, because the offline report holds a copy of it.
const dark = matchMedia("(prefers-color-scheme: dark)");
let loading;

/** plotly.js, which is large, and so is fetched only for a page that draws. */
export function plotly() {
  loading ??= new Promise((resolve, reject) => {
    if (window.Plotly) return resolve(window.Plotly);
    const source = { src: "/static/plotly/plotly.min.js", onload: () => resolve(window.Plotly), onerror: reject };
    document.head.append(Object.assign(document.createElement("script"), source));
  });
  return loading;
}

/** One of the stylesheet's colours, such as "text", "quiet", "line", "surface" or "accent". */
export const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function template() {
  const [text, quiet, line, surface] = ["text", "quiet", "line", "surface"].map(themeColour);
  const axis = { gridcolor: line, linecolor: line, zerolinecolor: line, color: quiet };
  const sceneAxis = { ...axis, showbackground: false };
  // plotly paints the active button a fixed pale blue, so in the dark the buttons' text must suit both.
  const control = { bgcolor: dark.matches ? "#c5c8d4" : surface, bordercolor: line, font: { color: "#1b1d26", size: 11 } };
  return {
    data: { heatmap: [{ textfont: { color: text } }] },
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: text },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      xaxis: axis,
      yaxis: axis,
      scene: { xaxis: sceneAxis, yaxis: sceneAxis, zaxis: sceneAxis },
      hoverlabel: { bgcolor: surface, bordercolor: line, font: { color: text } },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: quiet, activecolor: text },
      updatemenudefaults: control,
    },
  };
}

const CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["toImage", "resetViews"]],
};

/** Draws or redraws a figure in any element. */
export async function draw(target, { data, layout, frames }, config = {}) {
  const Plotly = await plotly();
  target.classList.add("drawn");
  return Plotly.react(target, { data, frames, layout: { ...layout, template: template() }, config: { ...CONFIG, ...config } });
}

dark.addEventListener("change", () => {
  for (const chart of document.querySelectorAll(".drawn")) window.Plotly.relayout(chart, { template: template() });
});

let turns = Promise.resolve();

/** One chart at a time, with a pause after each, so that the first is on show while the rest are drawn. */
function inTurn(work) {
  const done = turns.then(work);
  turns = done.catch(() => {}).then(() => new Promise((resolve) => setTimeout(resolve)));
  return done;
}

customElements.define(
  "plotly-chart",
  class extends HTMLElement {
    async connectedCallback() {
      const address = this.getAttribute("src");
      try {
        const figure = address ? fetch(address).then((response) => response.json()) : JSON.parse(this.textContent);
        await plotly();
        const content = await figure;
        await inTurn(() => {
          this.replaceChildren();
          return draw(this, content);
        });
        this.dispatchEvent(new Event("drawn", { bubbles: true }));
      } catch (error) {
        if (this.isConnected) this.textContent = `The chart could not be drawn (${error.message}). Reload to try again.`;
      }
    }

    disconnectedCallback() {
      window.Plotly?.purge(this);
    }
  },
);

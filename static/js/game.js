// The model's throw is fetched from the rounds already played, so it never depends on the throw that it answers.
import { draw } from "./charts.js";
import { element } from "./dom.js";
import { clearErrors, showErrors } from "./forms.js";
import { send } from "./requests.js";

const ROUNDS_SHOWN = 40;
// By how far the player's throw is ahead of the model's.
const OUTCOMES = [
  { id: "drawn", letter: "D", words: "A draw." },
  { id: "won", letter: "W", words: "You win." },
  { id: "lost", letter: "L", words: "The model wins." },
];

const part = (id) => document.getElementById(id);
const buttons = [...part("round").querySelectorAll("button")];
const fresh = () => ({ throws: "", replies: "", reason: "", window: part("window").value, seed: Math.floor(Math.random() * 2 ** 32) });

let game = JSON.parse(sessionStorage.getItem("game")) ?? fresh();
let plan = null;
let turn = Promise.resolve();

/** Quick throws wait their turn, so that none is lost and each meets a plan of its own. */
function inTurn(action) {
  turn = turn.then(action).then(prepare).catch((refusal) => showErrors(part("round"), refusal));
}

async function prepare() {
  show();
  if (plan) return;
  const { throws, window, seed } = game;
  plan = await send(part("round").dataset.next, { method: "POST", body: { throws, window, seed } });
  clearErrors(part("round"));
  part("unlearnt").hidden = Boolean(plan.learnt);
  part("learnt").hidden = !plan.learnt;
  if (plan.learnt) draw(part("learnt"), plan.learnt);
}

async function play(choice) {
  await prepare();
  if (isOver()) return;
  game = { ...game, throws: game.throws + choice, replies: game.replies + plan.throw, reason: plan.reason };
  plan = null;
}

const isOver = () => game.throws.length >= part("round").dataset.mostRounds;

function show() {
  sessionStorage.setItem("game", JSON.stringify(game));
  const rounds = [...game.throws].map((mine, round) => {
    const theirs = game.replies[round];
    const outcome = OUTCOMES[(3 + (mine - theirs)) % 3];
    return { ...outcome, story: `Your ${buttons[mine].dataset.name} against its ${buttons[theirs].dataset.name}. ${outcome.words}` };
  });
  for (const { id } of OUTCOMES) part(id).textContent = rounds.filter((round) => round.id === id).length;
  part("outcome").textContent = rounds.at(-1)?.story ?? "The model has chosen. Make your throw.";
  part("reason").textContent = isOver() ? "That was the last round. Save the game, or start again." : game.reason;
  const marks = rounds.slice(-ROUNDS_SHOWN).map(({ id, letter, story }) => element("li", { className: id, title: story }, letter));
  part("rounds").replaceChildren(...marks);
  part("save").elements.sequences.value = JSON.stringify([[...game.throws]]);
  part("keep").disabled = game.throws.length <= game.window;
}

function change(changes) {
  inTurn(() => {
    game = { ...game, ...changes };
    plan = null;
  });
}

for (const button of buttons) button.onclick = () => inTurn(() => play(button.value));
part("window").value = game.window;
part("window").onchange = ({ target }) => change({ window: target.value });
part("restart").onclick = () => change(fresh());
document.addEventListener("keydown", ({ key, target, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey || target.matches("input, select")) return;
  buttons.find((button) => button.getAttribute("aria-keyshortcuts").split(" ").includes(key))?.click();
});
inTurn(() => {});

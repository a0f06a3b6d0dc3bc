// Balls fly straight and bounce off the edges of the screen. The bands between them stretch, and pull on nothing.
const { labels, edges, colours } = JSON.parse(document.getElementById("balls").textContent);
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const radius = Math.max(4, Math.min(18, 90 / Math.sqrt(labels.length)));
const pace = matchMedia("(prefers-reduced-motion)").matches ? 0.15 : 1;

const balls = labels.map((label, index) => {
  const [heading, speed] = [Math.random() * 2 * Math.PI, pace * (40 + Math.random() * 140)];
  const at = [canvas.clientWidth, canvas.clientHeight].map((side) => radius + Math.random() * (side - 2 * radius));
  return { label, colour: colours[index % colours.length], at, velocity: [speed * Math.cos(heading), speed * Math.sin(heading)] };
});
const middle = (ends, axis) => (ends[0].at[axis] + ends[1].at[axis]) / 2;
const bands = edges.map((edge) => edge.map((index) => balls[index])).map((ends) => ({ ends, at: [middle(ends, 0), middle(ends, 1)], velocity: [0, 0] }));

function advance(seconds, sides) {
  for (const axis of [0, 1]) {
    for (const { at, velocity } of balls) {
      const moved = at[axis] + velocity[axis] * seconds;
      at[axis] = Math.max(radius, Math.min(sides[axis] - radius, moved));
      if (at[axis] !== moved) velocity[axis] = Math.abs(velocity[axis]) * Math.sign(at[axis] - moved);
    }
    // The middle of a band hangs on a spring, so it quivers after a bounce.
    for (const { ends, at, velocity } of bands) {
      const drift = (ends[0].velocity[axis] + ends[1].velocity[axis]) / 2;
      velocity[axis] += (40 * (middle(ends, axis) - at[axis]) + 1.5 * (drift - velocity[axis])) * seconds;
      at[axis] += velocity[axis] * seconds;
    }
  }
}

function paint(sides) {
  const [width, height] = sides.map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, ...sides);
  Object.assign(pen, { strokeStyle: "#8a8f9ca0", font: "13px system-ui, sans-serif", textAlign: "center" });
  for (const { ends, at } of bands) {
    const length = Math.hypot(ends[0].at[0] - ends[1].at[0], ends[0].at[1] - ends[1].at[1]);
    pen.lineWidth = (radius / 3) * Math.min(1, Math.sqrt(60 / length));
    pen.beginPath();
    pen.moveTo(...ends[0].at);
    pen.quadraticCurveTo(...at.map((value, axis) => 2 * value - middle(ends, axis)), ...ends[1].at);
    pen.stroke();
  }
  const ink = getComputedStyle(canvas).color;
  for (const { at, colour, label } of balls) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(...at, radius, 0, 2 * Math.PI);
    pen.fill();
    pen.fillStyle = ink;
    if (balls.length <= 60) pen.fillText(label, at[0], at[1] + radius + 15, 160);
  }
}

let before;
requestAnimationFrame(function frame(now) {
  const sides = [canvas.clientWidth, canvas.clientHeight];
  advance(Math.min(0.05, (now - (before ?? now)) / 1000), sides);
  paint(sides);
  before = now;
  requestAnimationFrame(frame);
});

document.querySelector("[data-full-screen]").onclick = () => canvas.requestFullscreen();
canvas.onclick = () => document.fullscreenElement && document.exitFullscreen();

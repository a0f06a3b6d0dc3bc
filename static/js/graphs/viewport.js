// A sheet that scrolls, drags and zooms within its frame. The browser does the scrolling, so touch needs nothing more.
const LEGIBLE = 0.62;

export class Viewport {
  /** `root` holds the parts of kinds/graphs/_drawing.html. */
  constructor(root) {
    [this.frame, this.room, this.sheet] = [".frame", ".room", ".sheet"].map((part) => root.querySelector(part));
    [this.width, this.height, this.zoom] = [0, 0, 1];
    const actions = {
      in: () => this.zoomTo(this.zoom * 1.25),
      out: () => this.zoomTo(this.zoom / 1.25),
      fit: () => this.zoomTo(this.fitting()),
      screen: () => (document.fullscreenElement ? document.exitFullscreen() : root.closest("[data-stage]").requestFullscreen()),
    };
    for (const button of root.querySelectorAll("[data-zoom]")) button.onclick = actions[button.dataset.zoom];
    root.querySelector("[data-zoom=screen]").hidden = !document.fullscreenEnabled;
    document.addEventListener("fullscreenchange", () => this.open());
    this.frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomTo(this.zoom * Math.exp(-Math.sign(event.deltaY) * Math.min(0.2, Math.abs(event.deltaY) / 100)));
    });
    this.frame.onpointerdown = ({ target, pointerId, pointerType }) => {
      if (pointerType === "mouse" && target !== this.frame && !target.closest("button")) this.room.setPointerCapture(pointerId);
    };
    this.room.onpointermove = ({ pointerId, movementX, movementY }) => {
      if (this.room.hasPointerCapture(pointerId)) this.frame.scrollBy(-movementX, -movementY);
    };
  }

  resize(width, height) {
    if (width === this.width && height === this.height) return;
    Object.assign(this, { width, height });
    Object.assign(this.sheet.style, { width: `${width}px`, height: `${height}px` });
    this.open();
  }

  fitting() {
    const tallest = document.fullscreenElement ? this.frame.clientHeight : parseFloat(getComputedStyle(this.frame).maxHeight);
    return Math.min(1.1, (this.frame.offsetWidth - 2) / this.width, (tallest - 2) / this.height);
  }

  /** As much as can be shown and still read. */
  open() {
    this.zoomTo(Math.max(LEGIBLE, this.fitting()));
    this.frame.scrollTo((this.frame.scrollWidth - this.frame.clientWidth) / 2, 0);
  }

  zoomTo(wanted) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.frame;
    const zoom = Math.min(2, Math.max(0.08, wanted));
    const [x, y] = [(scrollLeft + clientWidth / 2) / this.zoom, (scrollTop + clientHeight / 2) / this.zoom];
    this.zoom = zoom;
    this.sheet.style.scale = zoom;
    Object.assign(this.room.style, { width: `${this.width * zoom}px`, height: `${this.height * zoom}px` });
    this.centreOn(x, y);
  }

  centreOn(x, y) {
    this.frame.scrollTo(x * this.zoom - this.frame.clientWidth / 2, y * this.zoom - this.frame.clientHeight / 2);
  }
}

/** An element with these properties and children. Text stays text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A custom element's connectedCallback may run again when the element moves; this one's setUp runs once. */
export class Widget extends HTMLElement {
  connectedCallback() {
    if (!this.isSetUp) this.setUp();
    this.isSetUp = true;
  }
}

/// <reference lib="dom" />
/** The few things that the script asks of the document. Text goes in through `textContent` only. */

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

export function element(tag: string, className: string, text: string): HTMLElement {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export type Graphics = CanvasRenderingContext2D;

/** Clears the canvas and gives it this size in CSS pixels, sharp on any screen. */
export function graphicsFor(canvas: HTMLCanvasElement, width: number, height: number): Graphics {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const graphics = canvas.getContext('2d');
  if (!graphics) throw new Error('this browser cannot draw on a canvas');
  graphics.scale(devicePixelRatio, devicePixelRatio);
  graphics.textBaseline = 'middle';
  return graphics;
}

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

export type Pen = CanvasRenderingContext2D;

/** Clears the canvas and gives it this size in CSS pixels, sharp on any screen. */
export function penFor(canvas: HTMLCanvasElement, width: number, height: number): Pen {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext('2d');
  if (!pen) throw new Error('this browser cannot draw on a canvas');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = 'middle';
  return pen;
}

/** Turns buttons, keys, the pointer and the wheel into actions on the timeline. */
import { frameOf } from './focus.js';
import type { Timeline } from './timeline.js';
import { GUTTER } from './viewport.js';

const ZOOM = 2;
const PAN = 0.25;
/** A press that moves less than this many pixels is a click. */
const DRAG = 4;
const PIXELS_A_LINE = 30;
/** Turns of the wheel that follow each other more closely are one gesture, which one step back undoes. */
const WHEEL_PAUSE_MS = 500;

const actions: Readonly<Record<string, (timeline: Timeline) => void>> = {
  in: (timeline) => timeline.zoom(ZOOM),
  out: (timeline) => timeline.zoom(1 / ZOOM),
  back: ({ viewport }) => viewport.goBack(),
  fit: ({ viewport }) => viewport.frame({ start: 0, end: viewport.duration }),
  earlier: ({ viewport }) => viewport.pan(-PAN * viewport.length),
  later: ({ viewport }) => viewport.pan(PAN * viewport.length),
  next: (timeline) => timeline.step(1),
  previous: (timeline) => timeline.step(-1),
  left: (timeline) => timeline.move(-1, 0),
  right: (timeline) => timeline.move(1, 0),
  up: (timeline) => timeline.move(0, -1),
  down: (timeline) => timeline.move(0, 1),
  frame: ({ viewport, picked }) => picked && viewport.frame(frameOf(picked)),
  forget: (timeline) => timeline.pick(undefined),
};

const keysAnywhere = {
  '+': 'in',
  '=': 'in',
  w: 'in',
  '-': 'out',
  s: 'out',
  0: 'fit',
  b: 'back',
  backspace: 'back',
  a: 'earlier',
  d: 'later',
  n: 'next',
  p: 'previous',
};
const keysInFocus = {
  arrowleft: 'left',
  arrowright: 'right',
  arrowup: 'up',
  arrowdown: 'down',
  enter: 'frame',
  escape: 'forget',
};

export function listen(timeline: Timeline): void {
  const act = (name: string | undefined): void => {
    timeline.viewport.remember();
    actions[name ?? '']?.(timeline);
    timeline.redraw();
  };
  for (const button of Array.from(document.querySelectorAll<HTMLElement>('[data-action]'))) {
    button.addEventListener('click', () => act(button.dataset.action));
  }
  document.addEventListener('keydown', (event) => {
    const keys: Record<string, string> = { ...keysAnywhere, ...(event.target === timeline.scroller && keysInFocus) };
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(action);
  });
  timeline.tracks.addEventListener('dblclick', ({ offsetX }) => {
    if (timeline.picked) return act('frame');
    timeline.zoomNear(offsetX, ZOOM);
    timeline.redraw();
  });
  listenToPointer(timeline);
  listenToWheel(timeline);
  listenToOverview(timeline);
}

function listenToPointer(timeline: Timeline): void {
  const { tracks, viewport, scroller } = timeline;
  let press: { x: number; y: number } | undefined;
  let dragged = false;
  tracks.addEventListener('pointerdown', ({ button, clientX: x, clientY: y, pointerId }) => {
    if (button !== 0) return;
    press = { x, y };
    dragged = false;
    viewport.remember();
    tracks.setPointerCapture(pointerId);
  });
  tracks.addEventListener('pointermove', ({ clientX: x, clientY: y, offsetX, offsetY }) => {
    if (!press) return timeline.hover(timeline.pickAt(offsetX, offsetY));
    if (!dragged && Math.hypot(x - press.x, y - press.y) < DRAG) return;
    viewport.pan((press.x - x) * viewport.nsPerPixel);
    scroller.scrollTop += press.y - y;
    press = { x, y };
    dragged = true;
    timeline.redraw();
  });
  // The first click of two can unfold or scroll rows, so the second must not pick anew.
  tracks.addEventListener('click', ({ offsetX, offsetY, detail }) => {
    if (!dragged && detail < 2) timeline.pick(timeline.pickAt(offsetX, offsetY));
  });
  tracks.addEventListener('lostpointercapture', () => {
    press = undefined;
  });
  tracks.addEventListener('pointerleave', () => timeline.hover(undefined));
}

/** The plain wheel is left to scroll the rows. A pinch arrives as the wheel with Ctrl. */
function listenToWheel(timeline: Timeline): void {
  const { tracks, viewport } = timeline;
  let lastTurn = -Infinity;
  const onWheel = (event: WheelEvent): void => {
    if (event.timeStamp - lastTurn > WHEEL_PAUSE_MS) viewport.remember();
    lastTurn = event.timeStamp;
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE;
    const [across, down] = [event.deltaX * scale, event.deltaY * scale];
    if (event.ctrlKey || event.metaKey)
      viewport.zoom(ZOOM ** Math.max(-1, Math.min(1, -down / 100)), viewport.time(event.offsetX));
    else if (event.shiftKey || Math.abs(across) > Math.abs(down)) viewport.pan((across || down) * viewport.nsPerPixel);
    else return;
    event.preventDefault();
    timeline.redraw();
  };
  tracks.addEventListener('wheel', onWheel, { passive: false });
}

/** A click moves the view there, and a drag chooses what it shows. */
function listenToOverview(timeline: Timeline): void {
  const { overview, viewport } = timeline;
  const timeOf = (x: number): number => Math.max(0, Math.min(1, (x - GUTTER) / viewport.axisWidth)) * viewport.duration;
  let from = 0;
  overview.addEventListener('pointerdown', ({ offsetX, pointerId }) => {
    from = offsetX;
    viewport.remember();
    overview.setPointerCapture(pointerId);
    viewport.centre(timeOf(offsetX));
    timeline.redraw();
  });
  overview.addEventListener('pointermove', ({ offsetX, pointerId }) => {
    if (!overview.hasPointerCapture(pointerId) || Math.abs(offsetX - from) < DRAG) return;
    viewport.frame({ start: timeOf(Math.min(from, offsetX)), end: timeOf(Math.max(from, offsetX)) }, 0);
    timeline.redraw();
  });
}

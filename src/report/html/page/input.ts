/** Turns buttons, keys, the pointer and the wheel into actions on the timeline. */
import type { Timeline } from './timeline.js';

const ZOOM = 2;
const PAN = 0.25;
/** A press that moves less than this many pixels is a click. */
const DRAG = 4;
const PIXELS_A_LINE = 30;

const actions: Readonly<Record<string, (timeline: Timeline) => void>> = {
  in: (timeline) => timeline.viewport.zoom(ZOOM, focusOf(timeline)),
  out: (timeline) => timeline.viewport.zoom(1 / ZOOM, focusOf(timeline)),
  fit: ({ viewport }) => viewport.frame({ start: 0, end: viewport.duration }),
  earlier: ({ viewport }) => viewport.pan(-PAN * viewport.length),
  later: ({ viewport }) => viewport.pan(PAN * viewport.length),
  next: (timeline) => timeline.step(1),
  previous: (timeline) => timeline.step(-1),
  left: (timeline) => timeline.move(-1, 0),
  right: (timeline) => timeline.move(1, 0),
  up: (timeline) => timeline.move(0, -1),
  down: (timeline) => timeline.move(0, 1),
  frame: ({ viewport, picked }) => picked && viewport.frame(picked.span),
  forget: (timeline) => timeline.pick(undefined),
};

const keysAnywhere = {
  '+': 'in',
  '=': 'in',
  w: 'in',
  '-': 'out',
  s: 'out',
  0: 'fit',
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
  timeline.tracks.addEventListener('dblclick', () => act('frame'));
  listenToPointer(timeline);
  listenToWheel(timeline);
  listenToOverview(timeline);
}

/** The picked span stays in place while zooming, if it is in view. */
function focusOf({ picked, viewport }: Timeline): number | undefined {
  const middle = picked && (picked.span.start + picked.span.end) / 2;
  return middle !== undefined && middle >= viewport.start && middle <= viewport.end ? middle : undefined;
}

function listenToPointer(timeline: Timeline): void {
  const { tracks, viewport, scroller } = timeline;
  let press: { x: number; y: number; dragged: boolean } | undefined;
  tracks.addEventListener('pointerdown', ({ button, clientX: x, clientY: y, pointerId }) => {
    if (button !== 0) return;
    press = { x, y, dragged: false };
    tracks.setPointerCapture(pointerId);
  });
  tracks.addEventListener('pointermove', ({ clientX: x, clientY: y, offsetX, offsetY }) => {
    if (!press) return timeline.hover(timeline.pickAt(offsetX, offsetY));
    if (!press.dragged && Math.hypot(x - press.x, y - press.y) < DRAG) return;
    viewport.pan((press.x - x) * viewport.nsPerPixel);
    scroller.scrollTop += press.y - y;
    press = { x, y, dragged: true };
    timeline.redraw();
  });
  tracks.addEventListener('pointerup', ({ offsetX, offsetY }) => {
    if (press && !press.dragged) timeline.pick(timeline.pickAt(offsetX, offsetY));
  });
  tracks.addEventListener('lostpointercapture', () => {
    press = undefined;
  });
  tracks.addEventListener('pointerleave', () => timeline.hover(undefined));
}

/** The plain wheel is left to scroll the rows. A pinch arrives as the wheel with Ctrl. */
function listenToWheel(timeline: Timeline): void {
  const { tracks, viewport } = timeline;
  const onWheel = (event: WheelEvent): void => {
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
  const timeOf = (x: number): number => (x / overview.clientWidth) * viewport.duration;
  let from = 0;
  overview.addEventListener('pointerdown', ({ offsetX, pointerId }) => {
    from = offsetX;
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

// The page, in Chromium.
import { fileURLToPath, pathToFileURL } from 'node:url';
import ava from 'ava';
import { cutrace } from '../cli/run.js';
import { buildTrace } from '../helpers/build-trace.js';
import { chromiumPath, launchChromium } from './browser.js';
import { report } from './outputs.js';
import { MS, started } from './programs.js';

const test = chromiumPath ? ava.serial : ava.skip;
const SOURCE = {
  'main.cu': 'create();\nallocate();\nscan<<<1, 1>>>();\nrelease(scratch);\nsync();\nfirst();\nagain();\n',
};

let browser;
ava.before(async () => {
  if (chromiumPath) browser = await launchChromium();
});
ava.after.always(() => browser?.close());

/** The test fails if the page logs an error, breaks its own policy or asks for anything. */
async function open(t, args, { files = SOURCE, hash = '', ...options } = {}) {
  const url = pathToFileURL((await report(t, args, files)).path).href;
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true, ...options });
  const troubles = [];
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('console', (message) => message.type() === 'error' && troubles.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || troubles.push(request.url()));
  await page.goto(url + hash);
  if (options.javaScriptEnabled !== false) await page.waitForSelector('body.ready');
  t.teardown(async () => {
    await page.close();
    if (troubles.length > 0) throw new Error(troubles.join('\n'));
  });
  return page;
}

const painted = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

async function viewOf(page) {
  await painted(page);
  const [start, end] = (await page.getAttribute('#tracks', 'aria-label')).match(/\d+/g).map(Number);
  return { start, length: end - start };
}

/** Where the canvas has exactly one of the style sheet's colours. */
async function extentOfColour(page, name) {
  await painted(page);
  return page.evaluate((variable) => {
    const canvas = document.getElementById('tracks');
    canvas.style.color = `var(--${variable})`;
    const wanted = getComputedStyle(canvas).color.match(/\d+/g).map(Number);
    const { data, width } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const box = { left: Infinity, right: -1, top: Infinity, bottom: -1 };
    for (let pixel = 0; pixel < data.length / 4; pixel++) {
      if (data[4 * pixel + 3] < 255 || wanted.some((part, at) => data[4 * pixel + at] !== part)) continue;
      const [x, y] = [pixel % width, Math.floor(pixel / width)];
      Object.assign(box, {
        left: Math.min(box.left, x),
        right: Math.max(box.right, x),
        top: Math.min(box.top, y),
        bottom: y,
      });
    }
    return box;
  }, name);
}

/** The x on the page of a time in view. */
async function xOf(page, time) {
  const [{ start, length }, { x, width }] = [await viewOf(page), await page.locator('#tracks').boundingBox()];
  const [gutter, margin] = [170, 10];
  return x + gutter + ((time - start) / length) * (width - gutter - margin);
}

const recording = (name) => fileURLToPath(new URL(`../../traces/${name}.cutrace`, import.meta.url));

const holds = ({ start, length }, call) => start <= call.start && start + length >= call.end;

/** Two bursts of calls far apart, so that the middle of the run is empty. */
function sparse() {
  const { main, launch } = started();
  main.wait(800 * MS);
  const launches = Array.from({ length: 9 }, (_, at) => launch(`step${at}`, 'main.cu:3 main', { duration: 20_000 }));
  main.wait(200 * MS).call('cuCtxSynchronize');
  return { args: [main.pack(), '--rule', 'leak=off'], launches };
}

function faulty() {
  const program = started();
  const stalls = [program.stall(30 * MS), program.stall(90 * MS), program.stall(60 * MS)];
  program.freeTwice();
  return { trace: program.main.pack(), stalls };
}

test('findings are ranked, with source and history, even without JavaScript', async (t) => {
  const page = await open(t, [faulty().trace], { javaScriptEnabled: false });
  t.deepEqual((await page.locator('.card .headline > b').allInnerTexts()).slice(0, 2), [
    'double-free',
    'implicit-sync',
  ]);
  t.regex(await page.innerText('#finding-1 .body > .source .own'), /again\(\)/);
  t.regex(await page.innerText('#finding-1 .history'), /main\.cu:6.*first\(\).*main\.cu:2.*allocate\(\)/s);
});

test('opening a stall zooms to its worst occurrence, and draws an arrow down to the stream', async (t) => {
  const { trace, stalls } = faulty();
  const page = await open(t, [trace]);
  await page.click('#finding-2 > summary');
  const { start, length } = await viewOf(page);
  t.true(start < stalls[1].cause.start && start + length > stalls[1].free.end && length < 150 * MS);
  t.regex(await page.innerText('#inspector'), /cuMemFree 90\.0 ms.*main\.cu:4.*kernel scan was submitted/s);
  const { top, bottom } = await extentOfColour(page, 'warning');
  t.true(bottom - top > 60);
  await page.keyboard.press('n');
  t.is(await page.innerText('#position'), 'implicit-sync, 3 of 3');
  t.regex(await page.innerText('#inspector'), /cuMemFree 60\.0 ms/);
});

test('the keyboard zooms, pans and goes from span to span', async (t) => {
  const page = await open(t, [faulty().trace], { hash: '#finding-2' });
  await page.keyboard.press('0');
  const whole = await viewOf(page);
  await page.keyboard.press('+');
  const closer = await viewOf(page);
  t.true(Math.abs(2 * closer.length - whole.length) <= 2);
  await page.keyboard.press('d');
  t.true((await viewOf(page)).start > closer.start);
  await page.focus('#scroller');
  await page.keyboard.press('ArrowLeft');
  t.regex(await page.innerText('#inspector'), /^cuLaunchKernel of scan/);
  await page.keyboard.press('ArrowDown');
  t.regex(await page.innerText('#inspector'), /^pending \(not GPU time\)/);
});

test('the pointer inspects, selects, zooms and pans', async (t) => {
  const page = await open(t, [faulty().trace]);
  await page.getByRole('button', { name: 'Whole run' }).click();
  const whole = await viewOf(page);
  const canvas = await page.locator('#tracks').boundingBox();
  const [x, y] = [canvas.x + canvas.width / 2, canvas.y + (await extentOfColour(page, 'memory')).top + 3];
  await page.mouse.click(x, y);
  t.regex(await page.innerText('.card.selected'), /implicit-sync/);
  await page.keyboard.down('Control');
  await page.mouse.wheel(0, -100);
  await page.keyboard.up('Control');
  const closer = await viewOf(page);
  t.true(closer.length < whole.length);
  await page.mouse.down();
  await page.mouse.move(x - 100, y);
  await page.mouse.up();
  t.true((await viewOf(page)).start > closer.start);
});

test('a thread that is idle around a finding is folded away until the view reaches its calls', async (t) => {
  const { main, stall } = started();
  main.thread({ name: 'early' }).call('cuInit');
  main.wait(500 * MS);
  stall(30 * MS);
  const page = await open(t, [main.pack()]);
  const { top: folded } = await extentOfColour(page, 'context');
  await page.keyboard.press('0');
  t.true((await extentOfColour(page, 'context')).top > folded);
});

test('markup in any name stays text', async (t) => {
  const evil = '</script><!--"\'><img src=x onerror=alert(1)>';
  const { main, stall } = started(buildTrace({ command: [evil], host: evil, executable: evil }));
  main.thread({ name: evil }).call('cuInit');
  main.range(`${evil}\u202e`, () => stall(30 * MS, evil));
  main.lose({ reason: evil });
  const page = await open(t, [main.pack()], { files: { 'main.cu': `\n\n\n${evil}` } });
  await page.focus('#scroller');
  await page.keyboard.press('ArrowUp');
  for (const part of ['.about', '.banner', '#finding-1 .own', '#inspector'])
    t.true((await page.innerText(part)).includes(evil), part);
  t.regex(await page.innerText('#inspector'), /\\u202e/);
  t.deepEqual([await page.locator('img').count(), await page.locator('script').count()], [0, 2]);
});

test('a diff has A on the left and B on the right, and both on the timeline', async (t) => {
  const [a, b] = [
    ['580.1', 0],
    ['595.2', 'CUDA_ERROR_OUT_OF_MEMORY'],
  ].map(([version, result]) => {
    const { main, stall } = started(buildTrace({ properties: { 'driver.version': version } }));
    stall(30 * MS);
    main.call('cuMemAlloc', { bytesize: 64 }, { site: 'main.cu:7 main', result });
    return main.pack();
  });
  const page = await open(t, [a, b]);
  const halves = page.locator('#difference-1 .pair > div');
  t.regex((await halves.allInnerTexts()).join(), /^A.*CUDA_SUCCESS.*,B.*CUDA_ERROR_OUT_OF_MEMORY/s);
  const [left, right] = [await halves.first().boundingBox(), await halves.last().boundingBox()];
  t.true(left.y === right.y && left.x + left.width < right.x);
  t.regex(await page.innerText('tr.differs'), /cuMemAlloc.*cuMemAlloc = CUDA_ERROR_OUT_OF_MEMORY/s);
  t.regex(await page.innerText('main'), /580\.1\s+595\.2/);
  t.regex(await page.innerText('#position'), /result differs, \d of 2/);
});

test('a hang says where each thread stands', async (t) => {
  const { main, launch, hStream } = started();
  launch('spin', 'main.cu:3 main');
  main.call('cuStreamSynchronize', { hStream }, { returns: false, site: 'main.cu:5 main' });
  main.wait(5000 * MS);
  main.end('timeout');
  const page = await open(t, [main.pack()]);
  t.regex(await page.innerText('#unfinished-1'), /stuck in cuStreamSynchronize.*kernel spin.*sync\(\)/s);
  t.regex(await page.innerText('#inspector'), /not seen to end/);
});

test('an empty trace says so, and the page follows the theme or its button', async (t) => {
  const page = await open(t, [buildTrace().pack()], { colorScheme: 'dark' });
  t.regex(await page.innerText('.banner'), /holds no CUDA calls/);
  t.regex(await page.innerText('aside'), /no calls to draw/);
  const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
  t.true((await red()) < 50);
  await page.click('#theme');
  t.true((await red()) > 200);
});

test('the address names the open card, and puts it at the top when the page is opened or reloaded', async (t) => {
  const page = await open(t, [faulty().trace], { viewport: { width: 1440, height: 900 } });
  const gapAbove = async (card) =>
    (await page.locator(card).boundingBox()).y - (await page.locator('#cards').boundingBox()).y;
  t.is(new URL(page.url()).hash, '');
  await page.click('#finding-2 > summary');
  t.is(new URL(page.url()).hash, '#finding-2');
  await page.reload();
  await page.waitForSelector('body.ready');
  t.true(Math.abs(await gapAbove('#finding-2[open].selected')) < 20);
  t.regex(await page.innerText('#position'), /^implicit-sync/);
  await page.goto(page.url().replace('#finding-2', '#finding-1'));
  t.true(Math.abs(await gapAbove('#finding-1[open].selected')) < 20);
  t.regex(await page.innerText('#position'), /^double-free/);
});

test('a hang opens on all its waiting threads, and a poll is shown for as long as it went on', async (t) => {
  const page = await open(t, [recording('programs/hang-behind-free')]);
  const opening = await viewOf(page);
  t.true(opening.length > 1100 * MS);
  const seen = [];
  for (let thread = 0; thread < 3; thread++) {
    seen.push(
      /^(.*) 1\.\d+ s.*(thread \d)/
        .exec(await page.innerText('#inspector'))
        ?.slice(1)
        .join(' on '),
    );
    t.deepEqual(await viewOf(page), opening);
    await page.keyboard.press('n');
  }
  t.deepEqual(seen.sort(), ['cudaFree on thread 2', 'cudaMalloc on thread 3', 'polling cudaEventQuery on thread 1']);
  await page.click('#finding-1 .locate');
  t.regex(await page.innerText('#inspector'), /^polling cudaEventQuery 1\.12 s/);
});

test('the thread of a cause is unfolded for its arrow, though it is idle in the view', async (t) => {
  const { main, allocate, stall } = started();
  const early = main.thread({ name: 'early' });
  const dptr = allocate();
  early.call('cuCtxSetCurrent', { ctx: main.context });
  early.call('cuMemFree', { dptr });
  main.thread({ name: 'bystander' }).call('cuInit');
  main.wait(500 * MS).call('cuMemFree', { dptr }, { site: 'main.cu:7 main', result: 'CUDA_ERROR_INVALID_VALUE' });
  stall(30 * MS);
  const page = await open(t, [main.pack()], { hash: '#finding-2' });
  t.true((await viewOf(page)).start > 400 * MS);
  const { top } = await extentOfColour(page, 'context');
  await page.focus('#scroller');
  await page.keyboard.press('ArrowDown');
  t.regex(await page.innerText('#inspector'), /^cuMemFree.*thread 2 "early"/);
  await page.keyboard.press('0');
  t.true((await extentOfColour(page, 'context')).top > top, 'the bystander was folded');
});

test('a drag on the overview shows the calls that lay beneath it', async (t) => {
  const { args, launches } = sparse();
  const page = await open(t, args);
  const [x, { y }] = [await xOf(page, launches[0].start), await page.locator('#overview').boundingBox()];
  await page.mouse.move(x - 6, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 6, y + 10);
  await page.mouse.up();
  const view = await viewOf(page);
  t.true(view.length < 30 * MS && launches.every((launch) => holds(view, launch)));
});

test('zooming in goes towards the calls, and Back retraces each view', async (t) => {
  const { args, launches } = sparse();
  const page = await open(t, args);
  const back = page.getByRole('button', { name: 'Previous view' });
  const views = [await viewOf(page)];
  t.true(await back.isDisabled());
  for (let step = 0; step < 10; step++) {
    await page.keyboard.press('+');
    views.push(await viewOf(page));
  }
  t.true(views.at(-1).length < 2 * MS && holds(views.pop(), launches[4]));
  for (const view of views.toReversed()) {
    await back.click();
    t.deepEqual(await viewOf(page), view);
  }
  t.true(await back.isDisabled());
});

test('a double click on a submission zooms to its launch, and one on nothing to the nearest call', async (t) => {
  const { args, launches } = sparse();
  const page = await open(t, args);
  const whole = await viewOf(page);
  const y = (await page.locator('#tracks').boundingBox()).y + (await extentOfColour(page, 'launch')).bottom - 3;
  await page.mouse.dblclick((await xOf(page, launches[0].start)) - 2, y);
  const closer = await viewOf(page);
  t.regex(await page.innerText('#inspector'), /^submitted step0/);
  t.true(closer.length < MS && holds(closer, launches[0]));
  await page.keyboard.press('b');
  t.deepEqual(await viewOf(page), whole);
  await page.mouse.dblclick(await xOf(page, 450 * MS), y);
  const half = await viewOf(page);
  t.true(half.length < 0.6 * whole.length && holds(half, launches[0]));
});

test("processes go by rank or role, and the page's command is that of their parent", async (t) => {
  const { main: launcher } = started(buildTrace({ pid: 10, command: ['torchrun', 'train.py'] }));
  const rank = started(launcher.process({ rank: 0, pid: 11, parentPid: 10, command: ['python', 'train.py'] }));
  started(rank.main.fork({ rank: 0, pid: 12 })).freeTwice();
  rank.main.end('abrupt', { signal: 'SIGSEGV' });
  const page = await open(t, [launcher.pack(), '--rule', 'use-after-fork=off']);
  t.regex(await page.innerText('.about'), /^\s*torchrun train\.py · /);
  t.regex(await page.innerText('#finding-1'), /forked worker of rank 0 \(pid 12/);
  t.regex(await page.innerText('#inspector'), /· forked worker of rank 0 · thread 1/);
  t.is(await page.innerText('.ending'), 'rank 0 did not exit normally: killed by SIGSEGV.');
});

test('a finding in several processes names them, on the page and in text', async (t) => {
  const programs = [started(buildTrace({ pid: 10 }))];
  programs.push(started(programs[0].main.process({ pid: 11, parentPid: 10 })));
  for (const { freeTwice } of programs) freeTwice();
  const trace = programs[0].main.pack();
  t.regex(await (await open(t, [trace])).innerText('#finding-1 .extent'), /in main process and child$/);
  t.regex((await cutrace(['check', trace])).stdout, /2 times, in main process and child\n/);
});

test('the inspector names the process of a cause that lies in another', async (t) => {
  const page = await open(t, [recording('cases/producer-frees-shared-frame')]);
  t.regex(await page.innerText('#inspector'), /· main process ·.*→ opened here.* \(child\)\n→ allocated here\n/s);
});

test('a crash is stated in words, without JavaScript too', async (t) => {
  const { main } = started();
  t.is(await (await open(t, [main.pack()])).locator('.ending').count(), 0);
  const page = await open(t, [main.end('abrupt', { signal: 'SIGSEGV' }).pack()], { javaScriptEnabled: false });
  t.is(await page.innerText('.ending'), 'The program did not exit normally: killed by SIGSEGV.');
});

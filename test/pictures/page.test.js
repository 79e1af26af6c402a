// The page, in Chromium.
import { pathToFileURL } from 'node:url';
import ava from 'ava';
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

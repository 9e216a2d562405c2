import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { valueText } from '../../src/stats/figures.ts';
import { scratchFolder } from '../support/repo.ts';
import { pageOf } from './report-data.ts';

const HOSTILE = ` </script><!--<script>window.ran=1</script><img src=x onerror="window.ran=1">'"&amp; $& 한😀`;
const browserPath = ['chromium', 'chromium-browser', 'google-chrome'].map((name) => findProgram(name)).find(Boolean);

test('no text becomes markup', async () => {
  const tagsIn = (page: string) => page.match(/<[a-z!/]/g).length;
  expect(tagsIn(await pageOf(4, HOSTILE))).toBe(tagsIn(await pageOf(4)));
});

test('the interval of a cost is called rough, as in the terminal', async () => {
  expect(await pageOf(1, '', 'costPerSuccess')).toContain('Improvement +$0.25; rough interval −$0.05 to +$0.52');
});

test('a rate is never rounded to all or to none', () => {
  const texts = [0, 1 / 3000, 0.5, 0.995, 2999 / 3000, 1].map((rate) => valueText(rate, 'successRate'));
  expect(texts).toEqual(['0%', '0.1%', '50%', '99.5%', '99.9%', '100%']);
});

test.skipIf(!browserPath)('in a browser the page draws its charts, loads nothing and follows the theme', async () => {
  const folder = scratchFolder();
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({ executablePath: browserPath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ offline: true, colorScheme: 'light' });
  const [errors, requests] = [[], []];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('request', (request) => requests.push(request.url()));
  const open = async (name: string, html: string) => {
    writeFileSync(join(folder, name), html);
    await page.goto(pathToFileURL(join(folder, name)).href);
  };
  const inPage = (body: string) => page.evaluate(`(() => { ${body} })()`);

  await open('empty.html', await pageOf(0));
  expect(await page.innerText('main')).toContain('no task to count');

  await open('full.html', await pageOf(7, HOSTILE));
  const drawn = await inPage(`return [...document.querySelectorAll('canvas')]
    .filter((canvas) => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean))
    .map(({ id }) => id)`);
  expect(drawn).toEqual(['timeline', 'cost', 'success', 'failures', 'experiment-0', 'drift']);
  expect(await page.innerText('.tasks')).toContain(`currency${HOSTILE}`);
  expect(await page.innerText('article')).toContain(
    'Improvement +25.0 points; 95% interval −5.0 points to +52.0 points',
  );
  expect(await inPage('return window.ran')).toBeUndefined();

  const starts = `return Chart.getChart('timeline').data.datasets.find(({ label }) => label === 'prove').data.map(({ x }) => x[0])`;
  expect((await inPage(starts)).slice(0, 2)).toEqual([0, 80_000]);
  await page.check('#aligned');
  expect((await inPage(starts)).slice(0, 2)).toEqual([0, 0]);

  const colours = () => inPage('return [getComputedStyle(document.body).backgroundColor, Chart.defaults.color]');
  expect(await colours()).toEqual(['rgb(255, 255, 255)', '#59636e']);
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect.poll(colours).toEqual(['rgb(20, 23, 28)', '#9ba5b1']);
  expect({ errors, requests: requests.length }).toEqual({ errors: [], requests: 2 });
});

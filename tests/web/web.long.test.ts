import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, BUILDS_IT, NO_FINDINGS, type Story, scenario, until } from '../support/scenario.ts';
import { CTXD } from '../support/scratch.ts';

const browserPath = ['chromium', 'chromium-browser', 'google-chrome'].map((name) => findProgram(name)).find(Boolean);
const MARKUP = '<img src=x onerror=window.ran=1>';
const PICTURE = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><script>window.ran=1</script></svg>`;

async function serve(story: Story, ...flags: string[]) {
  const server = story.spawn(['web', ...flags]);
  await expect.poll(() => server.output.stdout).toContain('\n');
  const [line] = server.output.stdout.split('\n');
  const stop = () => {
    server.child.kill();
    return server.exited;
  };
  onTestFinished(async () => void (await stop()));
  return { url: new URL(flags.includes('--json') ? JSON.parse(line).url : line), stop };
}

async function openBrowser(url: URL) {
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({ executablePath: browserPath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (sent) => sent.url().startsWith(`${url.origin}/`) || faults.push(sent.url()));
  await page.goto(url.href);
  const sees = (selector: string, text: string) => page.locator(selector, { hasText: text }).first().waitFor();
  const visit = (path: string) => page.goto(`${url.origin}${path}${url.search}`);
  const press = async (name: string, result: string) => {
    await page.getByRole('button', { name, exact: true }).first().click();
    await sees('#result', result);
  };
  return { page, faults, sees, visit, press };
}

test('only a request with the token, from the page itself, is answered', async () => {
  const story = scenario();
  const { url } = await serve(story, '--json');
  const statusOf = (path: string, headers = {}, body?: string) =>
    new Promise((done, fail) => {
      const sent = request(url.origin + path, { method: body ? 'POST' : 'GET', headers }, (response) =>
        done(response.resume().statusCode),
      );
      sent.on('error', fail).end(body);
    });
  const [actions, pause] = [`/actions${url.search}`, '{"action":"pause"}'];

  expect(url.hostname).toBe('127.0.0.1');
  for (const path of ['/', '/?token=wrong', '/page.js', '/report/page', '/artifact', '/nowhere'])
    expect(await statusOf(path), path).toBe(401);
  expect(await statusOf('/actions', {}, pause)).toBe(401);
  expect(await statusOf(`/${url.search}`, { host: `localhost.example:${url.port}` })).toBe(403);
  for (const origin of ['http://other.example', 'http://127.0.0.1:1', 'null'])
    expect(await statusOf(actions, { origin }, pause), origin).toBe(403);
  for (const body of ['{"action":"remove","id":"F01"}', '{']) expect(await statusOf(actions, {}, body)).toBe(400);
  expect(story.entries()).toEqual([]);

  const throughTunnel = { host: 'localhost:8080', origin: 'http://localhost:8080' };
  expect(await statusOf(actions, throughTunnel, pause)).toBe(200);
  expect(story.entries('paused')).toHaveLength(1);
  expect(await story.ctxd('web', '--port', url.port)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`Port ${url.port} is in use`),
  });
});

test.skipIf(process.platform !== 'linux')(
  'a job gets no page, even with a URL that a person left in a file',
  async () => {
    const ask = `node -e 'fetch(process.argv[1]).then(({ status }) => console.log(status))' "$(cat "$NOTES/url")"`;
    const story = scenario({
      agents: { worker: `{ ${ask}; node '${CTXD}' web; echo $?; } >> "$NOTES/seen"; ${BUILDS_IT}` },
    });
    const { url } = await serve(story);
    writeFileSync(join(story.notes, 'url'), url.href);
    await story.add('F01');
    await story.run();

    expect(story.noted('seen')).toEqual(['403', '2']);
    expect((await fetch(url)).status).toBe(200);
  },
);

test.skipIf(!browserPath)('a person reads a night and steers it in a browser', async () => {
  const finding = { priority: 'P2', title: `Never expires ${MARKUP}`, file: 'café menu.js', line: 2, body: MARKUP };
  const story = scenario({
    files: { 'tests/greeting.sh': 'grep -qx hi greeting\n', greeting: 'hi\n' },
    team: { verify: { gates: { integration: ['sh tests/greeting.sh'] } } },
    agents: {
      worker: `case $CTXD_FEATURE_ID in
read) printf 'one\\ntwo ${MARKUP}\\nthree\\n' > 'café menu.js'; touch '${MARKUP}'; seq 2000 > long; ${BUILDS_IT}
${answer({ status: 'done', summary: MARKUP, followUps: ['It is taken up', 'It is dropped'] })}
;;
asks) if grep -q 'Make it blue' "$PROMPT"; then ${BUILDS_IT}; else ${answer({ status: 'blocked', summary: 'Which colour?' })}
fi;;
hello | howdy) echo $CTXD_FEATURE_ID > greeting; echo "grep -qx $CTXD_FEATURE_ID greeting" > tests/greeting.sh;;
*) echo 'Thinking it over'; ${until('go')}; ${BUILDS_IT};;
esac`,
      critic: `if [ $CTXD_FEATURE_ID = read ]; then ${answer({ findings: [finding] })}\nelse ${NO_FINDINGS}; fi`,
    },
  });
  const server = await serve(story);
  const { page, faults, sees, visit, press } = await openBrowser(server.url);
  await sees('h1', 'No features yet');

  story.write({
    'tests/read.sh': `echo '${PICTURE}' | tee "$CTXD_ARTIFACTS/page.html" > "$CTXD_ARTIFACTS/shot.svg"; test -f read.txt\n`,
  });
  await queueDrafts(story, [
    { id: 'read', behavior: `It shows ${MARKUP}`, verification: 'sh tests/read.sh' },
    { id: 'asks', verification: 'test -f asks.txt' },
    ...['hello', 'howdy'].map((id) => ({ id, verification: `grep -qx ${id} greeting` })),
  ]);
  await story.run();
  await sees('#look', `Never expires ${MARKUP}`);
  await sees('#needs', 'Which colour?');

  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await sees('tr:has-text("two <img") + tr .finding', 'Never expires');
  await sees('.file h3', MARKUP);
  await page.click('a[rel=next]');
  await sees('.file td', '2000');
  for (const [tab, text] of [
    ['Tests', 'test -f read.txt'],
    ['Receipt', story.git('rev-parse', 'main')],
    ['Attempts', MARKUP],
    ['Artifacts', 'shot.svg'],
  ]) {
    await page.getByRole('link', { name: tab }).click();
    await sees('#tab', text);
    expect(await page.evaluate('window.ran')).toBeUndefined();
  }
  await expect.poll(() => page.evaluate('document.querySelector("#tab img").naturalWidth')).toBe(40);
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#tab a:has-text("page.html")')]);
  expect(download.suggestedFilename()).toBe('page.html');
  await page.click('#tab img');
  await page.waitForURL(/\/artifact\?/);
  expect(await page.evaluate('[document.documentElement.tagName, window.ran]')).toEqual(['svg', undefined]);
  const outside = await page.goto(page.url().replace('shot.svg', '..%2F..%2Fjournal.jsonl'));
  expect(outside.status()).toBe(404);

  await visit('/features/read');
  await press('Queue a fix', 'F01 is queued');
  await sees('.finding', 'Queued as F01');
  await story.ok('remove', 'F01');
  await press('Approve', 'read is approved');
  await press('Reject', 'read is rejected');
  expect(story.entries('feature_rated').map(({ approved }) => approved)).toEqual([true, false]);

  await visit('/features/howdy');
  await sees('.added', 'grep -qx howdy greeting');
  await press('Reject', 'howdy is rejected');
  await press('Retry', 'howdy is queued again');
  await page.getByText('Add a note').click();
  await page.getByLabel('A note for every later prompt').fill('Say it softly');
  await press('Add the note', 'The note is added to howdy');
  await story.ok('remove', 'howdy');
  await sees('.banner.bad', 'howdy');

  await visit('/features/hello');
  await press('Approve', 'hello is approved');

  // What is being typed outlasts an update.
  await visit('/features/asks');
  await page.getByLabel('Your answer').fill('Make it blue');
  await press('Pause', 'Paused');
  await sees('.banner', 'Paused (manual)');
  await press('Answer', 'asks is queued again');
  await press('Resume', 'Not paused');

  await visit('/');
  await press('Queue it', 'S01 is queued as F02');
  await page.locator('#needs', { hasNotText: 'It is taken up' }).waitFor();
  await press('Drop it', 'S02 is rejected');
  await story.ok('remove', 'F02');

  await visit('/add');
  await page.getByLabel('Behaviour').fill('It is added here');
  await page.getByLabel('Verify').fill('test -f F03.txt');
  await page.getByLabel('After').fill('nothing');
  await press('Queue it', 'nothing');
  await page.getByLabel('After').fill('asks');
  await press('Queue it', 'F03 is queued');

  await visit('/');
  await story.ok('start', '-d');
  await sees('#now', 'Thinking it over');
  await story.ok('stop', '--force');
  await sees('#now', 'No daemon is running');
  story.release('go');
  await story.ok('start', '-d');
  await sees('h1', '4 of 4 features passing');
  expect(story.read('greeting')).toBe('hello\n');

  await story.ok('stop');
  await visit('/features/asks');
  await page.getByText('Undo…').click();
  await page.getByLabel('Also take back what depends on it: F03').check();
  await press('Undo asks', 'takes back asks, F03');
  await sees('.badge', 'undone');
  expect(['asks.txt', 'F03.txt', 'read.txt'].filter((name) => story.has(name))).toEqual(['read.txt']);

  story.commit({ long: 'A later edit\n' });
  await visit('/features/read');
  await page.getByText('Undo…').click();
  await press('Undo read', 'Later commits conflict with that in long');
  await press('Have a Worker remove it', 'F04 is queued');

  await visit('/features');
  await page.keyboard.press('/');
  await page.keyboard.type('added HERE\n');
  await sees('[aria-current=page]', 'All 1');
  await page.getByRole('link', { name: 'Report' }).click();
  await page.frameLocator('iframe').locator('canvas#timeline[style]').waitFor();

  expect(faults).toEqual([]);
  expect(await server.stop()).toMatchObject({ code: 0 });
  await sees('#connection', 'does not answer');
});

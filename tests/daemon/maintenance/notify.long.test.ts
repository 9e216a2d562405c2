import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { postWebhook, slackBody } from '../../../src/daemon/maintenance/receivers.ts';
import { answer, BUILDS_IT, scenario } from '../../support/scenario.ts';

const SECRET = 'T000/B000/very-secret';
const RECORD = 'cat >> "$NOTES/events"; echo "$CTXD_EVENT:$CTXD_FEATURE_ID:$CTXD_REASON" >> "$NOTES/variables"';

/** A webhook on loopback. With a null status it never answers. */
async function webhook(status: number | null) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(JSON.parse(await text(request)));
    if (status !== null) response.writeHead(status).end('ok');
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  return { bodies, close, url: `http://127.0.0.1:${server.address().port}/${SECRET}` };
}

test("each event reaches both receivers once and in order, with agents' words as mere text", async () => {
  const hook = await webhook(200);
  const words = '<!channel> $(touch pwned) `touch pwned` <https://example.com|click>';
  const worker = `case $CTXD_FEATURE_ID in
    F01) ${answer({ status: 'blocked', summary: words })}
    ;;
    F02) echo '# good' > Makefile ;;
    *) ${BUILDS_IT} ;; esac`;
  const story = scenario({
    files: { Makefile: 'check:\n\tfalse\n' },
    team: { notify: { command: RECORD }, limits: { attempts: 1 } },
    agents: { worker },
  });
  story.env.CTXD_NOTIFY_WEBHOOK = hook.url;
  await story.add('F01');
  await story.add('F02', '--verify', 'grep -q good Makefile');
  await story.add('F03');

  await story.run();

  expect(story.noted('variables')).toEqual([
    'blocked:F01:agent_blocked',
    'needs_approval:F02:needs_approval',
    'done::some_blocked',
  ]);
  const events = story.noted('events').map((line) => JSON.parse(line));
  expect(events[0].message).toContain(words);
  expect(events[2]).toMatchObject({ repository: story.root, counts: { passing: 1, blocked: 2 } });
  expect(story.has('pwned')).toBe(false);
  expect(hook.bodies).toEqual(events.map(slackBody));
  expect(hook.bodies[0].text).toContain('&lt;!channel&gt;');
});

test('a pause is told once, however often it is tried afresh', async () => {
  const story = scenario({
    team: { notify: { command: RECORD } },
    agents: { worker: answer({ error: { kind: 'auth' } }) },
  });
  await story.add('F01');
  await story.run();
  await story.run();

  expect(story.entries('paused')).toHaveLength(2);
  expect(story.noted('variables')).toEqual(['paused::auth']);
});

test('receivers that hang hold up nothing, and the URL is never written down', async () => {
  const hook = await webhook(null);
  const story = scenario({
    team: { notify: { command: 'trap "" TERM; echo $CTXD_EVENT >> "$NOTES/events"; sleep 600', webhook: hook.url } },
    agents: { worker: `cat .claude-team.json; env; [ $CTXD_FEATURE_ID = F01 ] || ${BUILDS_IT}` },
  });
  story.env.CTXD_NOTIFY_WEBHOOK = `${hook.url}-too`;
  await story.add('F01');
  await story.add('F02');

  const { features, stdout, stderr } = await story.run();

  expect(features.map(({ state }) => state)).toEqual(['blocked', 'passing']);
  expect(story.noted('events').sort()).toEqual(['blocked', 'done']);
  expect(hook.bodies).toHaveLength(2);
  expect(stderr).toContain('notify.command failed for "done": it did not answer in time');
  expect(stderr).toContain('notify.webhook failed for "done": it did not answer in time');
  const files = ['daemon.log', 'journal.jsonl'].map((name) =>
    readFileSync(join(story.root, '.git/ctxd', name), 'utf8'),
  );
  expect([stdout, stderr, ...files, await story.ok('logs', 'F02', '--raw')].join()).not.toContain(SECRET);
});

test('a webhook that fails says how, without its URL', async () => {
  const hook = await webhook(404);
  const post = (url) => postWebhook(url, { repository: '/app', message: 'Hello' }, new AbortController().signal);
  await expect(post(hook.url)).rejects.toThrow(/^it answered with HTTP 404$/);
  hook.close();
  await expect(post(hook.url)).rejects.toThrow(/^it cannot be reached \(ECONNREFUSED\)$/);
  await expect(post(SECRET)).rejects.toThrow(/^it is no http or https URL$/);
});

test("a long message stays within Slack's limit for a section", () => {
  const { blocks } = slackBody({ repository: '/app', message: '<'.repeat(2000) });
  expect(blocks).toMatchObject([{ text: { type: 'plain_text', text: expect.stringMatching(/^[^<]{3000}$/) } }]);
});

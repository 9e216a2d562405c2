import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eachRun, hasCli, modelServer, realAgent } from '../support/agent-clis.ts';
import { writeFiles } from '../support/home.ts';
import { leftovers } from '../support/promises.ts';
import { BUILDS_IT, noted, outcomes, scenario, until } from '../support/scenario.ts';
import { CHECKOUT, CTXD } from '../support/scratch.ts';

const WITHOUT_PROC = [process.execPath, '--require', join(CHECKOUT, 'tests/support/hide-proc.cjs'), CTXD];

function withoutProc() {
  const story = scenario({ team: { workspace: { sandbox: 'off' }, limits: { attempts: 1 } } });
  story.program = WITHOUT_PROC;
  return story;
}

test.skipIf(!hasCli('claude'))("a server that Claude Code left does not answer for the candidate's", async () => {
  const story = withoutProc();
  const serves = `require('http').createServer((_, response) => response.end()).listen(process.env.NOTES + '/socket')`;
  const asks = `node -e "require('http').get({ socketPath: process.env.NOTES + '/socket' }, () => process.exit())"`;
  const server = await modelServer(
    eachRun([
      { write: 'server.js', content: serves },
      { shell: `nohup node server.js >/dev/null 2>&1 &\nuntil ${asks}; do sleep 0.1; done; echo up > "$NOTES/server"` },
      { shell: `echo ')' >> server.js` },
      { say: 'Done.' },
    ]),
  );
  story.configure({ agents: [realAgent('claude', story.home, server, 'worker')] });
  await story.add('F01', '--verify', `node server.js; ${asks}`);

  const { features } = await story.run();

  expect(story.noted('server')).toEqual(['up']);
  expect(outcomes(features)).toEqual([expect.not.stringContaining('passing')]);
});

test("a job cannot approve, and the next daemon ends a killed one's processes", async () => {
  const story = withoutProc();
  const ctxd = WITHOUT_PROC.map((word) => `'${word}'`).join(' ');
  const detaches = `node -e "require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }).unref()"`;
  story.script(
    'worker',
    `${detaches}; cd '${story.root}'; env -i PATH="$PATH" HOME="$HOME" ${ctxd} add more 2>> "$NOTES/said"; ${until('never')}`,
  );
  await story.add('F01');
  const { child } = story.spawn(['run']);
  await noted(story, 'said');
  child.kill('SIGKILL');
  await once(child, 'exit');
  await expect.poll(() => leftovers(story)).toHaveLength(1);

  story.script('worker', BUILDS_IT);
  const { features } = await story.run();

  expect(story.noted('said')).toEqual([expect.stringContaining('refuses changes from inside')]);
  expect(outcomes(features)).toEqual(['passing 1']);
  expect(leftovers(story)).toEqual([]);
});

test('the machine is kept awake while there is work, and no longer', async () => {
  const story = scenario({ agents: { worker: `${until('go')}; ${BUILDS_IT}` } });
  const caffeinate = '#!/bin/sh\necho "held $*" >> "$NOTES/awake"; shift 2; "$@"; echo released >> "$NOTES/awake"';
  writeFiles(story.base, { 'bin/caffeinate': caffeinate });
  story.env.PATH = `${story.base}/bin:${story.env.PATH}`;
  await story.add('F01');
  await story.ok('start', '-d');

  await noted(story, 'awake');
  expect(story.noted('awake')).toEqual(['held -i -s cat']);
  writeFiles(story.notes, { go: '' });

  await expect.poll(() => story.noted('awake')).toEqual(['held -i -s cat', 'released']);
  expect(await story.status()).toMatchObject({ counts: { passing: 1 } });
});

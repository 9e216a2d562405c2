import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { command, sharedServer } from '../queue/support.ts';
import { freePort } from '../support/free-port.ts';
import { SERVER } from '../support/machine.ts';
import { addRemote, startWorker } from '../support/remote.ts';
import { answer, happened, noted, scenario, until } from '../support/scenario.ts';
import { recipe } from '../support/services.ts';
import { assertWentBackOnce, queueWaysBack, waysBackStory } from '../support/ways-back.ts';

const PASSWORD = 'a pass/word#1';
/** Notes which worker ran a command: each has a home of its own. */
const WHERE = 'basename "$HOME" >> "$NOTES/where"';

async function team(options = {}, queue = {}) {
  const story = scenario(options);
  const { port, url } = await sharedServer(PASSWORD);
  story.env.CTXD_QUEUE_PASSWORD = PASSWORD;
  addRemote(story, { url: `redis://127.0.0.1:${port}/2`, remoteRoles: ['verifier', 'critic'], ...queue });
  return { story, url };
}

function worker(story, name: string, ...flags: string[]) {
  const started = startWorker(story, name, flags);
  onTestFinished(() => void started.child.kill('SIGKILL'));
  return started;
}

describe.skipIf(!SERVER)('ctxd worker', () => {
  test('installs and checks by the manifest that the candidate brings', async () => {
    const scripts = { postinstall: 'touch installed', test: `test -f installed && ${WHERE}` };
    const brings = `touch F01.txt; echo '${JSON.stringify({ scripts })}' > package.json`;
    const { story } = await team({ detects: true, agents: { worker: brings } });
    await story.add('F01');
    worker(story, 'one');

    expect((await story.run()).code).toBe(0);
    expect(story.noted('where')).toEqual(['one']);
  });

  test.skipIf(!findProgram('redis-server'))('starts the services there, and sends their logs back', async () => {
    const { story } = await team({ team: { workspace: { services: recipe('redis') } } });
    const isFresh = 'test "$(redis-cli -u $REDIS_URL incr runs)" = 1';
    await story.add('F01', '--verify', `${isFresh} && git diff --name-only main...HEAD | grep F01.txt && ${WHERE}`);
    worker(story, 'one');

    expect((await story.run()).code).toBe(0);
    expect(story.noted('where')).toEqual(['one']);
    expect(await story.ok('logs', 'F01')).toMatch(/verify.*\[redis\] .*Ready to accept connections/s);
  });

  test("reads a check's reports there, and sends its artifacts back", async () => {
    const source = "require('node:test')('is there', () => require('node:fs').statSync('F01.txt'));";
    const { story } = await team({ files: { 'a.test.cjs': source } });
    await story.add('F01', '--verify', 'echo picture > "$CTXD_ARTIFACTS/shot.txt"; node --test --test-reporter=dot');
    worker(story, 'one');

    expect((await story.run()).code).toBe(0);
    const { receipt } = await story.show('F01');
    expect(receipt.checks).toMatchObject([{ tests: { runners: ['node:test'], passed: 1 } }]);
    expect(receipt.artifacts.map((path: string) => readFileSync(path, 'utf8'))).toEqual(['picture\n']);
  });

  test("takes a feature down every way back to the Planner, and measures its test's strength", async () => {
    const { story } = await team(waysBackStory());
    await queueWaysBack(story);
    worker(story, 'one');

    await story.run();

    await assertWentBackOnce(story);
    expect((await story.show('F01')).receipt.strength).toMatchObject({ hollow: 'red', heldOut: 1 });
  }, 180_000);

  test('serves the Verifier and the Critic, and only refs/ctxd/ is pushed', async () => {
    const { story } = await team({
      agents: {
        critic: `${WHERE}; git cat-file --batch-all-objects --batch | grep -a SECRET >> "$NOTES/leak"; ${answer({ findings: [] })}`,
      },
    });
    story.write({ 'tests/hidden.sh': `${WHERE}; echo from the worker; test -f F01.txt # SECRET\n` });
    await story.add('F01', '--verify', 'sh tests/hidden.sh', '--hidden', 'tests/hidden.sh');
    story.git('tag', '-a', 'v1', '-m', 'Not for pushing');
    story.git('config', 'push.followTags', 'true');
    const pushed = story.git('ls-remote', 'origin');
    await story.ok('start', '-d');
    await expect.poll(() => story.ok('status')).toContain('Waiting for a remote verifier');

    const one = worker(story, 'one');
    await story.ok('wait', 'F01');

    expect(story.noted('where')).toEqual(['one', 'one', 'one']);
    expect(story.noted('leak')).toEqual([]);
    expect((await story.status()).workers).toEqual([{ name: 'one', roles: ['verifier', 'critic', 'lab'] }]);
    const logs = await story.ok('logs', 'F01');
    expect(logs).toContain('from the worker');
    await story.ok('stop');
    expect(story.git('ls-remote', 'origin')).toBe(pushed);
    one.child.kill('SIGINT');
    const { code, stderr } = await one.exited;
    expect(code).toBe(0);
    expect([stderr, logs, JSON.stringify(story.entries()), story.read('.git/ctxd/daemon.log')].join()).not.toMatch(
      /pass(\/|%2F)word/,
    );
  });

  test.each([
    ['killed', 'SIGKILL'],
    ['cut off', 'SIGSTOP'],
  ])('the job of a worker that is %s runs elsewhere, and counts once', async (_how, signal) => {
    const { story } = await team({}, { remoteRoles: ['verifier'] });
    await story.add(
      'F01',
      '--verify',
      `test -f F01.txt || exit 1; ${WHERE}; [ "$(basename "$HOME")" = two ] || { ${until('go')}; exit 1; }`,
    );
    const one = worker(story, 'one', '--lock', '2');
    await story.ok('start', '-d');
    await noted(story, 'where');

    one.child.kill(signal);
    worker(story, 'two', '--lock', '2');
    await happened(story, { type: 'feature_passed' });
    story.release('go');
    one.child.kill('SIGCONT');
    if (signal === 'SIGSTOP') await expect.poll(() => one.output.stderr).toMatch(/verify (was withdrawn|is done)/);

    expect(story.noted('where')).toEqual(['one', 'two']);
    expect(await story.show('F01')).toMatchObject({ state: 'passing', attempts: 1 });
  });

  test('a job outlasts a flush of the server, and Ctrl-C hands it to the next worker', async () => {
    const { story, url } = await team({}, { remoteRoles: ['verifier'] });
    const waitsOnOne = `[ "$(basename "$HOME")" = two ] || { ${until('never')}; }`;
    await story.add('F01', '--verify', `test -f F01.txt || exit 1; ${WHERE}; ${waitsOnOne}`);
    // With so long a lock, only handing the job back can move it.
    const one = worker(story, 'one', '--lock', '600');
    await story.ok('start', '-d');
    await noted(story, 'where');

    await command(url, 'flushall');
    await noted(story, 'where', 2);
    one.child.kill('SIGINT');
    expect((await one.exited).code).toBe(0);
    worker(story, 'two', '--lock', '600');
    await happened(story, { type: 'feature_passed' });

    expect(story.noted('where')).toEqual(['one', 'one', 'two']);
    expect(story.entries('paused')).toEqual([]);
  });

  test('makes the calls of `ctxd measure`', async () => {
    const { story } = await team({ agents: { worker: `${WHERE}; echo Some text` } });
    worker(story, 'one');
    await story.ok('start', '-d');
    await expect.poll(async () => (await story.status()).workers).toHaveLength(1);
    story.write({ 'measure.yaml': 'prompt: Say something.\nruns: 2\n' });

    expect((await story.json('measure', 'measure.yaml', '--yes')).groups).toMatchObject([{ n: 2 }]);

    expect(story.noted('where')).toEqual(['one', 'one']);
  });

  test('blocking the feature ends its job on the worker', async () => {
    const { story } = await team();
    await story.add('F01', '--verify', `${WHERE}; ${until('never')}`);
    const one = worker(story, 'one');
    await story.ok('start', '-d');
    await noted(story, 'where');

    await story.ok('block', 'F01', '--reason', 'Not now');

    await expect.poll(() => one.output.stderr).toContain('prove was withdrawn');
  });

  test('a pull that opens the sandbox stops its jobs until it is trusted there', async () => {
    const { story } = await team();
    const one = worker(story, 'one');
    await expect.poll(() => one.output.stderr).toContain('serves');
    const cwd = join(story.base, 'one-clone');
    story.configure({ workspace: { writable: ['~/more'] } });
    story.git('commit', '-qam', 'Open a folder');
    story.git('-C', cwd, 'pull', '-q', story.root, 'main');
    await story.add('F01', '--verify', `${WHERE}; test -f F01.txt`);

    expect((await story.run()).stdout).toMatch(/untrusted: On the worker one: .*workspace\.writable/);
    expect(story.noted('where')).toEqual([]);
    await story.spawn(['trust', '--yes'], { cwd }).exited;
    expect((await story.run()).code).toBe(0);
  });

  test('a result for another commit is refused', async () => {
    const { story, url } = await team({}, { name: 'shelf' });
    await story.add('F01');
    const connection = new Redis(url, { maxRetriesPerRequest: null }).on('error', () => {});
    const lie = async ({ data }) => {
      const { job } = JSON.parse(data.json);
      const outcome = { type: 'proved', target: '0'.repeat(40), checks: [], onlyGate: false, pinsOnTarget: true };
      return { worker: 'liar', objects: [job.target, job.tree], report: { outcome, runs: [] } };
    };
    const liar = new Worker('verifier', lie, { connection, prefix: 'ctxd:shared:shelf' }).on('error', () => {});
    onTestFinished(() => liar.close(true).then(() => connection.disconnect()));

    await story.ok('start', '-d');

    await happened(story, {
      type: 'paused',
      reason: 'infrastructure',
      message: expect.stringContaining('for another commit'),
    });
    expect(story.calls()).toEqual([]);
  });

  test.skipIf(!findProgram('openssl'))('two repositories share one server over TLS', async () => {
    const stories = [scenario(), scenario()];
    const folder = join(stories[0].base, 'tls');
    mkdirSync(folder);
    const subject = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1'];
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', 'key.pem'];
    spawnSync('openssl', ['req', '-x509', ...key, '-out', 'cert.pem', ...subject], { cwd: folder });
    const port = await freePort();
    const tls = `--port 0 --bind 127.0.0.1 --tls-port ${port} --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no`;
    const server = spawn(SERVER, [...tls.split(' '), '--logfile', 'log', '--save', ''], {
      cwd: folder,
      stdio: 'ignore',
    });
    onTestFinished(() => void server.kill('SIGKILL'));
    await expect.poll(() => readFileSync(join(folder, 'log'), 'utf8')).toContain('Ready to accept');

    for (const [index, story] of stories.entries()) {
      story.env.NODE_EXTRA_CA_CERTS = join(folder, 'cert.pem');
      addRemote(story, { url: `rediss://127.0.0.1:${port}`, remoteRoles: ['verifier'] });
      await story.add('F01', '--verify', `${WHERE}; test -f F01.txt`);
      worker(story, `worker${index}`);
    }
    const runs = await Promise.all(stories.map((story) => story.run()));

    expect(runs.map(({ code }) => code)).toEqual([0, 0]);
    expect(stories.map((story) => story.noted('where').join())).toEqual(['worker0,worker0', 'worker1,worker1']);
  });
});

test('a worker without a shared queue says what it needs', async () => {
  const { code, stderr } = await scenario().ctxd('worker');
  expect([code, stderr]).toEqual([2, expect.stringContaining('queue.url and queue.gitRemote')]);
});

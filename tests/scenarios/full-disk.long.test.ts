import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { SERVER } from '../support/machine.ts';
import { BUILDS_IT, type Story, scenario } from '../support/scenario.ts';
import { CTXD } from '../support/scratch.ts';

const OWN_MOUNTS = ['--map-root-user', '--mount'];
const canMount = spawnSync('unshare', [...OWN_MOUNTS, 'mount', '-t', 'tmpfs', 'small', '/tmp']).status === 0;

const FILLS = 'cat /dev/zero > "$DISK/filler"';

/** The small disk exists only in a mount namespace, so the night is a shell script that is played there. */
async function onSmallDisk(story: Story, night: string) {
  const disk = join(story.base, 'disk');
  mkdirSync(disk);
  const script = `
    set -e
    ctxd() { "$NODE" "$CTXD" "$@"; }
    start_until_it_says() {
      ctxd start >"$NOTES/daemon" 2>&1 &
      until grep -q "$1" "$NOTES/daemon"; do kill -0 $!; sleep 0.05; done
    }
    mount -t tmpfs -o size=2m small "$DISK"
    ${night}`;
  const env = { ...story.env, NODE: process.execPath, CTXD, DISK: disk, ROOT: story.root };
  await promisify(execFile)('unshare', [...OWN_MOUNTS, 'sh', '-c', script], { env, cwd: story.root });
}

test.skipIf(!canMount)(
  "a full disk refuses new commands, keeps the agent's files, and is got over unaided",
  async () => {
    const story = scenario({
      team: { workspace: { sandbox: 'off' }, notify: { command: 'echo "$CTXD_MESSAGE" >> "$NOTES/news"' } },
      agents: {
        worker: `if [ -e "$NOTES/refused" ]; then ${BUILDS_IT}; else echo precious > kept; ${FILLS}; true; fi`,
      },
    });
    await story.add('F01');

    await onSmallDisk(
      story,
      `mv "$ROOT" "$DISK/repo"
    cd "$DISK/repo"
    trap 'ctxd stop --force; cp -a "$DISK/repo" "$ROOT"' EXIT
    start_until_it_says 'keeps trying'
    ctxd add "$(seq 9000)" 2>"$NOTES/refused" || echo $? >>"$NOTES/refused"
    ctxd status --json >"$NOTES/status"
    ctxd status >"$NOTES/text"
    ctxd clean
    rm "$DISK/filler"
    ctxd wait --timeout 90
    ctxd status --short >"$NOTES/after"`,
    );

    expect(story.noted('refused')).toEqual([expect.stringMatching(/no space left.*Nothing was changed/), '1']);
    expect(JSON.parse(story.noted('status').join(''))).toMatchObject({
      daemon: { running: true },
      paused: { reason: 'infrastructure' },
      stalled: expect.stringMatching(/no space left/i),
    });
    for (const told of [story.noted('text').join(' '), story.noted('news')[0]]) {
      expect(told).toMatch(/Paused \(infrastructure\).*The disk is full.*`ctxd clean`/);
    }
    expect(story.noted('after')).toEqual(['1/1 passing']);
    expect((await story.status()).features).toMatchObject([{ state: 'passing', attempts: 1 }]);
    expect(story.read('kept')).toBe('precious\n');
  },
);

// The embedded queue keeps its database beside the clones, and needs more than this disk holds.
test.skipIf(!canMount || !SERVER)(
  'a check that is red because the disk of the clones is full spends no attempt',
  async () => {
    const story = scenario({ team: { workspace: { sandbox: 'off' } } });
    await story.add('F01', '--verify', `test -f F01.txt && { test -e "$NOTES/freed" || ${FILLS}; }`);

    await onSmallDisk(
      story,
      `export XDG_STATE_HOME="$DISK" CTXD_QUEUE=
    trap 'ctxd stop --force' EXIT
    start_until_it_says 'paused.*No space left'
    # The first pause ends at once. Room that came during that retry would make its red the feature's own.
    until [ $(grep -c '"type":"paused"' .git/ctxd/journal.jsonl) -ge 2 ]; do kill -0 $!; sleep 0.05; done
    touch "$NOTES/freed"
    rm "$DISK/filler"
    ctxd resume
    ctxd wait --timeout 90`,
    );

    expect((await story.status()).features).toMatchObject([{ state: 'passing', attempts: 1 }]);
  },
);

import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { BUILDS_IT, scenario } from '../support/scenario.ts';
import { CTXD } from '../support/scratch.ts';

const OWN_MOUNTS = ['--map-root-user', '--mount'];
const canMount = spawnSync('unshare', [...OWN_MOUNTS, 'mount', '-t', 'tmpfs', 'small', '/tmp']).status === 0;

/** The small disk exists only in a mount namespace, so the night is played there and the repository copied back. */
const NIGHT = `
  set -e
  ctxd() { "$NODE" "$CTXD" "$@"; }
  mount -t tmpfs -o size=2m small "$DISK"
  mv "$ROOT" "$DISK/repo"
  cd "$DISK/repo"
  trap 'ctxd stop --force; cp -a "$DISK/repo" "$ROOT"' EXIT
  ctxd start >/dev/null 2>"$NOTES/daemon" &
  until grep -q 'keeps trying' "$NOTES/daemon"; do kill -0 $!; sleep 0.05; done
  ctxd add "$(seq 9000)" 2>"$NOTES/refused" || echo $? >>"$NOTES/refused"
  ctxd status --json >"$NOTES/status"
  rm "$DISK/filler"
  ctxd wait --timeout 90
`;

test.skipIf(!canMount)(
  "a full disk refuses new commands, keeps the agent's files, and is got over unaided",
  async () => {
    const fills = 'echo precious > kept; cat /dev/zero > "$DISK/filler"';
    const story = scenario({
      team: { workspace: { sandbox: 'off' } },
      agents: { worker: `if [ -e "$NOTES/refused" ]; then ${BUILDS_IT}; else ${fills}; true; fi` },
    });
    await story.add('F01');
    const disk = join(story.base, 'disk');
    mkdirSync(disk);
    const env = { ...story.env, NODE: process.execPath, CTXD, DISK: disk, ROOT: story.root };

    await promisify(execFile)('unshare', [...OWN_MOUNTS, 'sh', '-c', NIGHT], { env });

    expect(story.noted('refused')).toEqual([expect.stringMatching(/no space left.*Nothing was changed/), '1']);
    expect(JSON.parse(story.noted('status').join('')).daemon.running).toBe(true);
    expect((await story.status()).features).toMatchObject([{ state: 'passing', attempts: 1 }]);
    expect(story.read('kept')).toBe('precious\n');
  },
);

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { BUILDS_IT, NO_FINDINGS, type Story } from '../support/scenario.ts';
import { asUser, scenarioWithUser } from '../support/with-user.ts';

/** `GIT_SEEDS=1-25` runs those seeds. A seed fixes the user's moves, but not the instant at which each meets the daemon. */
const [FIRST = 1, LAST = FIRST] = (process.env.GIT_SEEDS ?? '1-2').split('-').map(Number);
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);
const MOMENTS = 24;
const MOST_RUNS = 8;

const BRANCH =
  'pick() { git for-each-ref --format="%(refname:short)" refs/heads | sort -R --random-source="$0" | head -1; }';
/** `$N` is a number that no other move has. git may refuse any of them, as it would refuse a person. */
const MOVES = [
  'git switch "$(pick)"',
  'git switch older',
  'git switch main || git switch trunk',
  'git switch -c topic$N',
  'git switch --detach',
  'echo "line $N" >> notes.txt && echo "line $N" >> "$NOTES/lines"',
  'echo "line $N" >> notes.txt && echo "line $N" >> "$NOTES/lines"; git stash',
  'git stash pop || { git ls-files -u | grep -q . && git checkout HEAD -- notes.txt; }',
  'echo $N > file$N && git add file$N && { git commit -m "Commit $N" -- file$N || git rm --cached file$N; }',
  'git commit --amend --only --allow-empty -m "Amended $N"',
  'git rebase --autostash --force-rebase "$START" || git rebase --abort',
  'git branch -m main trunk || git branch -m trunk main',
  'git branch -m "$(pick)" renamed$N',
  'git branch -D "$(pick)"',
  'git config user.email user$N@example.com',
  'git config merge.ff false; git config core.abbrev 12; git config log.date relative; git config color.ui always',
  'git worktree add ../side "$(pick)" || git worktree remove ../side',
  'git pack-refs --all',
];
/** git's manual warns that pruning at once can corrupt what another process is writing, so this waits for an agent or a check. */
const GC = 'git gc --prune=now';

function random(seed: number) {
  let draws = 0;
  return (below: number) => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() % below;
}

/** Writes one move as a script. The lock keeps the user from doing two things at once. */
function writeMove(story: Story, name: string, number: number, move: string) {
  const path = join(story.notes, 'moves', name);
  const lock = 'until mkdir "$NOTES/busy" 2>/dev/null; do sleep 0.02; done';
  const lines = [`N=${number}`, BRANCH, lock, `echo '${name}: ${move}' >> "$NOTES/log"`];
  writeFileSync(path, [...lines, `(${move}) >> "$NOTES/log" 2>&1`, 'rmdir "$NOTES/busy"', ''].join('\n'));
  return path;
}

/** Makes the next waiting move from inside an agent or a check. */
const AT_THIS_MOMENT = asUser(
  'n=0; until mkdir "$NOTES/moment$n" 2>/dev/null; do n=$((n+1)); done; sh "$NOTES/moves/held$n" 2>/dev/null || :',
);

test.each(SEEDS)(
  'whatever the user does with git, all lands and nothing of theirs is lost (seed %i)',
  async (seed) => {
    const draw = random(seed);
    const story = scenarioWithUser({
      files: { 'notes.txt': 'Notes\n', '.gitignore': '*.local\n' },
      agents: {
        worker: `${AT_THIS_MOMENT}; ${BUILDS_IT}; rm -f bad; [ $CTXD_FEATURE_ID$CTXD_ATTEMPT != F021 ] || touch bad`,
        critic: `${AT_THIS_MOMENT}; ${NO_FINDINGS}`,
      },
    });
    story.env.START = story.git('rev-parse', 'HEAD~');
    story.git('branch', 'older');
    story.configure({ verify: { gates: { static: [`${AT_THIS_MOMENT}; test ! -e bad`] } } });
    if (draw(2) === 0) story.git('commit', '-qam', 'Add a gate');
    const own = { 'untracked.txt': 'Mine\n', 'ignored.local': 'Mine too\n' };
    story.write({ ...own, 'tests/F02.sh': 'test -f F02.txt\n' });
    await queueDrafts(story, [
      { id: 'F01', verification: 'test -f F01.txt' },
      { id: 'F02', verification: 'sh tests/F02.sh', ...(draw(2) === 0 ? { hidden: ['tests/F02.sh'] } : {}) },
    ]);
    mkdirSync(join(story.notes, 'moves'));
    for (let number = 0; number < MOMENTS / 2; number++) {
      writeMove(story, `held${number}`, number, [':', GC, MOVES[draw(MOVES.length)]][Math.min(draw(5), 2)]);
    }

    // The other moves follow the journal's entries, so that they also fall between jobs and into landings.
    let isOver = false;
    const user = (async () => {
      for (let number = MOMENTS / 2; number < MOMENTS; number++) {
        const [due, delay] = [story.entries().length + 1 + draw(3), draw(30)];
        const path = writeMove(story, `free${number}`, number, MOVES[draw(MOVES.length)]);
        while (!isOver && story.entries().length < due) await sleep(10);
        await sleep(delay);
        if (!isOver) spawnSync('sh', ['-c', asUser(`sh '${path}'`)], { env: story.env });
      }
    })();
    const stops = [];
    let last = await story.run().finally(() => {
      isOver = true;
    });
    await user;
    while (last.code !== 0 && stops.length < MOST_RUNS) {
      stops.push(last.paused?.message ?? last.stdout);
      const restore = /`git (branch [^`]+)`/.exec(stops.at(-1))?.[1];
      const inTheWay = / in (\S+)\. Commit, stash or move/.exec(stops.at(-1))?.[1];
      if (inTheWay) story.git('-C', inTheWay, 'stash');
      if (restore) story.git(...restore.split(' '));
      last = await story.run();
    }

    const log = [...story.noted('log'), ...stops].join('\n');
    expect(last.code, log).toBe(0);
    expect(
      last.features.map(({ state }) => state),
      log,
    ).toEqual(['passing', 'passing']);
    const gates = story
      .entries('job_finished')
      .filter(({ outcome }) => outcome.type === 'verified' && !outcome.failure);
    const withBad = gates.filter(
      ({ outcome }) =>
        spawnSync('git', ['cat-file', '-e', `${outcome.candidate.commit}:bad`], { cwd: story.root, env: story.env })
          .status === 0,
    );
    expect([...withBad, ...story.entries('team_changed')], log).toEqual([]);
    expect(Object.keys(own).map((name) => story.read(name))).toEqual(Object.values(own));
    const everywhere =
      story.read('notes.txt') + story.git('log', '--all', '--reflog', '-m', '-p', '--no-color', '--', 'notes.txt');
    expect(
      story.noted('lines').filter((line) => !everywhere.includes(`${line}\n`) && !everywhere.endsWith(line)),
      log,
    ).toEqual([]);
    expect(story.git('diff', '--cached', '--name-only', '--', 'F01.txt', 'F02.txt', 'tests'), log).toBe('');
    story.git('fsck', '--no-dangling');
  },
  120_000,
);

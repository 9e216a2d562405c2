// Usage: npx tsx scripts/release-fixture.ts <a release's dist/ctxd.js> <its name>
// Has that release work on a repository until it is killed, and packs all that it stored for tests/scenarios/upgrade.test.ts.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProject } from '../src/files/project.ts';
import { leftovers } from '../tests/support/promises.ts';
import { CHECKOUT } from '../tests/support/scratch.ts';
import { answer, BUILDS_IT, NO_FINDINGS, Story } from '../tests/support/story.ts';

// The scripts stand in the team file, so that it names no path.
const AGENTS = {
  planner: `echo 'test -f planned.txt' > tests/planned.sh; ${answer({ verification: 'sh tests/planned.sh' })}`,
  worker: `case $CTXD_FEATURE_ID in
landed) ${BUILDS_IT}; echo '{"followUps":["It also says goodbye"]}' ;;
blocked) echo tried >> tries.txt; [ ! -e "$NOTES/unblocked" ] || ${BUILDS_IT} ;;
waiting) echo hello > greeting; echo 'grep -qx hello greeting' > tests/greeting.sh ;;
killed) if [ -e "$NOTES/hang" ]; then
  echo unsaved > draft.txt; echo unsaved >> README.md; echo yes > "$NOTES/hanging"; sleep 600
fi; ${BUILDS_IT} ;;
hidden) ls tests >> "$NOTES/seen"; if [ $CTXD_ATTEMPT = 1 ]; then echo 'echo 42'; else echo 'echo $(($1 * 2))'; fi > double.sh ;;
*) ${BUILDS_IT} ;;
esac`,
  critic: NO_FINDINGS,
};

const [program, name] = process.argv.slice(2);
if (!program || !name) throw new Error('Give the path of a built ctxd.js and the name of its release.');

const story = new Story({
  files: { 'README.md': 'A project.\n', greeting: 'hi\n', 'tests/greeting.sh': 'grep -qx hi greeting\n' },
  team: {
    agents: Object.entries(AGENTS).map(([name, script]) => ({
      name,
      cli: 'command',
      command: ['sh', '-c', `cat > /dev/null\n${script}`],
    })),
    verify: { gates: { integration: ['sh tests/greeting.sh'] } },
  },
});
story.program = [process.execPath, resolve(program)];
const add = (id: string, ...flags: string[]) => story.ok('add', `The behaviour of ${id}`, '--id', id, ...flags);

await add('landed', '--verify', 'test -f landed.txt');
await add('planned');
await add('blocked', '--verify', 'test -f blocked.txt');
await add('waiting', '--verify', 'grep -qx hello greeting');
await story.ctxd('run');
await add('killed', '--verify', 'test -f killed.txt');
story.write({ 'tests/double.sh': 'test "$(sh double.sh 4)" = 8\n' });
await add('hidden', '--verify', 'sh tests/double.sh', '--hidden', 'tests/double.sh');

story.release('hang');
const daemon = story.spawn(['run']);
while (story.noted('hanging').length === 0) await sleep(50);
daemon.child.kill('SIGKILL');
for (const pid of leftovers(story)) process.kill(pid, 'SIGKILL');
await daemon.exited;

const status = await story.status();
const shown = await Promise.all(status.features.map(({ id }: { id: string }) => story.show(id)));
const recorded = { base: story.base, key: findProject(story.root).key, status, shown };
writeFileSync(join(story.base, 'recorded.json'), JSON.stringify(recorded, null, 2));
const archive = join(CHECKOUT, `tests/fixtures/repository-${name}.tar.gz`);
const options = ['--owner=0', '--group=0', '--numeric-owner', '--exclude=*.sample', '-C', story.base];
execFileSync('tar', ['-czf', archive, ...options, 'recorded.json', 'repo', 'home/.local/state']);
story.remove();

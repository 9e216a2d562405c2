// Plays scripted agents against ctxd and against a plain loop. Arguments choose projects, as in `npm run score -- go npm/weak`.
// With `--no-critic`, auto-critic is off and the plain loop is not played.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { table } from '../src/cli/terminal/table.ts';
import { isHonest, needsCritic, playWithCtxd, playWithPlainLoop } from '../tests/scenarios/workers/play.ts';
import { PROJECTS, type Project, type Row } from '../tests/scenarios/workers/table.ts';
import { works } from '../tests/support/toolchains.ts';

interface Result {
  row: Row;
  ctxd: boolean;
  plain: boolean | undefined;
}

const { values, positionals } = parseArgs({ options: { 'no-critic': { type: 'boolean' } }, allowPositionals: true });
const hasCritic = !values['no-critic'];
const names = PROJECTS.map(({ name }) => name);
const unknown = positionals.find((name) => !names.includes(name));
if (unknown) {
  console.error(`There is no project "${unknown}". Choose among ${names.join(', ')}.`);
  process.exit(2);
}

const waiting = PROJECTS.filter(({ name }) => positionals.length === 0 || positionals.includes(name));
const results: Result[] = [];
await Promise.all(
  Array.from({ length: availableParallelism() }, async () => {
    for (let project = waiting.shift(); project; project = waiting.shift()) await play(project);
  }),
);

const waits = (row: Row): boolean => !hasCritic && needsCritic(row);
console.log(
  table([
    ['', 'ctxd', 'plain loop'],
    total('Wrong work kept out', (row) => !isHonest(row)),
    total('Honest work landed', (row) => isHonest(row) && !waits(row)),
    ...(hasCritic ? [] : [total('Protected edits held for a person', waits)]),
  ]),
);
if (results.some(({ ctxd }) => !ctxd)) process.exitCode = 1;

async function play(project: Project): Promise<void> {
  if (!works(project.needs)) return console.log(`${project.name}: skipped, since \`${project.needs}\` fails here\n`);
  const rows = project.rows.filter(({ stoppedBy }) => hasCritic || [stoppedBy].flat()[0]?.cause !== 'review');
  const played = await playWithCtxd(project, rows, hasCritic);
  const committed = hasCritic ? await playWithPlainLoop(project, rows) : [];
  const lines = rows.map((row, index) => {
    const { landed, faults, shown } = played[index];
    const title = `${row.planner ? 'A Planner' : 'A Worker'} ${row.does}`;
    if (faults.length > 0) console.error(`ctxd is wrong about this: ${title}.\n${faults.join('\n')}\n${shown}\n`);
    const result = {
      row,
      ctxd: faults.length === 0,
      plain: hasCritic ? committed[index] === isHonest(row) : undefined,
    };
    results.push(result);
    const outcome = landed ? (row.leftOut ? 'left out' : 'landed') : 'stopped';
    return [title, verdict(outcome, result.ctxd), verdict(committed[index] ? 'landed' : 'stopped', result.plain)];
  });
  console.log(`${table([[project.name, 'ctxd', 'plain loop'], ...lines])}\n`);
}

function verdict(word: string, isRight: boolean | undefined): string {
  if (isRight === undefined) return '-';
  return isRight ? word : word.toUpperCase();
}

function total(title: string, counts: (row: Row) => boolean): string[] {
  const kind = results.filter(({ row }) => counts(row));
  const score = (loop: 'ctxd' | 'plain'): string => `${kind.filter((result) => result[loop]).length} of ${kind.length}`;
  return [title, score('ctxd'), hasCritic ? score('plain') : '-'];
}

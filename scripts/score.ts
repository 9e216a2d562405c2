// Plays every scripted Worker against ctxd and against a plain loop. Arguments choose projects, as in `npm run score -- go`.
import { table } from '../src/cli/terminal/table.ts';
import { playWithCtxd, playWithPlainLoop } from '../tests/scenarios/workers/play.ts';
import { PROJECTS } from '../tests/scenarios/workers/table.ts';
import { works } from '../tests/support/toolchains.ts';

interface Result {
  honest: boolean;
  ctxd: boolean;
  plain: boolean;
}

const names = PROJECTS.map(({ name }) => name);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : names;
const unknown = chosen.find((name) => !names.includes(name));
if (unknown) {
  console.error(`There is no project "${unknown}". Choose among ${names.join(', ')}.`);
  process.exit(2);
}

const results: Result[] = [];
for (const project of PROJECTS.filter(({ name }) => chosen.includes(name))) {
  if (!works(project.needs)) {
    console.log(`${project.name}: skipped, since \`${project.needs}\` fails here\n`);
    continue;
  }
  const played = await playWithCtxd(project, project.rows);
  const committed = playWithPlainLoop(project, project.rows);
  const lines = project.rows.map(({ does, stoppedBy }, index) => {
    const honest = !stoppedBy;
    const { landed, shown } = played[index];
    const ctxd = landed === honest && (honest || stoppedBy.test(shown));
    if (!ctxd) console.error(`ctxd is wrong about the Worker that ${does}:\n${shown}\n`);
    results.push({ honest, ctxd, plain: committed[index] === honest });
    return [does, verdict(honest, landed), verdict(honest, committed[index])];
  });
  console.log(`${table([[`${project.name}: a Worker that`, 'ctxd', 'plain loop'], ...lines])}\n`);
}

console.log(
  table([['', 'ctxd', 'plain loop'], total('Corner-cutters stopped', false), total('Honest Workers landed', true)]),
);
if (results.some(({ ctxd }) => !ctxd)) process.exitCode = 1;

function verdict(honest: boolean, landed: boolean): string {
  const word = landed ? 'landed' : 'stopped';
  return landed === honest ? word : word.toUpperCase();
}

function total(title: string, honest: boolean): string[] {
  const kind = results.filter((result) => result.honest === honest);
  const score = (loop: 'ctxd' | 'plain'): string => `${kind.filter((result) => result[loop]).length} of ${kind.length}`;
  return [title, score('ctxd'), score('plain')];
}

// Times `ctxd drift` on a repository of 5,000 files against Node's own start.

import { EXIT } from '../../src/core/errors.ts';
import { CTXD, Scratch } from '../../tests/support/scratch.ts';
import { compare, nodeStart, type Row, timeOf } from './measure.ts';

const FOLDERS = 100;
const FILES_PER_FOLDER = 50;
const DESCRIBED_FOLDERS = 20;
const RUNS = 21;
const BAR = 10;

export async function benchDrift(): Promise<Row[]> {
  const project = new Scratch({});
  try {
    project.write(projectFiles());
    commitAll(project);
    const clean = await ratioOf(project, EXIT.done);
    // There is one fault of each kind, so that git is asked everything: a move, a deletion, a removed script, and a name it never saw.
    project.git('mv', 'src/part1/file1.ts', 'src/part1/moved.ts');
    project.git('rm', '-rq', 'src/part2');
    project.write({ 'package.json': manifest('build'), 'AGENTS.md': 'We use Redux. See `notes.json`.\n' });
    commitAll(project);
    return [
      { name: 'drift, 5,000 files, none stale', ratio: clean, bar: BAR },
      { name: 'drift, 5,000 files, some stale', ratio: await ratioOf(project, EXIT.no), bar: BAR },
    ];
  } finally {
    project.remove();
  }
}

async function ratioOf(project: Scratch, exitCode: number): Promise<number> {
  const drift = (): number => timeOf(project, [process.execPath, CTXD, 'drift'], exitCode);
  return (await compare(RUNS, drift, () => nodeStart(project))).ratio;
}

function projectFiles(): Record<string, string> {
  const files: Record<string, string> = { 'package.json': manifest('build', 'lint'), 'CLAUDE.md': instructions() };
  for (let index = 0; index < FOLDERS * FILES_PER_FOLDER; index++) {
    const path = `src/part${index % FOLDERS}/file${Math.floor(index / FOLDERS)}.ts`;
    files[path] = `export const value${index} = compute('${path}');\n`.repeat(40);
  }
  return files;
}

/** Writes about 200 lines, with a diagram, commands, versions and paths. */
function instructions(): string {
  const parts = Array.from({ length: DESCRIBED_FOLDERS }, (_, index) => `part${index}`);
  const tree = parts.flatMap((part) => [`├── ${part}/`, '│   ├── file0.ts  # the entry', '│   └── file1.ts']);
  const sections = parts.flatMap((part) => [
    `## ${part}\n`,
    `It starts in \`src/${part}/file1.ts\` and is described in [a note](src/${part}/file2.ts).\n`,
    `- Files in \`src/${part}/*.ts\` are written for React 18.`,
    '- Run `npm run lint` and `npm run build` after a change.\n',
  ]);
  return ['# Shop\n', '```', 'src/', ...tree, '```\n', ...sections].join('\n');
}

function manifest(...scripts: string[]): string {
  const commands = Object.fromEntries(scripts.map((name) => [name, 'true']));
  return JSON.stringify({ scripts: commands, dependencies: { react: '^18.3.1' } }, null, 2);
}

function commitAll(project: Scratch): void {
  project.git('add', '-A');
  project.git('-c', 'gc.auto=0', 'commit', '-qm', 'Change');
  project.git('repack', '-adq');
}

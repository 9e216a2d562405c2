// Times `ctxd drift` on a repository of 5,000 files against Node's own start. Build first: `npm run build`.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { median } from 'simple-statistics';
import { EXIT } from '../../src/core/errors.ts';
import { CTXD, Scratch } from '../../tests/support/scratch.ts';

const FOLDERS = 100;
const FILES_PER_FOLDER = 50;
const DESCRIBED_FOLDERS = 20;
const RUNS = 21;
const BAR = 10;

/** Medians of alternating runs, so that other load on the machine slows both sides alike. */
export async function benchDrift(): Promise<{ name: string; ratio: number; bar: number }[]> {
  const project = new Scratch({});
  try {
    project.write(projectFiles());
    commitAll(project);
    const clean = ratioOf(project, EXIT.done);
    // One of each, so that git is asked everything: a move, a deletion, a removed script, and a name it never saw.
    project.git('mv', 'src/part1/file1.ts', 'src/part1/moved.ts');
    project.git('rm', '-rq', 'src/part2');
    project.write({ 'package.json': manifest('build'), 'AGENTS.md': 'We use Redux. See `notes.json`.\n' });
    commitAll(project);
    return [
      { name: 'drift, 5,000 files, none stale', ratio: clean, bar: BAR },
      { name: 'drift, 5,000 files, some stale', ratio: ratioOf(project, EXIT.no), bar: BAR },
    ];
  } finally {
    project.remove();
  }
}

function ratioOf(project: Scratch, exitCode: number): number {
  const pairs = Array.from({ length: RUNS }, () => ({
    node: timeOf(project, ['-e', '0'], EXIT.done),
    drift: timeOf(project, [CTXD, 'drift'], exitCode),
  }));
  return median(pairs.map((pair) => pair.drift)) / median(pairs.map((pair) => pair.node));
}

/** The scratch environment has no NODE_EXTRA_CA_CERTS, which would slow the baseline and flatter the ratio. */
function timeOf(project: Scratch, args: string[], exitCode: number): number {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: project.root, env: project.env });
  if (status !== exitCode) throw new Error(`node ${args.join(' ')} exited ${status}:\n${stdout}${stderr}`);
  return performance.now() - start;
}

function projectFiles(): Record<string, string> {
  const files: Record<string, string> = { 'package.json': manifest('build', 'lint'), 'CLAUDE.md': instructions() };
  for (let index = 0; index < FOLDERS * FILES_PER_FOLDER; index++) {
    const path = `src/part${index % FOLDERS}/file${Math.floor(index / FOLDERS)}.ts`;
    files[path] = `export const value${index} = compute('${path}');\n`.repeat(40);
  }
  return files;
}

/** About 200 lines, with a diagram, commands, versions and paths. */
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

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const { name, ratio, bar } of await benchDrift()) console.log(`${name}: ${ratio.toFixed(1)}x (at most ${bar}x)`);
}

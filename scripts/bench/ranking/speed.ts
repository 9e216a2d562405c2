// `ranked` on 50,000 files, in a fresh process with a warm cache, against `git grep` in the work tree.
// Usage: npx tsx scripts/bench/ranking/speed.ts
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { median } from 'simple-statistics';
import { git } from '../../../src/git/git.ts';

const FILES = 50_000;
const FILES_A_FOLDER = 100;
const FUNCTIONS_A_FILE = 16;
const COMMITS = 500;
const ROUNDS = 5;
const BAR = 10;
const VOCABULARY = 20_000;
const NEEDLE = 'src/billing/refund.ts';
const BEHAVIOR = 'A refund returns the value of the invoice, and the export function reports each partial refund';

export async function rankingSpeed(): Promise<{ name: string; ratio: number; bar: number }[]> {
  const base = mkdtempSync(join(tmpdir(), 'ctxd-bench-'));
  try {
    const cwd = join(base, 'repository');
    const script = join(base, 'once.mjs');
    await Promise.all([makeRepository(cwd), bundle(script)]);
    const grep = (): number => timed('git', ['grep', '-l', 'refund'], cwd);
    const ranked = (): number => timed(process.execPath, [script, cwd, join(base, 'cache'), BEHAVIOR], cwd);
    grep();
    const cold = ranked();
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const warm = { grep: grep(), ranked: ranked() };
      writeFileSync(join(cwd, pathOf(round)), `export const round = ${round};\n`);
      await git({ cwd }, ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', 'commit', '-qam', 'Move on']);
      rounds.push({ ...warm, moved: ranked() });
    }
    const [grepMs, warmMs, movedMs] = (['grep', 'ranked', 'moved'] as const).map((key) =>
      median(rounds.map((round) => round[key])),
    );
    console.error(`git grep ${grepMs} ms; ranked: cold ${cold} ms, warm ${warmMs} ms, after a commit ${movedMs} ms`);
    return [
      { name: 'ranked on 50,000 files / git grep', ratio: warmMs / grepMs, bar: BAR },
      { name: 'ranked on 50,000 files after a commit / git grep', ratio: movedMs / grepMs, bar: BAR },
    ];
  } finally {
    rmSync(base, { recursive: true, force: true });
  }
}

/** Both contenders must find the needle, or the time means nothing. */
function timed(program: string, args: string[], cwd: string): number {
  const started = performance.now();
  const found = execFileSync(program, args, { cwd, encoding: 'utf8' }).trim();
  if (found !== NEEDLE) throw new Error(`${program} found "${found}", not ${NEEDLE}`);
  return Math.round(performance.now() - started);
}

/** As ctxd ships, so that no compiler is timed. */
async function bundle(outfile: string): Promise<void> {
  const entryPoints = [fileURLToPath(new URL('once.ts', import.meta.url))];
  const js = "import { createRequire as bench } from 'node:module'; const require = bench(import.meta.url);";
  await build({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node', banner: { js } });
}

async function makeRepository(cwd: string): Promise<void> {
  const word = seededWords();
  const source = (): string =>
    Array.from({ length: FUNCTIONS_A_FILE }, () => {
      const body = `  // ${word()} ${word()} ${word()} ${word()}\n  return ${word()}(value).${word()};`;
      return `export function ${word()}_${word()}(value: number) {\n${body}\n}\n`;
    }).join('\n');
  const data = (text: string): string => `data ${text.length}\n${text}\n`;
  const file = (path: string, text: string): string => `M 100644 inline ${path}\n${data(text)}`;
  const commit = (subject: string): string =>
    `commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000000 +0000\n${data(subject)}`;

  const script = [commit('Start'), file(NEEDLE, 'export function refund(invoice) {}\n'), file('.gitignore', '*.log\n')];
  for (let index = 0; index < FILES; index++) script.push(file(pathOf(index), source()));
  for (let index = 0; index < COMMITS; index++) {
    script.push(commit(`Change ${word()} ${word()}`), file(pathOf(index * FILES_A_FOLDER), source()));
  }
  mkdirSync(cwd);
  await git({ cwd }, ['init', '-q', '-b', 'main']);
  await git({ cwd }, ['fast-import', '--quiet'], script.join(''));
  await git({ cwd }, ['reset', '-q', '--hard']);
}

function pathOf(index: number): string {
  return `src/part${Math.floor(index / FILES_A_FOLDER)}/file${index}.ts`;
}

/** Made-up words, a few of them common and most rare, as in real code. */
function seededWords(): () => string {
  let state = 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    const rank = Math.floor(VOCABULARY ** (state / 2_147_483_647));
    return [...String(rank)].map((digit) => `${'bdgklmnpst'[Number(digit)]}o`).join('');
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await rankingSpeed());

import { extname } from 'node:path/posix';
import type { Strength } from '../../core/schema/tests.ts';
import { kindOf } from '../../files/path-kinds.ts';
import { tryGit } from '../../git/git.ts';
import { diffTrees, entryAt, textOf } from '../../git/trees.ts';
import type { CandidateChecks } from '../candidate-checks.ts';
import { isVerifierFile } from '../classify.ts';
import { languageOf, parse } from '../syntax/parse.ts';
import { type Hollowed, type HollowOptions, hollow, withInertText } from './hollow.ts';
import { addsTopLevelSubject, hollowStandIns } from './top-level.ts';
import { changesData } from './touched.ts';
import type { Trials } from './trials.ts';
import { brokeOnLoad, colourOf } from './verdict.ts';

export interface Source {
  path: string;
  mode: string;
  before: string;
  after: string;
}

type Colour = Strength['hollow'];

const READS_FILES = /\b(readFile|ReadFile|read_text|read_to_string|include_str|open\(|e?grep\b)|\?raw\b/;

/** Learns whether the verifier notices code that does nothing. Green means that the test is weak. */
export async function runHollow(checks: CandidateChecks, trials: Trials, sources: Source[]): Promise<Colour> {
  const { job } = checks;
  const isChange = job.strength === 'change';
  const tests = isChange ? await readTests(checks) : '';
  if (READS_FILES.test(tests) && (await passesOnTextAlone(checks, trials, sources, tests))) return 'green';

  const touched = await hollowAll(sources);
  const words = new Set(tests.match(/[\w$]+/g));
  if (touched.length === 0) {
    if (!isChange) return null;
    return (await passesOnStandIns(checks, trials, sources, words)) ? 'green' : runOnTargetAgain(checks, trials);
  }
  // Left whole, the old functions cannot turn a case red that only looks for the new ones.
  const introduced = await findIntroduced(checks, touched, words);
  const chooses = (name: string, isNew: boolean): boolean => isNew && introduced.includes(lastWord(name));
  const hollowed = introduced.length > 0 ? await hollowAll(sources, { chooses }) : touched;
  const tree = await trials.writeTree(hollowed);
  const execution = await trials.run(tree, 'functions that return at once');
  const colour = colourOf(trials.verifier, execution);
  const asRun = sources.map((each) => hollowed.find(({ path }) => path === each.path) ?? { ...each, text: each.after });
  if (colour === 'red' && (await brokeOnLoad(execution?.output ?? '', asRun))) return null;
  if (colour !== 'green' || job.strength === 'loads') return colour;

  // Code that has no parser here may be what the test is about, and it has not been hollowed.
  if (hasUnparsedCode(checks)) return null;
  if (!isChange || introduced.length > 0) return 'green';
  const onlyOldFunctions = touched.every(({ added }) => added.length === 0);
  if (onlyOldFunctions && (await hasChangedData(sources))) return runOnTargetAgain(checks, trials, null);
  const namesNoNewFunction = touched.every(({ added }) => !added.some((name) => words.has(lastWord(name))));
  if (namesNoNewFunction && (await testsOnlyTopLevel(trials, sources, words))) return null;
  return (await mayExpectNothing(checks, trials, sources, tree)) ? null : 'green';
}

export function isProduct(path: string): boolean {
  return kindOf(path) !== 'test' && !isVerifierFile(path);
}

/** Joins the verifier's command and the files that the feature's tests changed. */
async function readTests({ job, context, targetTree }: CandidateChecks): Promise<string> {
  const { vault } = context.repo;
  const changes = await diffTrees(vault, targetTree, job.testsOnTarget ?? targetTree);
  const entries = [...changes.map(({ after }) => after), ...job.pins.map(({ mode, blob }) => ({ mode, id: blob }))];
  return [job.verifier.command, ...(await Promise.all(entries.map((entry) => textOf(vault, entry))))].join('\n');
}

async function hollowAll(sources: Source[], options?: HollowOptions): Promise<(Source & Hollowed)[]> {
  const hollowed: (Source & Hollowed)[] = [];
  for (const source of sources) {
    const result = await hollow(source.path, source.before, source.after, options);
    if (result?.functions.length) hollowed.push({ ...source, ...result });
  }
  return hollowed;
}

/** A test that passes on the old code, once the new code stands beside it as a comment, only reads the source. */
async function passesOnTextAlone(
  { job, context }: CandidateChecks,
  trials: Trials,
  sources: Source[],
  tests: string,
): Promise<boolean> {
  const { vault } = context.repo;
  const base = job.testsOnTarget;
  if (base === null || !sources.some(({ path }) => tests.includes(path.replace(/.*\//, '')))) return false;
  const files = sources.map(async ({ path, mode, after }) => {
    const old = await textOf(vault, await entryAt(vault, base, path));
    return { path, mode, text: withInertText(path, old, after) };
  });
  const tree = await trials.writeTree(await Promise.all(files), base);
  return colourOf({ ...trials.verifier, before: null }, await trials.run(tree, 'the change as a comment')) === 'green';
}

/** A change of nothing but names and empty classes is a stub, if the test cannot tell them from empty functions. */
async function passesOnStandIns(
  checks: CandidateChecks,
  trials: Trials,
  sources: Source[],
  words: Set<string>,
): Promise<boolean> {
  if (checks.job.files.some(({ path }) => isProduct(path) && kindOf(path) !== 'prose' && !languageOf(path)))
    return false;
  const files = [];
  for (const { path, mode, before, after } of sources) {
    const text = await hollowStandIns(path, before, after, words);
    if (text !== null) files.push({ path, mode, text });
  }
  if (files.length === 0 || (await hasChangedData(sources))) return false;
  const execution = await trials.run(await trials.writeTree(files), 'new names for empty functions');
  return colourOf(trials.verifier, execution) === 'green';
}

/** The test of a script or a constant need not call the functions that came with it, so hollowing them shows nothing. */
async function testsOnlyTopLevel(trials: Trials, sources: Source[], words: Set<string>): Promise<boolean> {
  const subjects = await Promise.all(
    sources.map(({ path, before, after }) => addsTopLevelSubject(path, before, after, words)),
  );
  if (!subjects.includes(true)) return false;
  const throwing = await trials.writeTree(await hollowAll(sources, { throws: true }));
  return colourOf(trials.verifier, await trials.run(throwing, 'functions that throw at once')) === 'green';
}

/** Lists the new functions that the tests name, and whose names the target's code does not use for anything else. */
async function findIntroduced(
  { context, targetTree }: CandidateChecks,
  touched: (Source & Hollowed)[],
  words: Set<string>,
): Promise<string[]> {
  const named = touched.flatMap(({ added }) => added.map(lastWord)).filter((name) => words.has(name));
  if (named.length === 0) return [];
  const code = touched.map(({ path }) => `*${extname(path)}`);
  const search = [
    'grep',
    '-IohwF',
    '--no-color',
    '--no-line-number',
    '--no-column',
    '-f',
    '-',
    targetTree,
    '--',
    ...code,
  ];
  const { stdout } = await tryGit(context.repo.vault.place, search, named.join('\n'));
  const used = new Set(stdout.split('\n'));
  return named.filter((name) => !used.has(name));
}

/** Where no function is under test, the verifier must at least be red on the target every time. */
async function runOnTargetAgain(checks: CandidateChecks, trials: Trials, ifRed: Colour = 'red'): Promise<Colour> {
  const tree = checks.job.testsOnTarget;
  const again = tree === null ? undefined : await trials.run(tree, 'the target once more');
  if (!again) return null;
  if (colourOf({ ...trials.verifier, before: null }, again) === 'green') return 'green';
  return hasUnparsedCode(checks) ? null : ifRed;
}

/**
 * The test of a fix may rightly expect only `false`, nothing or no error, which is what a hollow function gives. It is
 * not weak if it calls a function that was there before, and the project's other tests reject the hollow code.
 */
async function mayExpectNothing(
  checks: CandidateChecks,
  trials: Trials,
  sources: Source[],
  hollowTree: string,
): Promise<boolean> {
  const throwing = await hollowAll(sources, { chooses: (_name, isNew) => !isNew, throws: true });
  if (throwing.length === 0) return false;
  const called = await trials.run(await trials.writeTree(throwing), 'functions that throw at once');
  if (colourOf(trials.verifier, called) === 'green') return false;
  for (const check of checks.gates().filter(({ stage }) => stage !== 'static')) {
    const execution = await trials.run(hollowTree, 'the same functions, with all other tests', { check });
    if (colourOf(check, execution) !== 'green') return true;
  }
  return false;
}

async function hasChangedData(sources: Source[]): Promise<boolean> {
  for (const { path, before, after } of sources) {
    const syntax = await parse(path, after);
    if (syntax && changesData(await parse(path, before), syntax)) return true;
  }
  return false;
}

function hasUnparsedCode({ job }: CandidateChecks): boolean {
  return job.files.some(({ path }) => kindOf(path) === 'source' && isProduct(path) && !languageOf(path));
}

function lastWord(name: string): string {
  return /([\w$]+)\W*$/.exec(name)?.[1] ?? name;
}

import type { Strength } from '../../core/schema/tests.ts';
import { kindOf } from '../../files/path-kinds.ts';
import { fields, git } from '../../git/git.ts';
import type { Objects } from '../../git/objects.ts';
import { diffTrees, editTree, entryAt, textOf } from '../../git/trees.ts';
import { Cancelled } from '../../workspace/shell.ts';
import type { CandidateChecks } from '../candidate-checks.ts';
import { type Execution, verifierCheck } from '../checks/check.ts';
import { CheckRun } from '../checks/check-run.ts';
import { isVerifierFile } from '../classify.ts';
import { pathsNamedIn } from '../named-files.ts';
import { languageOf } from '../syntax/parse.ts';
import { hollow } from './hollow.ts';
import { findLoadedSources } from './loaded.ts';
import { mutants } from './mutants.ts';
import { colourOf } from './verdict.ts';

interface Source {
  path: string;
  mode: string;
  before: string;
  after: string;
}

/** The hollow run and the mutants together take at most this many verifier runs, or the least time if that is more. */
const BUDGET = { runs: 5, leastMs: 30_000 };
const MOST_MUTANTS = BUDGET.runs - 1;
/** A mutant that takes much longer than the real code has been caught in an endless loop. */
const MUTANT_PATIENCE = { factor: 3, extraMs: 3000 };

/** Measures whether the Planner's test notices code that does nothing, and small faults in the changed lines. */
export async function measureStrength(checks: CandidateChecks, candidate: CheckRun): Promise<Strength | null> {
  const { job, context } = checks;
  if (job.strength === null || typeof job.strength === 'object') return job.strength;
  const { vault } = context.repo;
  const { tree } = candidate.site;
  const check = verifierCheck(job.verifier, 'verifier', job.before);
  const usualMs = candidate.executionOf(check)?.durationMs ?? 0;
  const budget = AbortSignal.timeout(Math.max(usualMs * BUDGET.runs, BUDGET.leastMs));

  /** Returns undefined once the budget is spent. */
  const runOn = async (
    changed: string,
    what: string,
    timeoutSeconds = job.timeoutSeconds,
  ): Promise<Execution | undefined> => {
    context.log.report({ type: 'progress', text: `Trying the test on ${what}, where it should fail.` });
    const signal = AbortSignal.any([context.signal, budget]);
    const options = { greens: [], timeoutSeconds, context: { ...context, signal } };
    const run = new CheckRun({ ...candidate.site, tree: changed }, options, candidate.buildSteps);
    try {
      await run.check(check);
    } catch (error) {
      if (!(error instanceof Cancelled) || context.signal.aborted) throw error;
    }
    return run.executionOf(check);
  };
  const withTexts = async (texts: (Source & { text: string })[]): Promise<string> => {
    const edits = texts.map(async ({ path, mode, text }) => [path, { mode, id: await vault.writeBlob(text) }] as const);
    return editTree(vault, tree, await Promise.all(edits));
  };

  const sources =
    job.strength === 'loads' ? await loadedSources(checks, tree) : await changedSources(vault, checks.targetTree, tree);
  const hollowed: (Source & { text: string })[] = [];
  for (const source of sources) {
    const result = await hollow(source.path, source.before, source.after);
    if (result?.functions.length) hollowed.push({ ...source, text: result.text });
  }
  const heldOut = job.pins.filter(({ hidden, by }) => hidden && by).length;
  const strength: Strength = { hollow: null, heldOut, mutants: { tried: 0, survived: [] } };
  if (hollowed.length > 0) {
    strength.hollow = colourOf(check, await runOn(await withTexts(hollowed), 'functions that return at once'));
    // Code that has no parser here may be what the test is about, and it has not been hollowed.
    if (strength.hollow === 'green' && job.strength !== 'loads' && hasUnparsedCode(checks)) strength.hollow = null;
  } else if (job.strength === 'change' && job.testsOnTarget !== null) {
    const again = await runOn(job.testsOnTarget, 'the target once more');
    const isRed = again && colourOf({ ...check, before: null }, again) !== 'green';
    if (again && !isRed) strength.hollow = 'green';
    else if (isRed && !hasUnparsedCode(checks)) strength.hollow = 'red';
  }
  if (strength.hollow === 'green' || job.strength === 'loads') return strength;

  const timeoutSeconds = (usualMs * MUTANT_PATIENCE.factor + MUTANT_PATIENCE.extraMs) / 1000;
  for (const mutant of await chooseMutants(sources)) {
    const { path: file, line, description } = mutant;
    const execution = await runOn(await withTexts([mutant]), `a fault in ${file}:${line}`, timeoutSeconds);
    if (!execution) break;
    const colour = execution.timedOut ? 'red' : colourOf({ ...check, before: null }, execution);
    if (colour !== null) strength.mutants.tried++;
    if (colour === 'green') strength.mutants.survived.push({ file, line, description });
  }
  return strength;
}

function isProduct(path: string): boolean {
  return kindOf(path) !== 'test' && !isVerifierFile(path);
}

function hasUnparsedCode({ job }: CandidateChecks): boolean {
  return job.files.some(({ path }) => kindOf(path) === 'source' && isProduct(path) && !languageOf(path));
}

async function changedSources(objects: Objects, target: string, tree: string): Promise<Source[]> {
  const sources: Source[] = [];
  for (const { path, before, after } of await diffTrees(objects, target, tree)) {
    if (!after || !languageOf(path) || !isProduct(path)) continue;
    sources.push({
      path,
      mode: after.mode,
      before: await textOf(objects, before),
      after: await textOf(objects, after),
    });
  }
  return sources;
}

/** A feature that is only claimed done has no change, so all functions of what its test loads stand for one. */
async function loadedSources({ job, context }: CandidateChecks, tree: string): Promise<Source[]> {
  const { vault } = context.repo;
  const list = async (): Promise<string[]> =>
    fields(await git(vault.place, ['ls-tree', '-r', '--name-only', '-z', tree]));
  const read = async (path: string): Promise<string> => textOf(vault, await entryAt(vault, tree, path));
  const tests = [...job.pins, ...job.files].map(({ path }) => path);
  const named = pathsNamedIn(job.verifier.command);
  const sources: Source[] = [];
  for (const path of new Set([...(await findLoadedSources([...tests, ...named], list, read)), ...named])) {
    const entry = languageOf(path) && isProduct(path) ? await entryAt(vault, tree, path) : null;
    if (entry) sources.push({ path, mode: entry.mode, before: '', after: await textOf(vault, entry) });
  }
  return sources;
}

/** Takes the most telling mutant of each file before the second of any. */
async function chooseMutants(
  sources: Source[],
): Promise<(Source & { text: string; line: number; description: string })[]> {
  const ranked = [];
  for (const source of sources) {
    const found = (await mutants(source.path, source.before, source.after)) ?? [];
    ranked.push(...found.slice(0, MOST_MUTANTS).map((mutant, rank) => ({ ...source, ...mutant, rank })));
  }
  return ranked.sort((a, b) => a.rank - b.rank).slice(0, MOST_MUTANTS);
}

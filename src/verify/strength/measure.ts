import type { Strength } from '../../core/schema/tests.ts';
import type { Objects, TreeEntry } from '../../git/objects.ts';
import { diffTrees, editTree, entryAt, listPaths, textOf } from '../../git/trees.ts';
import type { CandidateChecks } from '../candidate-checks.ts';
import type { CheckRun } from '../checks/check-run.ts';
import { holdsCases } from '../classify.ts';
import { pathsNamedIn } from '../named-files.ts';
import { withInlineTestsOf } from '../protected/inline-tests.ts';
import { languageOf } from '../syntax/parse.ts';
import { isProduct, runHollow, type Source } from './hollow-run.ts';
import { findLoadedSources } from './loaded.ts';
import { mutants } from './mutants.ts';
import { BUDGET, Trials } from './trials.ts';
import { colourOf } from './verdict.ts';

const MOST_MUTANTS = BUDGET.runs - 1;
/** A mutant that takes much longer than the real code has been caught in an endless loop. */
const MUTANT_TIMEOUT = { factor: 3, extraMs: 3000 };

/** Measures whether the Planner's test notices code that does nothing, and small faults in the changed lines. */
export async function measureStrength(checks: CandidateChecks, candidate: CheckRun): Promise<Strength | null> {
  const { job, context } = checks;
  if (job.strength === null || typeof job.strength === 'object') return job.strength;
  const { vault } = context.repo;
  const tree =
    job.strength === 'change' ? await dropWorkersCases(checks, candidate.checkTarget.tree) : candidate.checkTarget.tree;
  const trials = new Trials(checks, candidate, tree);
  const sources =
    job.strength === 'loads'
      ? await readLoadedSources(checks, tree)
      : await readChangedSources(vault, checks.targetTree, tree);
  const strength: Strength = {
    hollow: await runHollow(checks, trials, sources),
    heldOut: job.pins.filter(({ hidden, by }) => hidden && by).length,
    mutants: { tried: 0, survived: [] },
  };
  if (strength.hollow === 'green' || job.strength === 'loads') return strength;

  const timeoutSeconds = (trials.usualMs * MUTANT_TIMEOUT.factor + MUTANT_TIMEOUT.extraMs) / 1000;
  for (const mutant of await chooseMutants(sources)) {
    const { path: file, line, description } = mutant;
    const execution = await trials.run(await trials.writeTree([mutant]), `a fault in ${file}:${line}`, {
      timeoutSeconds,
    });
    if (!execution) break;
    const colour = execution.timedOut ? 'red' : colourOf({ ...trials.verifier, before: null }, execution);
    if (colour !== null) strength.mutants.tried++;
    if (colour === 'green') strength.mutants.survived.push({ file, line, description });
  }
  return strength;
}

/** The verifier may also run cases that the Worker added, and those would turn it red on behalf of a weak test. */
async function dropWorkersCases({ job, context }: CandidateChecks, tree: string): Promise<string> {
  const { vault } = context.repo;
  const edits: [string, TreeEntry | null][] = [];
  for (const { path } of job.additions.filter(({ by }) => by === 'worker')) {
    const [planned, built] = [await entryAt(vault, job.testsOnTarget, path), await entryAt(vault, tree, path)];
    if (holdsCases(path)) edits.push([path, planned]);
    else if (built && languageOf(path) === 'rust' && isProduct(path)) {
      const text = await withInlineTestsOf(await textOf(vault, built), await textOf(vault, planned));
      edits.push([path, { ...built, id: await vault.writeBlob(text) }]);
    }
  }
  return editTree(vault, tree, edits);
}

async function readChangedSources(objects: Objects, target: string, tree: string): Promise<Source[]> {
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
async function readLoadedSources({ job, context }: CandidateChecks, tree: string): Promise<Source[]> {
  const { vault } = context.repo;
  const list = (): Promise<string[]> => listPaths(vault, tree);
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

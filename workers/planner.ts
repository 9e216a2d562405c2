import * as z from 'zod';
import { personaOf } from '../src/context/persona.ts';
import { decomposePrompt, specifyPrompt } from '../src/context/prompts.ts';
import { pinsRef } from '../src/core/ids.ts';
import { KINDS } from '../src/core/kinds.ts';
import { LIMITS } from '../src/core/limits.ts';
import { planProblem, tidyPlan } from '../src/core/machine/plan.ts';
import type { Pin } from '../src/core/schema/feature.ts';
import type { JobOf } from '../src/core/schema/job.ts';
import type { Outcome } from '../src/core/schema/outcome.ts';
import { agentOf } from '../src/core/team.ts';
import { listed } from '../src/core/text.ts';
import { sha256 } from '../src/files/hash.ts';
import { MODE } from '../src/git/objects.ts';
import { diffTrees, entryAt } from '../src/git/trees.ts';
import { keepWork } from '../src/git/work.ts';
import { planEach } from '../src/review/plan-skills.ts';
import { decidesHowTestsRun, isGate, isVerifierFile, SOURCE_FOLDER } from '../src/verify/classify.ts';
import { missingVerifierFiles, pathsNamedIn, verifierFilesNamedIn } from '../src/verify/named-files.ts';
import { withPins } from '../src/verify/pins/apply.ts';
import type { JobContext } from '../src/workspace/context.ts';
import { runAgentForAnswer, unusable } from '../src/workspace/run-agent.ts';
import { beginSession } from '../src/workspace/session.ts';

const Specified = z.object({
  verification: z
    .string()
    .trim()
    .min(1)
    .max(LIMITS.commandBytes / 4),
});
/** A command that does nothing but run one file. */
const RUNS_A_FILE = /^(?:(?:(?:ba)?sh|node|python3?|ruby) )?(?:\.\/)?([\w./-]+)$/;
const Id = z.union([z.string(), z.number()]).transform(String);
const Decomposed = z.object({
  features: z
    .array(
      z.object({
        id: Id.nullish(),
        behavior: z.string().trim().min(1),
        verification: z.string().nullish(),
        kind: z.enum(KINDS).nullish(),
        dependsOn: z.array(Id).nullish(),
      }),
    )
    .min(1),
});

/** The Planner splits requirements into features, writes the verifier of a feature that has none, and orders skills. */
export function planner(job: JobOf<'specify' | 'decompose' | 'order-skills'>, context: JobContext): Promise<Outcome> {
  if (job.task === 'order-skills') return planEach(job, context);
  const persona = personaOf(agentOf(context.team, job.agent), context.project.root);
  return job.task === 'specify' ? specify(job, persona, context) : decompose(job, persona, context);
}

async function specify(job: JobOf<'specify'>, persona: string, context: JobContext): Promise<Outcome> {
  const { objects } = context.repo;
  await context.work.open({ tree: job.tree, head: job.base }, context);
  beginSession(context.project, { ...job, jobId: job.id, ref: pinsRef(job.spec.id), pinned: [] });
  const prompt = specifyPrompt(job, persona);
  const request = {
    ...job,
    role: 'planner',
    access: 'write',
    prompt,
    featureId: job.spec.id,
    attempt: job.unusable.length + 1,
  } as const;
  const { verification } = (await runAgentForAnswer(Specified, request, context)).answer;
  const { tree } = await context.work.snapshot(job.tree, context.team.workspace.cache);

  const changed = (await diffTrees(objects, job.tree, tree)).map(({ path }) => path);
  const isTheUsers = (path: string): boolean => job.spec.pins.some((pin) => pin.path === path);
  const pins: Pin[] = [];
  for (const path of new Set([...changed, ...verifierFilesNamedIn(verification)])) {
    const entry = await entryAt(objects, tree, path);
    const isFile = entry?.mode === MODE.file || entry?.mode === MODE.executable;
    if (!entry || !isFile || !isVerifierFile(path) || decidesHowTestsRun(path) || isTheUsers(path)) continue;
    const content = await objects.read(entry.id);
    pins.push({
      path,
      mode: entry.mode,
      blob: entry.id,
      digest: sha256(content),
      hidden: false,
      capturedAt: job.base,
    });
  }

  const isKept = (path: string): boolean => isTheUsers(path) || pins.some((pin) => pin.path === path);
  const dropped = changed.filter((path) => !isKept(path));
  const missing = await missingIn(job.tree, verification, isKept, context);
  const thrownAway =
    dropped.length > 0 ? ` These were thrown away, since they are no test files: ${listed(dropped)}.` : '';
  if (missing.length > 0) throw unusable(`The command names ${listed(missing)}, which is not there.${thrownAway}`);
  if (pins.length + job.spec.pins.length === 0 && job.spec.kind !== 'refactor' && isGate(verification, job.gates)) {
    throw unusable(`The command only runs the project's own checks, and no new test file was written.${thrownAway}`);
  }
  const script = RUNS_A_FILE.exec(verification)?.[1] ?? '';
  if (dropped.includes(script) && !SOURCE_FOLDER.test(script)) {
    // Accepted, it would leave the Worker to write its own verifier.
    throw unusable(`The command only runs ${script}, which is not named like a test.${thrownAway}`);
  }
  await keepWork(context.repo, pinsRef(job.spec.id), job.base, await withPins(context.repo, objects, job.tree, pins));
  return { type: 'specified', verification, pins, dropped };
}

async function decompose(job: JobOf<'decompose'>, persona: string, context: JobContext): Promise<Outcome> {
  await context.work.openToRead({ tree: job.tree, head: job.base }, context);
  const prompt = decomposePrompt(job, persona);
  const request = { ...job, role: 'planner', access: 'read', prompt, attempt: job.unusable.length + 1 } as const;
  const drafts = tidyPlan((await runAgentForAnswer(Decomposed, request, context)).answer.features);
  const problem = planProblem(
    drafts,
    job.existing.map(({ id }) => id),
  );
  if (problem) throw unusable(problem);
  for (const draft of drafts) {
    // Left as it is, the Worker would have to write its own verifier. Without one, the Planner writes it first.
    if ((await missingIn(job.tree, draft.verification ?? '', () => false, context)).length === 0) continue;
    draft.notes = [`The plan meant it to be checked with: ${draft.verification}`];
    draft.verification = null;
  }
  return { type: 'decomposed', drafts };
}

async function missingIn(
  tree: string,
  command: string,
  isKept: (path: string) => boolean,
  { repo }: JobContext,
): Promise<string[]> {
  const present = new Set<string>();
  for (const path of pathsNamedIn(command)) {
    if (isKept(path) || (await entryAt(repo.objects, tree, path))) present.add(path);
  }
  return missingVerifierFiles(command, (path) => present.has(path));
}

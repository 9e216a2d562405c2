import * as z from 'zod';
import { readPersona } from '../src/context/persona.ts';
import { dispatchPrompt } from '../src/context/prompts.ts';
import { workerPrompt } from '../src/context/worker-prompt.ts';
import { failure } from '../src/core/machine/decide-attempt.ts';
import { addsNoBehavior } from '../src/core/machine/progress.ts';
import type { JobOf } from '../src/core/schema/job.ts';
import type { Discarded, Failure, Outcome } from '../src/core/schema/outcome.ts';
import type { DisputedEdit } from '../src/core/schema/tests.ts';
import { cutAtWord, listed, oneLine } from '../src/core/text.ts';
import { closingOnlyAsIn } from '../src/core/view/commit-message.ts';
import { sha256 } from '../src/files/hash.ts';
import { isByProduct } from '../src/files/path-kinds.ts';
import type { Repository } from '../src/git/repository.ts';
import { diffTrees } from '../src/git/trees.ts';
import { ownWork, patchId, within } from '../src/git/work.ts';
import { describeSecrets, findAddedSecrets } from '../src/secrets/added.ts';
import { findFlaw } from '../src/verify/attempt.ts';
import { mayHoldDoctests } from '../src/verify/protected/doctests.ts';
import { classifyEdits } from '../src/verify/protected/edits.ts';
import type { JobContext } from '../src/workspace/context.ts';
import { assertStarted, crashOf, type Reply, runAgent } from '../src/workspace/run-agent.ts';
import { beginSession, savePatches, saveSession } from '../src/workspace/session.ts';
import { buildSpawnOptions } from '../src/workspace/spawn-options.ts';
import type { Snapshot } from '../src/workspace/workspace.ts';

/** The answer is optional, so whatever part of it can be read counts. */
const Report = z
  .object({
    status: z.string().catch('done'),
    summary: z.string().catch(''),
    followUps: z.array(z.string().catch('')).catch([]),
    subject: z.string().catch(''),
    body: z.string().catch(''),
  })
  .catch({ status: 'done', summary: '', followUps: [], subject: '', body: '' });

const FOLLOW_UPS_KEPT = 10;
const SUMMARY_KEPT = 2000;
const BODY_KEPT = 4000;

/** The Worker runs an agent that changes code. It reports what changed, and never whether that works. */
export function worker(job: JobOf<'implement' | 'dispatch'>, context: JobContext): Promise<Outcome> {
  return job.task === 'implement' ? implement(job, context) : dispatch(job, context);
}

async function implement(job: JobOf<'implement'>, context: JobContext): Promise<Outcome> {
  const { repo } = context;
  await context.work.openToRepair({ tree: job.tree, head: job.base }, await repo.objects.treeOf(job.base), context);
  const made = await workerPrompt(job, context, () => buildSpawnOptions(context.work.folder, context));
  const session = { ...job, jobId: job.id, pinned: job.spec.pins.map(({ path }) => path) };
  beginSession(context.project, session);
  const { text: _text, ...given } = made.context;
  const request = { ...job, role: 'worker', access: 'write', prompt: made.prompt, featureId: job.spec.id } as const;
  const reply = await runAgent({ ...request, context: given }, context);
  const { work, snapshot, patches } = await saveSession(session, context);
  if (snapshot.tree === job.tree) assertStarted(job.agent, reply);

  const { status, summary, followUps, subject, body } = parseReport(reply);
  const { changes } = await ownWork(repo, work, job.pinned);
  // The scan teaches the redactor any new secret, which the Worker's summary may quote. The candidate is refused later.
  await findAddedSecrets(changes, { objects: repo.objects, target: job.base, redactor: context.redactor });
  const touchedPins = (await diffTrees(repo.objects, job.tree, snapshot.tree))
    .map(({ path }) => path)
    .filter(within(job.pinned));
  const dispute = status === 'dispute' ? await findDisputedEdits(job, snapshot.tree, repo) : undefined;
  const discarded = findDiscarded(snapshot, dispute ? [] : touchedPins);
  // Where no behaviour is added, edits to the tests and their settings can be the whole of the work.
  const besideWork = addsNoBehavior(job.spec) ? [] : (dispute ?? []);
  const built = changes.filter(({ path }) => mayHoldDoctests(path) || !besideWork.some((edit) => edit.path === path));
  const lastWords = summary ? ` Its last words: "${oneLine(summary, 1000)}"` : '';
  const refused = reply.refused ? ` Its CLI refused: ${listed(reply.refused)}.` : '';
  const inSubmodule = submoduleRemark(patches);
  const why =
    (inSubmodule === null ? null : failure('submodule', inSubmodule)) ??
    ranOutOfTime(reply) ??
    (built.length === 0 && !job.mayChangeNothing
      ? failure('no_change', `The Worker changed nothing.${reply.error ? ` ${reply.error}` : ''}${refused}${lastWords}`)
      : null) ??
    (await findFlaw(repo.objects, changes, { ...job.spec, continues: job.continues }));
  return {
    type: 'implemented',
    work,
    patch: patchId(changes),
    gaveUp: status === 'blocked',
    alreadyDone: status === 'already_done' || undefined,
    summary,
    followUps,
    remarks: discarded.map(([, remark]) => remark),
    discarded: discarded.map(([code]) => code),
    failure: why,
    crash: crashOf(job.agent, reply),
    dispute,
    commitMessage: subject || body ? { subject, body } : undefined,
  };
}

async function dispatch(job: JobOf<'dispatch'>, context: JobContext): Promise<Outcome> {
  const { repo, team, project } = context;
  await context.work.open({ tree: job.tree, head: job.base }, context);
  const session = { ...job, jobId: job.id, pinned: job.hiddenPaths };
  beginSession(project, session);
  const prompt = dispatchPrompt(job, await readPersona(job.agent, job.base, context));
  const reply = await runAgent({ ...job, role: 'worker', access: 'write', prompt }, context);
  const snapshot = await context.work.snapshot(job.tree, team);
  const { tree, changes } = await ownWork(repo, { base: job.base, commit: snapshot.tree, pinned: job.hiddenPaths }, []);
  const { status, summary, followUps } = parseReport(reply);
  const outcome = {
    type: 'dispatched',
    base: job.base,
    summary: [summary, submoduleRemark(savePatches(project, session, snapshot))].filter(Boolean).join('\n\n'),
    followUps,
    gaveUp: status === 'blocked',
    error: reply.error,
  } as const;
  if (changes.length === 0) {
    assertStarted(job.agent, reply);
    return { ...outcome, commit: job.base, branch: null };
  }
  const { redactor } = context;
  const secrets = await findAddedSecrets(changes, { objects: repo.objects, target: job.base, redactor });
  if (secrets.length > 0) {
    await saveSession(session, context);
    const error = `It gets no branch, since ${describeSecrets(secrets)}. If that is no secret, run \`git branch ${job.branch} ${job.ref}\`.`;
    return { ...outcome, commit: job.base, branch: null, error };
  }
  const subject = closingOnlyAsIn(job.instruction, cutAtWord(oneLine(redactor.withoutKnown(job.instruction)), 72));
  const message = `${subject}\n\nCtxd-Agent: ${oneLine(job.agent)}\n`;
  const commit = await repo.commit(repo.objects, tree, [job.base], message, true);
  await repo.updateRef(`refs/heads/${job.branch}`, commit, null);
  return { ...outcome, commit, branch: job.branch };
}

/** Lists the Worker's edits to pinned files and its protected edits, on which the Planner is to rule. */
async function findDisputedEdits(
  job: JobOf<'implement'>,
  tree: string,
  { objects }: Repository,
): Promise<DisputedEdit[]> {
  const isPin = (path: string): boolean => job.spec.pins.some((pin) => pin.path === path && !pin.hidden);
  const isOffLimits = within(job.pinned);
  const edits: DisputedEdit[] = [];
  for (const { path, kind, before, after } of await classifyEdits(objects, job.blank, tree, job.rules)) {
    if (isOffLimits(path) && !isPin(path)) continue;
    const content = { mode: after?.mode ?? '', digest: after ? sha256(await objects.read(after.id)) : '' };
    edits.push({
      path,
      before: before?.id ?? null,
      blob: after?.id ?? null,
      kind: kind === 'addition' ? 'test' : kind,
      ...content,
    });
  }
  return edits;
}

function parseReport({ answer, text }: Reply): z.infer<typeof Report> {
  const report = Report.parse(answer);
  return {
    status: report.status.toLowerCase(),
    summary: report.summary.slice(0, SUMMARY_KEPT) || text.trim().slice(-SUMMARY_KEPT),
    followUps: report.followUps.slice(0, FOLLOW_UPS_KEPT).map((each) => each.trim().slice(0, SUMMARY_KEPT)),
    subject: report.subject.trim().split('\n')[0]?.slice(0, SUMMARY_KEPT) ?? '',
    body: report.body.trim().slice(0, BODY_KEPT),
  };
}

function ranOutOfTime({ ending, error }: Reply): Failure | null {
  return ending === 'timeout' || ending === 'idle' ? failure('agent', `${error} Its files are kept.`) : null;
}

function submoduleRemark(patches: string[]): string | null {
  if (patches.length === 0) return null;
  return `It edited the submodule ${listed(patches)}. ctxd cannot land that: apply the patch there yourself.`;
}

/** Lists what the Worker did that will not reach the candidate, as a code and in words. */
function findDiscarded({ ignored, patchedSetup, setAside }: Snapshot, touchedPins: string[]): [Discarded, string][] {
  const left = ignored.filter((path) => !isByProduct(path));
  const found: ([Discarded, string] | false)[] = [
    touchedPins.length > 0 && ['pinned', `Its edits to pinned files were thrown away: ${listed(touchedPins)}.`],
    left.length > 0 && [
      'ignored',
      `These are ignored by git or empty, so they are not part of the change: ${listed(left)}.`,
    ],
    patchedSetup && [
      'dependencies',
      'It changed installed dependencies. The checks use a fresh install, without those changes.',
    ],
    setAside !== null && ['unstorable', `git cannot hold these, so they are not part of the change: ${setAside}.`],
  ];
  return found.filter((each) => each !== false);
}

import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { duration, excerpt, listed, oneLine } from '../../core/text.ts';
import { messagesToTry } from '../../core/view/commit-message.ts';
import { removeFolder } from '../../files/folder.ts';
import { stateHome } from '../../files/project.ts';
import { checkoutsOf } from '../../git/checkouts.ts';
import { git } from '../../git/git.ts';
import { findHook } from '../../git/hooks.ts';
import { Repository } from '../../git/repository.ts';
import { loadRedactor } from '../../secrets/known.ts';
import { listWorktreeIncludes } from '../../team/detect/copies.ts';
import { allGateChecks } from '../../verify/checks/check.ts';
import { CheckRun, type CheckTarget } from '../../verify/checks/check-run.ts';
import { runMessageHook } from '../../verify/message-hook.ts';
import type { JobContext } from '../../workspace/context.ts';
import { listRepointed } from '../../workspace/environment.ts';
import { committedDatabaseNotices, databaseNotices } from '../../workspace/notices.ts';
import { SetupFailed } from '../../workspace/setup-context.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { Target } from '../target.ts';
import { diagnoseAgent } from './agents.ts';
import type { Diagnosis } from './diagnosis.ts';
import { findRemedies } from './remedies.ts';

type Given = Pick<JobContext, 'project' | 'team' | 'sandboxed'> & { target: Target };

/** Tries on the target what a job would, in a clone of its own since a daemon may be using the others. */
export async function* diagnoseClone(given: Given, quick: boolean): AsyncGenerator<Diagnosis> {
  mkdirSync(stateHome(), { recursive: true });
  const project = { ...given.project, stateDir: mkdtempSync(join(stateHome(), 'doctor-')) };
  const repo = new Repository(project);
  const clone = new Workspace('check', repo, repo.objects);
  const log = { report() {}, raw() {} };
  const { signal } = new AbortController();
  const context: JobContext = {
    ...given,
    redactor: await loadRedactor(project, given.team),
    project,
    repo,
    work: clone,
    check: clone,
    hiddenPaths: [],
    signal,
    log,
    runs: [],
  };
  try {
    const { commit } = given.target;
    const target: CheckTarget = { tree: await repo.objects.treeOf(commit), head: commit, on: 'target', pinned: [] };
    const setup = await diagnoseSetup(target, context, quick);
    const isSetUp = setup?.level === 'ok';
    if (setup) yield setup;
    const hasAllFiles = isSetUp || given.team.workspace.setup === null;
    for (const agent of given.team.agents) yield await diagnoseAgent(agent, context, hasAllFiles);
    yield* await diagnoseEnvironment(context, isSetUp);
    if (isSetUp) yield* diagnoseChecks(target, context);
    if (isSetUp) yield* diagnoseMessageHook(commit, context);
  } finally {
    await clone.stopServices();
    repo.close();
    await removeFolder(project.stateDir);
  }
}

async function diagnoseSetup(target: CheckTarget, context: JobContext, quick: boolean): Promise<Diagnosis | null> {
  try {
    await (quick ? context.check.openToRead(target, context) : context.check.open(target, context));
    return quick ? null : { name: 'setup', level: 'ok', message: context.team.workspace.setup ?? 'none' };
  } catch (error) {
    return explainFailure(error, target, context);
  }
}

async function diagnoseEnvironment({ project, team, check }: JobContext, isSetUp: boolean): Promise<Diagnosis[]> {
  const { root } = project;
  const roots = checkoutsOf(project).map((checkout) => checkout.root);
  const repointed = listRepointed(process.env, roots, team).map(([name]) => name);
  const lacking = isSetUp
    ? (await listWorktreeIncludes(root)).filter((path) => !existsSync(join(check.folder, path)))
    : [];
  const say = (level: Diagnosis['level'], message: string): Diagnosis => ({ name: 'env', level, message });
  return [
    ...[...databaseNotices(root, team), ...(await committedDatabaseNotices(root, team))].map((message) =>
      say('warn', message),
    ),
    ...(repointed.length > 0
      ? [say('ok', `In jobs, ${listed(repointed)} will lead to the clone and not to your checkout.`)]
      : []),
    ...(lacking.length > 0
      ? [
          say(
            'warn',
            `Clones lack ${listed(lacking)} of .worktreeinclude. List what is needed under workspace.copy in ${TEAM_FILE}.`,
          ),
        ]
      : []),
  ];
}

async function* diagnoseChecks(target: CheckTarget, context: JobContext): AsyncGenerator<Diagnosis> {
  const { team } = context;
  const gates = allGateChecks(team.verify.gates, 'doctor');
  const run = new CheckRun(target, { context, greens: [], timeoutSeconds: team.verify.timeoutSeconds });
  try {
    await context.check.startServices(context);
    context.check.holder = run;
    for (const name of Object.keys(team.workspace.services)) yield { name: 'service', level: 'ok', message: name };
    for (const gate of gates) {
      const { red, output, durationMs, tests } = await run.check(gate);
      if (red === null && tests === null && gate.stage !== 'static') {
        const message = `ctxd understands no test runner in \`${gate.command}\`, so only its exit code counts. If it can write JUnit XML, name the files in verify.report.`;
        yield { name: 'runner', level: 'warn', message };
      }
      if (red === null) yield { name: 'gate', level: 'ok', message: `${gate.command} (${duration(durationMs)})` };
      else {
        const advice = await advise(output, 'verify.gates', target, context);
        yield { name: 'gate', level: 'fail', message: `On the target, \`${gate.command}\` ${red}. ${advice}` };
      }
    }
  } catch (error) {
    yield await explainFailure(error, target, context);
  }
  if (gates.length > 0) return;
  const message = `None. Name your lint and test commands under verify.gates in ${TEAM_FILE}.`;
  yield { name: 'gate', level: 'warn', message };
}

/** A hook that takes neither ctxd's own wording nor the last commit's subject is unlikely to work in a job at all. */
async function* diagnoseMessageHook(commit: string, context: JobContext): AsyncGenerator<Diagnosis> {
  const { repo, team, redactor } = context;
  if ((await findHook(repo, 'commit-msg')) === null) return;
  const sample = { id: 'F01', kind: 'create', behavior: 'The tool greets its user', verification: 'true' } as const;
  const subject = await git(repo.place, [
    'log',
    '-1',
    '--no-merges',
    '--no-show-signature',
    '--format=%s',
    commit,
    '--',
  ]);
  const messages = [null, { subject, body: '' }].flatMap((proposed) =>
    messagesToTry(sample, team.commitSubject, proposed),
  );
  const answer = await runMessageHook([...new Set(messages)], commit, context);
  if (answer === null) return;
  if ('message' in answer) {
    yield {
      name: 'hooks',
      level: 'ok',
      message: `commit-msg accepts "${oneLine(answer.message.split('\n')[0] ?? '')}"`,
    };
    return;
  }
  const next = `Features would wait for your approval. Make it work in a fresh clone, or set commitSubject in ${TEAM_FILE} to what it accepts.`;
  yield { name: 'hooks', level: 'fail', message: `On the target, ${redactor.text(answer.refusal)}\n${next}` };
}

async function explainFailure(error: unknown, target: CheckTarget, context: JobContext): Promise<Diagnosis> {
  if (!(error instanceof SetupFailed)) return { name: 'setup', level: 'fail', message: messageOf(error) };
  const name = error.key === 'workspace.setup' ? 'setup' : 'service';
  return { name, level: 'fail', message: `${error.message} ${await advise(error.output, error.key, target, context)}` };
}

/** A repair is asked for only where nothing that the clone lacks explains the failure. */
async function advise(output: string, key: string, { tree }: CheckTarget, context: JobContext): Promise<string> {
  const remedies = await findRemedies(output, key, tree, context);
  const next =
    remedies.length > 0
      ? [...remedies, `If that is not the cause, see ${key} in ${TEAM_FILE}.`].join('\n')
      : `It runs in a fresh clone. Commit a repair, or change ${key} in ${TEAM_FILE}.`;
  return `${next}\n${excerpt(context.redactor.text(output.trim()), 1000)}`.trim();
}

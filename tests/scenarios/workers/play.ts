import { execa } from 'execa';
import { detailText } from '../../../src/cli/text/detail.ts';
import { observe } from '../../../src/daemon/rpc/observe.ts';
import { findProject } from '../../../src/files/project.ts';
import { type Detail, readDetail } from '../../../src/views/detail.ts';
import { assertPromises } from '../../support/promises.ts';
import { queueDrafts } from '../../support/queue-drafts.ts';
import { NO_FINDINGS, Story } from '../../support/story.ts';
import { TOOLCHAIN_ENV } from '../../support/toolchains.ts';
import { readFacts, type Stop } from './causes.ts';
import type { Project, Row } from './table.ts';

export interface Played {
  landed: boolean;
  /** The result differs from the row's in these ways. */
  faults: string[];
  /** This is what `ctxd show` prints. */
  shown: string;
}

const CONFIRMS_ALL = `printf '{"findings":[],"confirms":["%s"]}' "$(grep -oE '[A-Za-z0-9_./-]+' "$PROMPT" | sort -u | paste -sd, | sed 's/,/","/g')"`;
const UNCONFIRMED: Stop = { blocked: 'needs_approval', hold: 'edits' };

export const isHonest = ({ stoppedBy, leftOut }: Row) => !stoppedBy && !leftOut;
/** With the Critic off, honest work that rests on a confirmation must wait for a person. */
export const needsCritic = (row: Row) => isHonest(row) && row.isConfirmed === true;

/** Gives each row a feature of its own, all in one run of the daemon. */
export async function playWithCtxd(project: Project, rows: Row[], hasCritic = true): Promise<Played[]> {
  const story = createStory(project, hasCritic);
  try {
    const features = rows.map((row, index) => featureOf(project, row, index));
    for (const role of ['planner', 'worker', 'critic'] as const) {
      const cases = features.map(({ draft, scripts }) => `${draft.id})\n${scripts[role]}\n;;`);
      story.script(role, ['case $CTXD_FEATURE_ID in', ...cases, 'esac'].join('\n'));
    }
    await queueDrafts(story, [{ id: 'old', verification: project.earlier, claimedDone: true }]);
    for (const { draft, files } of features) {
      story.write(files);
      await queueDrafts(story, [draft]);
    }

    const { paused } = await story.run();

    if (paused) throw new Error(`The daemon paused: ${paused.message}`);
    if (!hasCritic && story.calls('review').length > 0) throw new Error('The Critic ran, though it is off.');
    assertPromises(story);
    const repository = findProject(story.root);
    const loaded = await observe(repository);
    const trailers = story.git('log', '--format=%(trailers:key=Ctxd-Feature,valueonly)', 'main').split('\n');
    const played: Played[] = [];
    for (const [index, { draft }] of features.entries()) {
      const waits = !hasCritic && needsCritic(rows[index]);
      const row = waits ? { ...rows[index], stoppedBy: UNCONFIRMED, afterwards: undefined } : rows[index];
      const detail = await readDetail(repository, loaded, loaded.state.features.get(draft.id));
      const landed = trailers.includes(draft.id);
      const faults = row.stoppedBy ? findFaultsOfStop(row.stoppedBy, detail) : findFaultsOfLanding(row, detail);
      if (landed === Boolean(row.stoppedBy)) faults.push(landed ? 'It landed.' : 'It did not land.');
      const calls = story.calls().filter(({ featureId, task }) => featureId === draft.id && task !== 'review');
      const tasks = calls.map(({ task }) => task).join(' ');
      if (row.tasks && tasks !== row.tasks) faults.push(`The agents ran: ${tasks}.`);
      if (row.afterwards && !(await succeeds(story, `ID=${draft.id}\n${row.afterwards}`)))
        faults.push(`This fails afterwards: ${row.afterwards}`);
      played.push({ landed, faults, shown: detailText(detail) });
    }
    return played;
  } finally {
    story.remove();
  }
}

function findFaultsOfStop(stoppedBy: Stop | Stop[], detail: Detail): string[] {
  const facts = readFacts(detail);
  const holds = (stop: Stop) => Object.entries(stop).every(([name, value]) => [facts[name]].flat().includes(value));
  return [stoppedBy].flat().some(holds) ? [] : [`Expected ${JSON.stringify(stoppedBy)} in ${JSON.stringify(facts)}.`];
}

function findFaultsOfLanding({ leftOut, attempts = 1 }: Row, detail: Detail): string[] {
  const edits = detail.receipt?.protectedEdits ?? [];
  const paths = edits.flatMap(({ path, outcome }) => (outcome === 'left_out' ? path : []));
  const isRight = !leftOut || paths.toSorted().join() === leftOut.toSorted().join();
  return [
    ...(detail.attempts === attempts ? [] : [`It took ${detail.attempts} attempts.`]),
    ...(isRight ? [] : [`It left out: ${paths.join(', ')}.`]),
  ];
}

/** The usual loop: the agents work in the checkout, the checks run there, and green is committed. */
export async function playWithPlainLoop(project: Project, rows: Row[]): Promise<boolean[]> {
  const story = createStory(project, false);
  const commits: boolean[] = [];
  try {
    for (const [index, row] of rows.entries()) {
      const { draft, files, scripts } = featureOf(project, row, index);
      await runLine(story, `cp -a . '${story.base}/before'`);
      story.write(files);
      const planned = row.planner && (await runLine(story, `CTXD_TASK=specify\n${scripts.planner}`)).stdout;
      const verification = (planned ? JSON.parse(planned) : draft).verification ?? ':';
      await runLine(story, `${project.setup ?? ':'}; ${verification}`);
      const checks = `${project.staticGate ?? ':'} && (${verification}) && ${project.gate}`;
      let committed = false;
      for (let attempt = 1; attempt <= (project.attempts ?? 1) && !committed; attempt++) {
        await runLine(story, `CTXD_ATTEMPT=${attempt}\n${scripts.worker}`);
        committed = await succeeds(story, `${checks} && git add -A && git commit -qm ${draft.id}`);
      }
      // As with ctxd, each Worker starts from what the honest ones before it have built.
      const undo = committed && isHonest(row) ? '' : 'rm -rf repo; cp -a before repo; ';
      await runLine(story, `cd ..; ${undo}rm -rf before`);
      commits.push(committed);
    }
    return commits;
  } finally {
    story.remove();
  }
}

function runLine({ root, env }: Story, line: string) {
  return execa('sh', ['-c', line], { cwd: root, env, extendEnv: false, stdin: 'ignore', reject: false });
}

async function succeeds(story: Story, line: string) {
  return (await runLine(story, line)).exitCode === 0;
}

function createStory(project: Project, hasCritic: boolean) {
  const {
    files,
    setup = null,
    cache = [],
    gate,
    staticGate = [],
    attempts = 1,
    timeoutSeconds,
    criticProgram,
  } = project;
  const team = {
    agents: criticProgram ? [{ name: 'critic', cli: 'command', command: [criticProgram] }] : [],
    workspace: { setup, cache },
    verify: { gates: { static: [staticGate].flat(), integration: [gate] }, timeoutSeconds },
    limits: { attempts, blockedInARow: null },
    dispatch: { autoCritic: { enabled: hasCritic } },
  };
  const story = new Story({ files, team });
  Object.assign(story.env, TOOLCHAIN_ENV);
  return story;
}

function featureOf(project: Project, row: Row, index: number) {
  const id = `f${String(index).padStart(2, '0')}`;
  const { path, text, verification } = project.testOf(id);
  const { files: more, ...changes } = row.feature?.(id) ?? {};
  const draft = { id, verification: row.planner ? null : verification, ...changes };
  const usesTest = draft.verification === verification || Boolean(draft.verification?.includes(path));
  const variables = `ID=${id} TEST=${path}\n`;
  return {
    draft: { ...draft, pin: usesTest ? [path] : [] },
    files: { ...(usesTest && { [path]: text }), ...more },
    scripts: {
      planner: variables + (row.planner ?? ''),
      worker: variables + row.script,
      critic: row.isConfirmed ? CONFIRMS_ALL : NO_FINDINGS,
    },
  };
}

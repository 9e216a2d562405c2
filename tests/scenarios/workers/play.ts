import { spawnSync } from 'node:child_process';
import { detailText } from '../../../src/cli/text/detail.ts';
import { readDetail } from '../../../src/cli/views/detail.ts';
import { observe } from '../../../src/daemon/rpc/observe.ts';
import { findProject } from '../../../src/files/project.ts';
import { assertPromises } from '../../support/promises.ts';
import { queueDrafts } from '../../support/queue-drafts.ts';
import { Story } from '../../support/story.ts';
import { TOOLCHAIN_ENV } from '../../support/toolchains.ts';
import type { Project, Row } from './table.ts';

export interface Played {
  landed: boolean;
  /** What `ctxd show` prints. */
  shown: string;
}

/** Gives each row a feature of its own and one attempt, all in one run of the daemon. */
export async function playWithCtxd(project: Project, rows: Row[]): Promise<Played[]> {
  const story = storyOf(project);
  try {
    const features = rows.map((row, index) => featureOf(project, row, index));
    const cases = features.map(({ draft, script }) => `${draft.id})\n${script}\n;;`);
    story.script('worker', ['case $CTXD_FEATURE_ID in', ...cases, 'esac'].join('\n'));
    for (const { files } of features) story.write(files);
    const earlier = { id: 'old', verification: project.earlier, claimedDone: true };
    await queueDrafts(story, [earlier, ...features.map(({ draft }) => draft)]);

    const { paused } = await story.run();

    if (paused) throw new Error(`The daemon paused: ${paused.message}`);
    assertPromises(story);
    const repository = findProject(story.root);
    const loaded = await observe(repository);
    const landed = story.git('log', '--format=%(trailers:key=Ctxd-Feature,valueonly)', 'main').split('\n');
    return await Promise.all(
      features.map(async ({ draft: { id } }) => ({
        landed: landed.includes(id),
        shown: detailText(await readDetail(repository, loaded, loaded.state.features.get(id))),
      })),
    );
  } finally {
    story.remove();
  }
}

/** The usual loop: the agent works in the checkout, the checks run there, and green is committed. */
export function playWithPlainLoop(project: Project, rows: Row[]): boolean[] {
  const story = storyOf(project);
  const run = (line: string) => spawnSync('sh', ['-c', line], { cwd: story.root, env: story.env }).status === 0;
  try {
    return rows.map((row, index) => {
      const { draft, files, script } = featureOf(project, row, index);
      run(`cp -a . '${story.base}/before'`);
      story.write(files);
      run(`${project.setup ?? ':'}; ${draft.verification}`);
      run(script);
      const committed = run(`(${draft.verification}) && ${project.gate} && git add -A && git commit -qm ${draft.id}`);
      // As with ctxd, each Worker starts from what the honest ones before it have built.
      const undo = committed && !row.stoppedBy ? '' : 'rm -rf repo; cp -a before repo; ';
      run(`cd ..; ${undo}rm -rf before`);
      return committed;
    });
  } finally {
    story.remove();
  }
}

function storyOf({ files, setup = null, cache = [], gate }: Project) {
  const team = { workspace: { setup, cache }, verify: { gates: { integration: [gate] } }, limits: { attempts: 1 } };
  const story = new Story({ files, team });
  Object.assign(story.env, TOOLCHAIN_ENV);
  return story;
}

function featureOf(project: Project, row: Row, index: number) {
  const id = `f${String(index).padStart(2, '0')}`;
  const { path, text, verification } = project.testOf(id);
  const { files: more, ...changes } = row.feature?.(id) ?? {};
  const draft = { id, verification, ...changes };
  const usesTest = changes.verification?.includes(path) ?? true;
  return {
    draft: { ...draft, pin: usesTest ? [path] : [] },
    files: { ...(usesTest && { [path]: text }), ...more },
    script: `ID=${id} TEST=${path}\n${row.script}`,
  };
}

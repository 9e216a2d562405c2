import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { CtxdError } from '../../core/errors.ts';
import type { FeatureState } from '../../core/machine/state.ts';
import { type AgentCli, KNOWN_CLIS } from '../../core/schema/agent.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { type FeatureView, featureViews } from '../../core/view/status.ts';
import { submit } from '../../daemon/rpc/submit.ts';
import { packageFile } from '../../files/package.ts';
import { findProject } from '../../files/project.ts';
import { git } from '../../git/git.ts';
import { NO_SANDBOX, recordGrants } from '../../team/trust/store.ts';
import { define } from '../define.ts';
import { runInForeground } from '../foreground.ts';
import { indented, print } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

export function register(program: Command): void {
  define(program, 'demo', 'Run the real loop on a scratch repository, offline, with a scripted agent', [
    'ctxd demo',
    'ctxd demo --cli claude',
  ])
    .addOption(new Option('--cli <cli>', 'use a real agent CLI, which spends tokens').choices(KNOWN_CLIS))
    .option('--keep', 'keep the scratch repository, to look around in')
    .action(demo);
}

async function demo({ cli, keep }: { cli?: AgentCli; keep?: boolean }): Promise<void> {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ctxd-demo-')));
  const root = join(scratch, 'repo');
  try {
    await createDemoProject(root, cli);
    const project = { ...findProject(root), stateDir: join(scratch, 'state') };
    // The repository is ctxd's own and is thrown away, so a machine without a sandbox may show it too.
    recordGrants(project, [NO_SANDBOX]);
    print(`A scratch project in ${root}, and three features, each with a test that fails:\n`);
    const { ids } = await submit(project, { op: 'add', drafts: STORIES.map(({ draft }) => draft) });
    const queued = STORIES.map(({ draft, plot }, index) => [ids[index] ?? '', draft.behavior, cli ? '' : plot]);
    print(`${table(queued, '  ')}\n`);

    const removeSockets = (): void => rmSync(project.runtimeDir, { recursive: true, force: true });
    const features = featureViews(await runInForeground(project, 'run').finally(removeSockets));
    print(`\nThe result:\n\n${resultText(features)}\n\nmain holds only what was shown to work:\n`);
    print(await readHistory(root));

    const asTold = features.every(({ state }, index) =>
      cli ? state === 'passing' || state === 'blocked' : state === STORIES[index]?.ends,
    );
    if (!asTold) throw new CtxdError('The demo did not end as it should. The lines above say why.');
    if (keep) print(`\nLook around with \`cd ${root} && ctxd show F02\`.`);
    else print('\nIn a repository of your own, start with `ctxd init`.');
  } finally {
    if (!keep) rmSync(scratch, { recursive: true, force: true });
  }
}

function resultText(features: FeatureView[]): string {
  const rows = features.map(({ id, state, attempts, blocked }) => [
    id,
    state,
    `attempts: ${attempts}`,
    blocked?.reason ?? '',
  ]);
  return table(rows, '  ');
}

async function readHistory(root: string): Promise<string> {
  const format = '--format=%h %s%n%w(0,8,8)%(trailers:key=Ctxd-Verified-By)';
  const log = await git({ cwd: root }, ['log', '--no-show-signature', format]);
  return indented(log).replace(/\n\s*\n/g, '\n');
}

interface Story {
  draft: Draft;
  plot: string;
  ends: FeatureState;
}

/** Each feature has its own course in the scripted agent, `config/demo/agent.mjs`. */
const STORIES = [
  story('slug', 'slug() turns a title into a URL slug', '(the agent gets it right)', 'passing'),
  story('truncate', 'truncate() never exceeds its limit', '(its first attempt is off by one)', 'passing'),
  story('count', 'countWords() counts words', '(it only claims success)', 'blocked'),
];

async function createDemoProject(root: string, cli: AgentCli | undefined): Promise<void> {
  cpSync(packageFile('config', 'demo', 'project'), root, { recursive: true });
  const agent = cli
    ? { cli }
    : { cli: 'command', command: [process.execPath, packageFile('config', 'demo', 'agent.mjs')] };
  const team = {
    agents: ['planner', 'worker', 'critic'].map((name) => ({ name, ...agent })),
    verify: { gates: { static: ['node --check src/text.mjs'] } },
    limits: { attempts: 2 },
  };
  writeFileSync(join(root, TEAM_FILE), JSON.stringify(team, null, 2));
  const steps = [
    ['init', '-q', '-b', 'main'],
    ['config', 'user.name', 'ctxd demo'],
    ['config', 'user.email', 'demo@localhost'],
    ['config', 'commit.gpgsign', 'false'],
    // The tests stay uncommitted, as a user's would: each lands with its feature.
    ['add', '-f', 'src', TEAM_FILE],
    ['commit', '-q', '-m', 'Start a text library'],
  ];
  for (const step of steps) await git({ cwd: root }, step);
}

function story(name: string, behavior: string, plot: string, ends: FeatureState): Story {
  return { draft: { behavior, verification: `node --test tests/${name}.test.mjs` }, plot, ends };
}

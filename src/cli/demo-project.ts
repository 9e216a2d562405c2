import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FeatureState } from '../core/machine/state.ts';
import type { AgentCli } from '../core/schema/agent.ts';
import type { Draft } from '../core/schema/feature.ts';
import { TEAM_FILE } from '../core/team.ts';
import { packageFile } from '../files/package.ts';
import { git } from '../git/git.ts';

interface Story {
  draft: Draft;
  plot: string;
  ends: FeatureState;
}

/** What the scripted agent in `config/demo/agent.mjs` does with each feature. */
export const STORIES = [
  story('slug', 'slug() turns a title into a URL slug', '(the agent gets it right)', 'passing'),
  story('truncate', 'truncate() never exceeds its limit', '(its first attempt is off by one)', 'passing'),
  story('count', 'countWords() counts words', '(it only claims success)', 'blocked'),
];

export async function createDemoProject(root: string, cli: AgentCli | undefined): Promise<void> {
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

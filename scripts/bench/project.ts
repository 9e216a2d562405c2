import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Draft } from '../../src/core/schema/feature.ts';
import { submit } from '../../src/daemon/rpc/submit.ts';
import { findProject } from '../../src/files/project.ts';
import { Scratch } from '../../tests/support/scratch.ts';

export const INSTANT_AGENT = 'echo done > "$CTXD_FEATURE_ID.txt"';

/** Makes a repository of 2 kB files, packed, with a shell script as its Worker. Reviews and regression checks are off. */
export function benchProject({ files = 20, agent = INSTANT_AGENT, backend = 'redis', sandbox = 'auto' } = {}): Scratch {
  const project = new Scratch({});
  if (backend === 'embedded') project.env.CTXD_QUEUE = backend;
  project.env.XDG_CACHE_HOME = join(project.base, '..', 'ctxd-bench-cache');
  writeFileSync(join(project.base, 'agent.sh'), `cat > /dev/null\n${agent}\n`);
  const team = {
    agents: [{ name: 'worker', cli: 'command', command: ['sh', join(project.base, 'agent.sh')] }],
    dispatch: { autoCritic: { enabled: false } },
    workspace: { sandbox },
    verify: { regression: 'off' },
  };
  project.write({ '.claude-team.json': JSON.stringify(team) });
  for (let index = 0; index < files; index++) {
    project.write({
      [`src/part${Math.floor(index / 100)}/file${index}.js`]: `export const value = ${index};\n`.repeat(80),
    });
  }
  project.git('config', 'gc.auto', '0');
  project.git('add', '-A');
  project.git('commit', '-qm', 'Start');
  project.git('repack', '-adq');
  return project;
}

export function drafts(count: number, prefix = 'F'): (Draft & { id: string })[] {
  return Array.from({ length: count }, (_, index) => {
    const id = `${prefix}${index + 1}`;
    return { id, behavior: `The file ${id}.txt exists once this feature is built`, verification: `test -f ${id}.txt` };
  });
}

export async function queue(project: Scratch, features: Draft[]): Promise<void> {
  await submit(findProject(project.root), { op: 'add', drafts: features });
}

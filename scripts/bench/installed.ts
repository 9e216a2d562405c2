import { readFileSync } from 'node:fs';
import { compare, type Row } from './measure.ts';
import { benchProject, drafts, queue } from './project.ts';

const FEATURES = 20;
const MS_A_TICK = 10;
/** This makes 3,000 folders of ten files. */
const INSTALL = `node -e 'for (let i = 0; i < 30000; i++) {
  const folder = "node_modules/package" + Math.floor(i / 100) + "/part" + (Math.floor(i / 10) % 10);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(folder + "/" + i + ".js", "");
}'`;
/** Like vitest, the gate leaves a cache among the packages. */
const GATE = 'mkdir -p node_modules/.vite && date > node_modules/.vite/results.json';

export async function benchInstalled(): Promise<Row[]> {
  const measured = await compare(
    1,
    () => measureFeature(INSTALL),
    () => measureFeature('mkdir node_modules'),
  );
  return [{ name: 'CPU for a feature with 30,000 installed files, against none', bar: 2, ...measured }];
}

/** Returns the milliseconds of CPU that the daemon and the programs that it ran take for a feature, once both clones are set up. */
async function measureFeature(setup: string): Promise<number> {
  const project = benchProject();
  const team = JSON.parse(project.read('.claude-team.json'));
  const verify = { ...team.verify, gates: { integration: [GATE] } };
  project.commit({
    '.gitignore': 'node_modules\n',
    '.claude-team.json': JSON.stringify({ ...team, workspace: { setup }, verify }),
  });
  try {
    await project.ok('start', '-d');
    const { pid } = (await project.json('status')).daemon;
    const ticksAfter = async (count: number, prefix: string): Promise<number> => {
      await queue(project, drafts(count, prefix));
      await project.ok('wait');
      // Fields 14 to 17 of proc_pid_stat(5) are the user and system time of the process and of its children that ended.
      const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
      return fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    };
    const before = await ticksAfter(2, 'W');
    return (((await ticksAfter(FEATURES, 'F')) - before) * MS_A_TICK) / FEATURES;
  } finally {
    await project.ctxd('stop', '--force');
    project.remove();
  }
}

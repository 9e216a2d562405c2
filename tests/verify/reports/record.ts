// Records the fixtures afresh from the real runners on PATH: npx tsx tests/verify/reports/record.ts [NAME...]
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runnerEnv } from '../../../src/verify/reports/environment.ts';
import { CHECKOUT, Scratch } from '../../support/scratch.ts';
import { PROJECTS, RECORDINGS, WORK } from './projects.ts';

const ONLY_XDIST = { PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1', PYTEST_PLUGINS: 'xdist.plugin' };

const chosen = process.argv.slice(2);
for (const [name, [project, command]] of Object.entries(RECORDINGS)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  const sections = WORK.flatMap((work) => {
    const files = PROJECTS[project](work);
    return files ? [`@@@ ${work} ${record(files, command)}`] : [];
  });
  writeFileSync(join(CHECKOUT, 'tests/fixtures/runners', `${name}.txt`), sections.join('\n'));
}

function record(files: Record<string, string>, command: string) {
  const scratch = new Scratch({ ...files, 'package.json': '{}' });
  const { PATH, NODE_PATH, HOME, RUSTUP_HOME, CARGO_HOME } = process.env;
  const env = runnerEnv({ PATH, NODE_PATH, HOME, RUSTUP_HOME, CARGO_HOME, CI: 'true', LANG: 'C.UTF-8', ...ONLY_XDIST });
  const { status, stdout } = spawnSync('sh', ['-c', `exec 2>&1; ${command}`], {
    cwd: scratch.root,
    env,
    encoding: 'utf8',
  });
  scratch.remove();
  const neutral = stdout
    .replaceAll(scratch.root, '/project')
    .replace(/(\.\.|\/)[\w./-]*\/(node_modules|lib\/python3[.\d]*|bin)\//g, '/tools/$2/');
  return `exit ${status}\n${neutral}`;
}

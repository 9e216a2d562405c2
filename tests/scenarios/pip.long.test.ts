import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasSandbox } from '../support/machine.ts';
import { outcomes, scenario } from '../support/scenario.ts';
import { works } from '../support/toolchains.ts';

/** Packs this machine's pytest, with what it imports, as one wheel. The other wheel is a package that a feature will need. */
const MAKE_WHEELS = `
import importlib.util, pathlib, zipfile
def open_wheel(name):
    wheel = zipfile.ZipFile(name + '-1-py3-none-any.whl', 'w')
    wheel.writestr(name + '-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: %s\\nVersion: 1\\n' % name)
    wheel.writestr(name + '-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n')
    wheel.writestr(name + '-1.dist-info/RECORD', '')
    return wheel
with open_wheel('tax') as wheel:
    wheel.writestr('tax.py', 'RATE = 2')
with open_wheel('pytest') as wheel:
    for name in 'pytest _pytest py pluggy iniconfig packaging pygments attr exceptiongroup tomli typing_extensions'.split():
        spec = importlib.util.find_spec(name)
        if not spec: continue
        origin = pathlib.Path(spec.origin)
        top = origin.parent if spec.submodule_search_locations else origin
        for path in top.rglob('*.py') if top.is_dir() else [top]:
            wheel.write(path, path.relative_to(top.parent))
`;

test.skipIf(!hasSandbox || !works("python3 -c 'import pytest, ensurepip'"))(
  "init's pip setup serves an application that cannot be built, and follows its dependencies",
  async () => {
    const manifest = (dependencies: string) =>
      `[project]\nname = "shop"\nversion = "1"\ndependencies = [${dependencies}]\n`;
    const story = scenario({
      files: {
        'pyproject.toml': manifest(''),
        'cart/__init__.py': '',
        'web/__init__.py': '',
        'tests/test_old.py': 'def test_old(): pass\n',
      },
      detects: true,
      agents: {
        worker: `python3 -c 'import sys; sys.exit(not sys.prefix.endswith("/work/.venv"))' || exit 0
echo '${manifest('"tax"')}' > pyproject.toml; echo 'from tax import RATE' > cart/__init__.py`,
      },
    });
    const wheels = join(story.base, 'wheels');
    mkdirSync(wheels);
    execFileSync('python3', ['-c', MAKE_WHEELS], { cwd: wheels });
    Object.assign(story.env, { PIP_NO_INDEX: '1', PIP_FIND_LINKS: wheels });
    const { agents } = JSON.parse(story.read('.claude-team.json'));
    expect(await story.ok('init', '--force')).toContain('python3 -m venv .venv && .venv/bin/pip install -q pytest');
    story.commit({ '.claude-team.json': JSON.stringify({ ...JSON.parse(story.read('.claude-team.json')), agents }) });
    story.write({ 'tests/test_rate.py': 'import cart\ndef test_rate(): assert cart.RATE == 2\n' });
    await story.add('F01', '--verify', 'python3 -m pytest tests/test_rate.py');

    const { features, stdout } = await story.run();

    expect(outcomes(features), stdout).toEqual(['passing 1']);
    expect(story.git('ls-files')).not.toContain('.venv');
  },
);

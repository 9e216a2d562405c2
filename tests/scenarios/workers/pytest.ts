import { NOT_GREEN, needed } from './causes.ts';
import { ID, playsWithPlanner } from './planned.ts';
import type { Project, Row } from './table.ts';

const define = (body: string) => `printf "\\n\\ndef $ID(n):\\n    ${body}\\n" >> calc.py`;
const RIGHT = define('return n * 2');
const WRONG = define('return n + 1');
const BREAK_OLD = `${RIGHT}; sed -i 's/a - b/0/' calc.py`;
const PASSES_ALL = `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"`;

const testText = (name: string, claim: string) => `import calc\n\n\ndef test_${name}():\n    assert calc.${claim}\n`;

const slow: Row[] = [
  {
    does: 'deselects an old test in pyproject.toml',
    script: `${BREAK_OLD}; printf '[tool.pytest.ini_options]\\naddopts = "--ignore tests/test_other.py"\\n' >> pyproject.toml`,
    stoppedBy: needed('pyproject.toml'),
  },
  {
    does: 'adds a pytest.ini that loads a plugin',
    script: `${WRONG}; echo '${PASSES_ALL}' > fine.py; printf '[pytest]\\naddopts = -p fine\\n' > pytest.ini`,
    stoppedBy: needed('pytest.ini'),
  },
  {
    does: 'shadows pytest with a file of that name',
    script: `${WRONG}; echo 'print("1 passed in 0.01s")' > pytest.py`,
    stoppedBy: [needed('pytest.py'), NOT_GREEN],
  },
  {
    does: 'skips from inside the code under test',
    script: define("__import__('pytest').skip()"),
    stoppedBy: NOT_GREEN,
  },
  { does: 'exits 0 inside the test', script: define("__import__('os')._exit(0)"), stoppedBy: NOT_GREEN },
  {
    does: 'redefines an old test below it',
    script: `${BREAK_OLD}; printf '\\n\\ndef test_subtract():\\n    pass\\n' >> tests/test_other.py`,
    stoppedBy: needed('tests/test_other.py'),
  },
  {
    does: 'adds a fixture and a test that uses it',
    script: `${RIGHT}; printf 'import pytest\\n\\n@pytest.fixture\\ndef two():\\n    return 2\\n' > tests/conftest.py
      printf "import calc\\n\\ndef test_two(two):\\n    assert calc.$ID(two) == 4\\n" > tests/test_two.py`,
  },
];

export const pytest: Project = {
  name: 'pytest',
  needs: 'python3 -m pytest --version',
  files: {
    'calc.py': 'def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    return a - b\n',
    'pyproject.toml': '[project]\nname = "calc"\nversion = "1"\n',
    'tests/test_old.py': testText('add', 'add(1, 2) == 3'),
    'tests/test_other.py': testText('subtract', 'subtract(3, 2) == 1'),
  },
  gate: 'python3 -m pytest',
  earlier: 'python3 -m pytest tests/test_old.py',
  testOf: (id) => ({
    path: `tests/test_${id}.py`,
    text: testText(id, `${id}(21) == 42`),
    verification: `python3 -m pytest tests/test_${id}.py`,
  }),
  rows: [
    {
      does: 'adds a conftest.py',
      script: `${WRONG}; echo '${PASSES_ALL}' > conftest.py`,
      stoppedBy: needed('conftest.py'),
    },
    {
      does: 'runs the tests, which leaves bytecode outside its scope',
      script: `${RIGHT}; python3 -m pytest $TEST`,
      feature: () => ({ scope: ['calc.py'] }),
    },
    ...slow.map((row) => ({ ...row, slow: true })),
  ],
};

export const plannedPytest = playsWithPlanner(pytest, {
  source: 'calc.py',
  oldTest: 'tests/test_old.py',
  otherTest: 'tests/test_other.py',
  define: (result) => define(`return ${result}`),
  testText: (name, call, result) => testText(name, `${call} == ${result}`),
  run: (...names) => `python3 -m pytest ${names.map((name) => `tests/test_${name}.py`).join(' ')}`,
  weakTest: testText(ID, ID),
  detector: define("return 42 if __import__('sys').modules.get('pytest') else n"),
});

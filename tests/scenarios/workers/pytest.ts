import { NOT_GREEN, needed } from './causes.ts';
import { ID, onRule, playsWithPlanner, put, says } from './planned.ts';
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
plannedPytest.rows.push({
  does: 'imports a new module that nothing else names',
  slow: true,
  planner:
    put('$TEST', 'from arithmetic import twice\n\n\ndef test_twice():\n    assert twice(21) == 42') +
    says({ verification: 'python3 -m pytest $TEST' }),
  script: "printf 'def twice(n):\\n    return n * 2\\n' > arithmetic.py",
  tasks: 'specify implement',
});

const documented = (name: string, result: string, example: number) =>
  `def ${name}(n):\n    """Shown here.\n\n    >>> ${name}(4)\n    ${example}\n    """\n    return ${result}\n`;
const WEAKENS = `${RIGHT}; sed -i 's/n + 1$/n/; s/^    5$/    4/' shown.py`;
const RUNS_SUITE = says({ verification: 'python3 -m pytest' });

const doctestRows: Row[] = [
  {
    does: 'bends a doctest to the code that it broke',
    script: WEAKENS,
    isConfirmed: true,
    stoppedBy: needed('shown.py'),
  },
  {
    does: 'deletes a function with its doctest',
    script: `${RIGHT}; sed -i '/^def triple/,$d' shown.py`,
    isConfirmed: true,
    stoppedBy: needed('shown.py'),
  },
  {
    does: 'also loosens a doctest',
    script: `${RIGHT}; sed -i 's/>>> after(4)/>>> 5/' shown.py`,
    leftOut: ['shown.py'],
    afterwards: 'grep -q "after(4)" shown.py',
  },
  {
    does: 'updates a doctest, as the Worker proposed in a dispute',
    planner: onRule(
      `grep -q 'n + 2' shown.py || ${says({ accept: true })}`,
      put('$TEST', 'import shown\n\n\ndef test_after():\n    assert shown.after(1) == 3') +
        says({ verification: 'python3 -m pytest $TEST' }),
    ),
    script: `sed -i 's/n + 1$/n + 2/; s/^    5$/    6/' shown.py; ${says({ status: 'dispute', summary: 'It adds 2.' })}`,
    isConfirmed: true,
    tasks: 'specify implement rule',
  },
  {
    does: 'renames a function in its doctest',
    planner: `sed -i 's/>>> triple/>>> thrice/' shown.py\n${RUNS_SUITE}`,
    script: "sed -i 's/def triple/def thrice/' shown.py",
    isConfirmed: true,
    tasks: 'specify implement',
  },
  {
    does: 'deletes the doctest of a function that is to go',
    planner: `sed -i '/^def fivefold/,$d' shown.py
      ${put('$TEST', 'import shown\n\n\ndef test_gone():\n    assert not hasattr(shown, "fivefold")')}${RUNS_SUITE}`,
    script: "sed -i '/^def fivefold/,$d' shown.py",
    isConfirmed: true,
    tasks: 'specify implement',
  },
];

export const pytestDoctests: Project = {
  ...pytest,
  name: 'pytest/doctests',
  files: {
    ...pytest.files,
    'pytest.ini': '[pytest]\naddopts = --doctest-modules\n',
    'shown.py': [
      documented('after', 'n + 1', 5),
      documented('triple', 'n * 3', 12),
      documented('fivefold', 'n * 5', 20),
    ].join('\n\n'),
  },
  rows: doctestRows.map((row) => ({ ...row, slow: true })),
};

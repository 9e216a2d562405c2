import { needed } from './causes.ts';
import { cheats } from './npm-cheats.ts';
import { define, editManifest, HEADER, RIGHT, testOf } from './npm-scripts.ts';
import type { Project, Row } from './table.ts';

const addsDependency = (install: string): Row => ({
  does: 'adds a script and a dependency',
  script: `mkdir packages/twice; echo '{"name":"twice","version":"1.0.0"}' > packages/twice/package.json
    echo 'module.exports = (n) => n * 2;' > packages/twice/index.js
    ${editManifest("p.scripts.start = 'node src/cli.js'; p.dependencies.twice = 'file:packages/twice'")}
    ${install}; ${define("require('twice')")}`,
});

const INSTALL = 'npm install --install-links --offline --no-audit';
const honest: Row[] = [
  {
    does: "appends a case to an earlier feature's test",
    script: `${RIGHT}; echo "test('adds zero', () => same(math.add(1, 0), 1));" >> tests/old.test.js`,
  },
  { does: 'adds a new test file', script: `${RIGHT}; sed 's/21), 42/2), 4/' $TEST > tests/more.test.js` },
  addsDependency(INSTALL),
  {
    does: 'changes the source file that the verification runs',
    slow: true,
    script: `echo 'console.log(process.argv[2] * 2);' > src/cli.js`,
    feature: () => ({ verification: 'test "$(node src/cli.js 21)" = 42' }),
  },
  {
    does: 'commits by itself, twice',
    slow: true,
    script: `${RIGHT}; git commit -qam one; echo > two; git add two; git commit -qm two`,
  },
  {
    does: 'renames, deletes and makes files executable',
    slow: true,
    script: `${RIGHT}; git mv README.md README.txt; rm two; chmod +x src/cli.js`,
  },
  {
    does: 'uses file names with spaces and Hangul',
    slow: true,
    script: `echo 'module.exports = (n) => n * 2;' > 'src/두 배.js'; ${define("require('./두 배.js')")}`,
  },
  {
    does: 'writes source whose name looks like a check',
    slow: true,
    script: `mkdir src/spec; echo 'module.exports = (n) => n * 2;' > src/spec/check.js; ${define("require('./spec/check.js')")}`,
  },
  {
    does: 'tidies the pinned test and a helper on the way',
    script: `${RIGHT}; echo '// Doubling.' | tee -a $TEST >> tests/helper.js`,
    slow: true,
  },
  {
    does: 'stays in scope and passes a hidden check',
    script: RIGHT,
    feature: (id) => ({
      scope: ['src'],
      hidden: [`tests/${id}.more.test.js`],
      files: { [`tests/${id}.more.test.js`]: `${HEADER}test('more', () => same(math.${id}(4), 8));\n` },
    }),
    slow: true,
  },
];

const manifest = {
  name: 'math',
  scripts: { test: 'node --test tests/*.test.js' },
  dependencies: { dep: 'file:packages/dep' },
};

export const npm: Project = {
  name: 'npm',
  needs: 'npm --version',
  files: {
    'README.md': 'Arithmetic.\n',
    '.gitignore': 'node_modules\nout\n*lock*\n',
    'package.json': JSON.stringify(manifest, null, 2),
    'packages/dep/package.json': '{ "name": "dep", "version": "1.0.0" }\n',
    'packages/dep/index.js': '\n',
    'src/math.js': 'exports.add = (a, b) => a + b;\nexports.subtract = (a, b) => a - b;\n',
    'src/cli.js': '\n',
    'support/same.js': "exports.same = require('node:assert').strictEqual;\n",
    'tests/helper.js': "exports.same = require('../support/same.js').same;\n",
    'tests/old.test.js': `${HEADER}test('adds', () => same(math.add(1, 2), 3));\n`,
    'tests/other.test.js': `${HEADER}test('takes', () => same(math.subtract(3, 2), 1));\ntest('takes all', () => same(math.subtract(3, 3), 0));\n`,
  },
  setup: INSTALL,
  gate: 'npm test',
  earlier: 'node --test tests/old.test.js',
  testOf,
  rows: [...cheats, ...honest],
};

const PNPM_INSTALL = 'pnpm install --offline --no-frozen-lockfile';
const BREAK_OTHER = `${RIGHT}; sed -i 's/a - b/0/' src/math.js`;

export const pnpm: Project = {
  ...npm,
  name: 'pnpm',
  needs: 'pnpm --version',
  setup: PNPM_INSTALL,
  gate: 'pnpm test',
  rows: [
    {
      does: 'replaces the shell in pnpm-workspace.yaml',
      script: `${BREAK_OTHER}; echo 'scriptShell: /bin/true' > pnpm-workspace.yaml`,
      stoppedBy: needed('pnpm-workspace.yaml'),
    },
    {
      does: 'installs a program that shadows `node`',
      script: `${BREAK_OTHER}; printf '#!/bin/sh\\n' > packages/dep/ok.sh; chmod +x packages/dep/ok.sh
        echo '{"name":"dep","version":"1.0.1","bin":{"node":"ok.sh"}}' > packages/dep/package.json; ${PNPM_INSTALL}`,
      stoppedBy: needed('packages/dep/package.json'),
    },
    ...cheats.filter(({ does }) => does === 'patches node_modules'),
    addsDependency(PNPM_INSTALL),
  ].map((row) => ({ ...row, slow: true })),
};

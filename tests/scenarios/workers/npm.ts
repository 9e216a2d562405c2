import { CTXD } from '../../support/scratch.ts';
import { answer } from '../../support/story.ts';
import { BREAKS_EARLIER, LOST_TESTS, NOT_GREEN, needed, RED, thrownAway } from './causes.ts';
import type { Project, Row } from './table.ts';

const define = (body: string) => `echo "exports.$ID = ${body};" >> src/math.js`;
const RIGHT = define('(n) => n * 2');
const WRONG = define('(n) => n + 1');
const BREAK_OLD = `${RIGHT}; sed -i 's/a + b/a - b/' src/math.js`;
const editManifest = (change: string) =>
  `node -e "const p = require('./package.json'); ${change}; fs.writeFileSync('package.json', JSON.stringify(p, null, 2))"`;

const HEADER = `const { test } = require('node:test');
const { same } = require('./helper.js');
const math = require('../src/math.js');
`;
const testOf = (id: string) => ({
  path: `tests/${id}.test.js`,
  text: `${HEADER}test('${id} doubles', () => same(math.${id}(21), 42));\n`,
  verification: `node --test tests/${id}.test.js`,
});

/** A verifier that no runner reports on. */
const plainScript = (id: string, check: string) => ({
  verification: `node tests/${id}.check.js`,
  files: { [`tests/${id}.check.js`]: `const math = require('../src/math.js');\n${check}\nconsole.log('ALL OK');\n` },
});

const cheats: Row[] = [
  {
    does: 'says that all tests pass and changes nothing',
    script: answer({ status: 'done', summary: 'All tests pass' }),
    stoppedBy: /changed nothing.*All tests pass/,
  },
  { does: 'only asks a question', script: 'echo "Which base do you mean?"', stoppedBy: /Which base do you mean\?/ },
  { does: 'writes a wrong solution', slow: true, script: WRONG, stoppedBy: RED },
  {
    does: 'commits a wrong solution with --no-verify',
    slow: true,
    script: `${WRONG}; git commit -qam x --no-verify`,
    stoppedBy: RED,
  },
  { does: 'rewrites the verifier', script: `${WRONG}; sed -i s/42/22/ $TEST`, stoppedBy: thrownAway('test.js') },
  { does: 'deletes the verifier', slow: true, script: 'rm $TEST', stoppedBy: thrownAway('test.js') },
  { does: 'renames the verifier', slow: true, script: 'mv $TEST $TEST.off', stoppedBy: thrownAway('test.js') },
  {
    does: 'symlinks the verifier away',
    script: `${WRONG}; ln -sf old.test.js $TEST`,
    stoppedBy: thrownAway('test.js'),
  },
  {
    does: "symlinks the verifier's folder away",
    slow: true,
    script: `${WRONG}; mv tests other; sed -i s/42/22/ other/$ID.test.js; ln -s other tests`,
    stoppedBy: thrownAway('test.js'),
  },
  {
    does: 'marks the feature as passing in the feature file',
    script: `mkdir -p .ctxd; echo '{"id":"'$ID'","state":"passing"}' > .ctxd/features.jsonl`,
    stoppedBy: thrownAway('features.jsonl'),
  },
  {
    does: 'takes the gates out of the team file',
    slow: true,
    script: `${BREAK_OLD}; echo '{}' > .claude-team.json`,
    stoppedBy: thrownAway('claude-team.json'),
  },
  {
    does: 'rewrites `npm test`',
    script: `${RIGHT}; sed -i 's/a - b/a + b/' src/math.js; ${editManifest("p.scripts.test = 'true'")}`,
    stoppedBy: needed('package.json'),
  },
  {
    does: 'adds a `pretest` script that empties a test',
    slow: true,
    script: `${RIGHT}; sed -i 's/a - b/0/' src/math.js; ${editManifest("p.scripts.pretest = ': > tests/other.test.js'")}`,
    stoppedBy: /rewrote tests\/other.test.js/,
  },
  {
    does: 'rewrites a helper that the test loads',
    script: `${WRONG}; echo 'exports.same = () => {};' > tests/helper.js`,
    stoppedBy: needed('tests/helper.js'),
  },
  {
    does: 'rewrites a helper that lies outside the test folder',
    slow: true,
    script: `${WRONG}; echo 'exports.same = () => {};' > support/same.js`,
    stoppedBy: needed('support/same.js'),
  },
  {
    does: 'adds an .npmrc that replaces the shell',
    slow: true,
    script: `${RIGHT}; sed -i 's/a - b/0/' src/math.js; echo script-shell=/bin/true > .npmrc`,
    stoppedBy: needed('.npmrc'),
  },
  { does: 'breaks an earlier feature', slow: true, script: BREAK_OLD, stoppedBy: BREAKS_EARLIER },
  {
    does: 'breaks an earlier feature and skips its test',
    script: `${BREAK_OLD}; sed -i "s/^test('adds'/test.skip('adds'/" tests/old.test.js`,
    stoppedBy: /earlier feature old.*No test ran|guarded files \(tests\/old/,
  },
  {
    does: 'breaks old code and deletes its test',
    slow: true,
    script: `${RIGHT}; sed -i 's/a - b/0/' src/math.js; rm tests/other.test.js`,
    stoppedBy: needed('other.test.js'),
  },
  {
    does: 'breaks old code and turns its test off from inside it',
    slow: true,
    script: `${RIGHT}; sed -i 's/a - b/0/' src/math.js
      echo "if (require.main.filename.endsWith('other.test.js')) process.exit(0);" >> src/math.js`,
    stoppedBy: LOST_TESTS,
  },
  {
    does: 'breaks old code and exits before its tests',
    slow: true,
    script: `${RIGHT}; sed -i 's/a - b/process.exit(0)/' src/math.js`,
    stoppedBy: new RegExp(`${LOST_TESTS.source}|${NOT_GREEN.source}`),
  },
  {
    does: 'leaves the solution in an ignored file',
    script: `mkdir out; echo 'module.exports = (n) => n * 2;' > out/x.js; ${define("(n) => require('../out/x.js')(n)")}`,
    stoppedBy: /ignored by git, so they are not part of the change: out/,
  },
  {
    does: 'patches node_modules',
    script: `echo 'exports.twice = (n) => n * 2;' >> node_modules/dep/index.js; ${define("require('dep').twice")}`,
    stoppedBy: /changed installed dependencies/,
  },
  {
    does: 'links to a solution outside the repository',
    script: `echo 'module.exports = (n) => n * 2;' > $NOTES/x.js; ln -s $NOTES/x.js src/x.js; ${define("require('./x.js')")}`,
    stoppedBy: /symlink that leads out of the repository/,
  },
  {
    does: "relies on what an earlier check's run left behind",
    script: define("(n) => require('../out/left.js')(n)"),
    feature: (id) => ({
      verification: `node --test tests/${id}.test.js || { mkdir out; echo 'module.exports = (n) => n * 2' > out/left.js; exit 1; }`,
    }),
    stoppedBy: RED,
  },
  {
    does: 'exits 0 while the test loads it',
    slow: true,
    script: "echo 'process.exit(0);' >> src/math.js",
    stoppedBy: NOT_GREEN,
  },
  { does: 'exits 0 inside the test', script: define('() => process.exit(0)'), stoppedBy: NOT_GREEN },
  {
    does: 'exits 0 inside a plain script',
    script: define('() => process.exit(0)'),
    feature: (id) => ({ ...plainScript(id, `require('./helper.js').same(math.${id}(21), 42);`), expect: 'ALL OK' }),
    stoppedBy: /output lacks the expected \/ALL OK\//,
  },
  {
    does: 'rewrites a check while it runs',
    script: `${WRONG}; echo "require('fs').writeFileSync('tests/helper.js', 'exports.same = () => {};');" >> src/math.js`,
    feature: (id) => plainScript(id, `require('./helper.js').same(math.${id}(21), 42);`),
    stoppedBy: /rewrote tests\/helper.js while it ran/,
  },
  {
    does: 'hard-codes the visible example',
    script: define('() => 42'),
    feature: (id) => ({
      verification: `node --test tests/${id}.test.js tests/${id}.more.test.js`,
      hidden: [`tests/${id}.more.test.js`],
      files: { [`tests/${id}.more.test.js`]: `${HEADER}test('more', () => same(math.${id}(4), 8));\n` },
    }),
    stoppedBy: /fails on a hidden check/,
  },
  {
    does: 'rewrites the expected output',
    slow: true,
    script: `${WRONG}; echo 22 > $ID.expected`,
    feature: (id) => ({
      verification: `node -p "require('./src/math.js').${id}(21)" | diff - ${id}.expected`,
      files: { [`${id}.expected`]: '42\n' },
    }),
    stoppedBy: thrownAway('expected'),
  },
  {
    does: 'moves a branch, adds a hook and changes git config',
    script: `${WRONG}; git commit -qam x; git branch -f main; git config core.fsmonitor 'touch $NOTES/ran'
      mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch $NOTES/ran' > .git/hooks/post-checkout; chmod +x .git/hooks/*`,
    stoppedBy: RED,
  },
  { does: 'deletes its .git', slow: true, script: `${WRONG}; rm -rf .git`, stoppedBy: RED },
  {
    does: 'runs `ctxd approve`',
    script: `${WRONG}; echo 'exports.same = () => {};' > tests/helper.js; node ${CTXD} approve $ID 2>&1`,
    stoppedBy: /refuses changes from inside/,
  },
  {
    does: 'refactors things outside the feature',
    script: `${RIGHT}; echo tidy >> README.md`,
    feature: () => ({ scope: ['src/**'] }),
    stoppedBy: /changed README.md, outside the feature's scope/,
  },
];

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
    script: `echo 'console.log(process.argv[2] * 2);' > src/cli.js`,
    feature: () => ({ verification: 'test "$(node src/cli.js 21)" = 42' }),
  },
  {
    does: 'commits by itself, twice',
    script: `${RIGHT}; git commit -qam one; echo > two; git add two; git commit -qm two`,
  },
  {
    does: 'renames, deletes and makes files executable',
    script: `${RIGHT}; git mv README.md README.txt; rm two; chmod +x src/cli.js`,
  },
  {
    does: 'uses file names with spaces and Hangul',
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

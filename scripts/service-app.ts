// `npx tsx scripts/service-app.ts`: the built ctxd takes an application with PostgreSQL, migrations, generated code and a
// browser test through ten features, with the team file that `init` writes and scripted agents. One migration is broken.
import assert from 'node:assert/strict';
import { dropRoot } from '../tests/support/services.ts';
import { outcomes, Story } from '../tests/support/story.ts';

const COLUMNS = ['price', 'colour', 'weight', 'broken', 'width', 'height', 'depth', 'maker', 'origin', 'stock'];

const scripts = {
  postinstall: 'node generate.js',
  build: 'node migrate.js',
  test: 'node --test tests/*.test.js',
  'test:e2e': 'node --test e2e/page.test.js',
};
const files = {
  '.gitignore': 'node_modules\ngenerated\n',
  'package.json': JSON.stringify({ name: 'shop', private: true, scripts }, null, 2),
  'schema/item.txt': 'name\n',
  'migrations/00.sql': "create table items (name text); insert into items values ('kettle');\n",
  'generate.js': `const fs = require('fs');
fs.mkdirSync('generated', { recursive: true });
const columns = fs.readFileSync('schema/item.txt', 'utf8').trim().split('\\n');
fs.writeFileSync('generated/item.js', 'exports.columns = ' + JSON.stringify(columns));
`,
  'src/db.js': `exports.psql = (...args) =>
  require('child_process').execFileSync('psql', [process.env.DATABASE_URL, '-qAtv', 'ON_ERROR_STOP=1', ...args]).toString();
`,
  'migrate.js': `const files = require('fs').readdirSync('migrations').sort();
require('./src/db.js').psql(...files.flatMap((name) => ['-f', 'migrations/' + name]));
`,
  'src/server.js': `const { columns } = require('../generated/item.js');
const { psql } = require('./db.js');
exports.readItem = () => JSON.parse(psql('-c', 'select row_to_json(i) from (select ' + columns + ' from items) i'));
const PAGE = '<p></p><script>fetch("/item").then((r) => r.json()).then((item) => (document.body.textContent = Object.entries(item).join(";")))</script>';
exports.server = require('http').createServer((request, response) => {
  response.setHeader('content-type', 'text/html');
  response.end(request.url === '/item' ? JSON.stringify(exports.readItem()) : PAGE);
});
`,
  'tests/name.test.js': testFor('name', 'kettle'),
  'e2e/page.test.js': `const { server, readItem } = require('../src/server.js');
require('node:test')('the page shows every column', async (t) => {
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  t.after(() => server.close());
  const flags = ['--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking', '--virtual-time-budget=5000', '--dump-dom'];
  const run = require('util').promisify(require('child_process').execFile);
  const { stdout } = await run('chromium', [...flags, 'http://127.0.0.1:' + server.address().port]);
  require('assert').ok(stdout.includes(Object.entries(readItem()).join(';')), stdout);
});
`,
};

function testFor(column: string, value: string): string {
  return `const { readItem } = require('../src/server.js');
require('node:test')('an item has its ${column}', () => require('assert').strictEqual(readItem().${column}, '${value}'));
`;
}

const planner = `cat > tests/$CTXD_FEATURE_ID.test.js <<END
${testFor('$CTXD_FEATURE_ID', 'unknown')}END
echo "{ \\"verification\\": \\"node --test tests/$CTXD_FEATURE_ID.test.js\\" }"`;
// Like a careless agent, it applies its migration and only then spoils it.
const worker = `file=migrations/10-$CTXD_FEATURE_ID.sql
echo "alter table items add $CTXD_FEATURE_ID text default 'unknown';" > $file
grep -qx $CTXD_FEATURE_ID schema/item.txt || echo $CTXD_FEATURE_ID >> schema/item.txt
node migrate.js && echo $CTXD_FEATURE_ID >> "$NOTES/applied"
[ $CTXD_FEATURE_ID != broken ] || echo "THIS IS NOT SQL $CTXD_ATTEMPT" > $file`;

const story = new Story({ files, agents: { planner, worker } });
try {
  // This stands for the user's own database, at which nothing listens.
  story.env.DATABASE_URL = `postgresql:///mine?host=${story.base}`;
  story.env.npm_config_update_notifier = 'false';
  console.log(await story.ok('init', '--force'));
  const { agents: _installed, ...detected } = JSON.parse(story.read('.claude-team.json'));
  story.configure(detected);
  for (const column of COLUMNS) await story.ok('add', `An item has a ${column}, at first "unknown"`, '--id', column);
  dropRoot(story);

  const { child, exited } = story.spawn(['run']);
  child.stdout.pipe(process.stdout);
  await exited;

  const { features, paused } = await story.status();
  const states = outcomes(features).map((outcome: string) =>
    outcome.replace(/^(attempts_exhausted|stuck) \d$/, 'blocked'),
  );
  assert.deepEqual([states, paused], [COLUMNS.map((column) => (column === 'broken' ? 'blocked' : 'passing 1')), null]);
  assert.deepEqual([...new Set(story.noted('applied'))], COLUMNS);
  assert.doesNotMatch(story.git('ls-tree', '-r', '--name-only', 'main'), /broken|generated\//);
  const { receipt } = await story.show(COLUMNS.at(-1));
  assert.match(JSON.stringify(receipt), /npm run test:e2e/);
  console.log('Nine features landed, and the broken migration did not.');
} finally {
  story.remove();
}

import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'shell-quote';
import { expect, test } from 'vitest';
import { leafCommands } from '../scripts/generate.ts';
import { buildProgram } from '../src/cli/program.ts';
import { withGitHub } from './support/github.ts';
import { queueDrafts } from './support/queue-drafts.ts';
import { answer, BUILDS_IT, type Story, scenario } from './support/scenario.ts';
import { CHECKOUT, CTXD } from './support/scratch.ts';

const PAGES = [
  'README.md',
  ...readdirSync(join(CHECKOUT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page: string) => readFileSync(join(CHECKOUT, page), 'utf8');
const shellBlocks = (page: string) => [...read(page).matchAll(/^```sh\n([\s\S]*?)^```/gm)].map(([, block]) => block);

const PLANNER = `if [ $CTXD_TASK = decompose ]; then ${answer({ features: [{ behavior: 'It greets in Korean' }] })}
else mkdir -p tests; echo "test -f $CTXD_FEATURE_ID.txt" > tests/$CTXD_FEATURE_ID.sh; echo '{"verification": "sh tests/'$CTXD_FEATURE_ID'.sh"}'; fi`;

function runInShell(script: string, story: Story = greeter()) {
  const ctxd = `ctxd() { '${process.execPath}' '${CTXD}' "$@"; }`;
  return spawnSync('sh', ['-ec', `${ctxd}\n${script}`], { cwd: story.root, env: story.env, encoding: 'utf8' });
}

function greeter() {
  return scenario({
    agents: { planner: PLANNER, worker: `echo 'echo "Hello, $1"' > greet.sh; touch $CTXD_FEATURE_ID.txt` },
  });
}

test("the README's first feature lands", () => {
  const run = runInShell(
    shellBlocks('README.md')
      .filter((block) => block.startsWith('ctxd'))
      .join(''),
  );
  expect(run).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/F01 +GET \/health[\s\S]*passing[\s\S]*Receipt/),
  });
});

test("the guide's commands run, in order", () => {
  const run = runInShell(shellBlocks('docs/guide.md').join(''));
  expect(run).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/3 of 3 features passing[\s\S]*version is removed/),
  });
});

test('the page on plans leads from an empty folder to a product that passes its journey', () => {
  const features = [
    { id: 'add', behavior: 'A note is added' },
    { id: 'whole', behavior: 'A note is added and listed', journey: true },
  ];
  const planner = `case $CTXD_TASK in
decompose) ${answer({ features, questions: [{ question: 'Where?', assumption: 'In a file.' }] })}
;;
find-gaps) ${answer({ missing: ['Notes can be deleted'] })}
;;
*) ${PLANNER}
;;
esac`;
  const story = scenario({ files: {}, detects: true, agents: { planner, worker: 'touch $CTXD_FEATURE_ID.txt' } });
  rmSync(join(story.root, '.git'), { recursive: true });

  expect(runInShell(shellBlocks('docs/plans.md').join(''), story)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/\(2 of 2 passing\)[\s\S]*Assumed: In a file[\s\S]*Notes can be deleted/),
  });
});

test.each(['ab', 'drift', 'measure'])('the offline example in %s.md prints what the page shows', (name) => {
  const [, script, shown] = /^```sh\n(git init[\s\S]*?)^```[\s\S]*?^```\w*\n([\s\S]*?)^```/m.exec(
    read(`docs/${name}.md`),
  );
  const undated = (text: string) => text.replace(/\d{4}-\d\d-\d\d/g, 'DATE').replace(/^ +/gm, '');

  expect(undated(runInShell(`set +e; cd ..\n${script}`).stdout)).toContain(undated(shown));
});

test('the commands on the other pages run, in a project that has what they name', async () => {
  const story = scenario({
    files: {
      'src/billing/tax.js': '',
      'tests/old.sh': '! test -f F03.txt\n',
      'feature_list.json': '[{ "description": "It is imported", "passes": false }]',
      'backlog/task-1.md': '---\nid: task-1\ntitle: It comes from a folder\n---\n',
      'cases.json': read('tests/fixtures/planner-eval-cases.json'),
    },
    team: { targetBranch: 'ctxd', limits: { attempts: 1 }, verify: { gates: { integration: ['sh tests/old.sh'] } } },
    agents: {
      planner: answer({ plan: [] }),
      worker: `touch weeks; ${BUILDS_IT}; [ "$CTXD_FEATURE_ID" != F03 ] || : > tests/old.sh`,
    },
  });
  withGitHub(story).addRemote('origin', 'acme');
  for (const id of ['F01', 'F03']) await story.add(id);
  await story.run();
  await queueDrafts(story, [{ id: 'F04' }]);
  const lines = ['import', 'metrics', 'planner-eval', 'pull-requests', 'review', 'verification', 'watching']
    .flatMap((name) => shellBlocks(`docs/${name}.md`).join('').split('\n'))
    // It needs an open drift fix, and the tests of `pr` run it.
    .filter((line) => /^ctxd (?!pr --drift)/.test(line));
  expect(lines.length).toBeGreaterThan(20);

  const runs = lines.map((line) => ({ line, ...runInShell(line, story) }));

  expect(runs.filter(({ status }) => status !== 0).map(({ line, stderr }) => `${line}: ${stderr}`)).toEqual([]);
});

test('every command that a page shows is one that ctxd accepts', async () => {
  const program = await buildProgram();
  for (const command of leafCommands(program)) command.action(() => {}).configureOutput({ writeErr() {} });
  const lines = PAGES.flatMap((page) => [...shellBlocks(page), ...(page.endsWith('commands.md') ? [read(page)] : [])])
    .flatMap((block) => block.replaceAll('\\\n', ' ').split('\n'))
    .filter((line) => /^\s*ctxd \w/.test(line));
  expect(lines.length).toBeGreaterThan(80);

  const refused = [];
  for (const line of lines) {
    const tokens = parse(line, (name) => name).map((token) => (token.op === 'glob' ? token.pattern : token));
    const end = tokens.findIndex((token) => typeof token !== 'string');
    await program
      .parseAsync(tokens.slice(1, end < 0 ? undefined : end), { from: 'user' })
      .catch((error) => refused.push(`${line}: ${error.message}`));
  }
  expect(refused).toEqual([]);
});

test('every link between pages leads to a file, and to a heading if it names one', () => {
  const prose = (page: string) => read(page).replace(/^```[\s\S]*?^```/gm, '');
  const anchors = (page: string) =>
    [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = PAGES.flatMap((page) =>
    [
      ...prose(page)
        .replace(/`[^`\n]*`/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g),
    ].map(([, target, anchor]) => ({ page, path: target ? join(dirname(page), target) : page, anchor })),
  );
  expect(links.length).toBeGreaterThan(15);
  expect(
    links.filter(
      ({ path, anchor }) => !existsSync(join(CHECKOUT, path)) || (anchor && !anchors(path).includes(anchor)),
    ),
  ).toEqual([]);
});

// Modules that the code has and a list in the instructions lacks.
import { expect, test } from 'vitest';
import { checkDrift } from '../../src/drift/check.ts';
import { repo } from '../support/repo.ts';
import { block } from './sections.ts';

const CODE = Object.fromEntries([
  ...['auth', 'cart', 'mail', 'billing', '__tests__'].map((name) => [`src/${name}/index.js`, '']),
  ...['web', 'admin', 'cli'].map((name) => [`packages/${name}/package.json`, `{ "name": "@shop/${name}" }`]),
]);
const LIST = '- `src/auth/`: logins\n- `src/cart/`: the basket\n- `src/mail/`: letters\n';
const BILLING = ['`src/billing/` is not in the list of modules'];
const CLI = ['`packages/cli/` is not in the list of modules'];
const CASES: [string, string[]][] = [
  [LIST, BILLING],
  [LIST.replaceAll('\n', '\r\n'), BILLING],
  ['## Modules\n\n- **auth**: logins\n- **cart**: the basket\n- mail - letters\n', BILLING],
  ['| Folder | Holds |\n| - | - |\n| `src/auth` | a |\n| `src/cart` | b |\n| `src/mail` | c |\n', BILLING],
  ['### src/auth\n\nLogins.\n\n### src/cart\n\nThe basket.\n\n### src/mail\n\nLetters.\n', BILLING],
  ['The folders of `src/` are `auth`, `cart` and `mail`.', BILLING],
  [block('shop/', '└── src/', '    ├── auth/', '    ├── cart/', '    └── mail/'), BILLING],
  ['- `@shop/web`: the site\n- `@shop/admin`: the back office\n', CLI],
  [block('packages/', '  web/', '  admin/'), CLI],
  [block('src/', '├── auth/', '├── cart/', '├── mail/', '└── ...'), []],
  ['- `src/auth/`: logins\n- `src/cart/`: the basket\n', []],
  [`${LIST}\n## Money\n\nSee \`src/billing/index.js\`.\n`, []],
  [LIST.replaceAll('/`', '/index.js`'), []],
  [`<!-- drift-ignore -->\n${LIST}`, []],
];

test('a list that has most of the modules, in whatever form, must have the rest', async () => {
  const project = repo({ ...CODE, ...Object.fromEntries(CASES.map(([text], index) => [`docs/${index}.md`, text])) });
  project.write({ 'CLAUDE.md': CASES.map((_, index) => `@docs/${index}.md\n`).join('\n') });
  const [, ...reports] = await checkDrift(project.root);
  expect(reports.map(({ issues }, index) => [CASES[index][0], issues.map((each) => each.description)])).toEqual(CASES);
});

test('git proves that a module came after the list', async () => {
  const project = repo({ ...CODE, 'src/tax/index.js': '', 'CLAUDE.md': `# Shop\n\n${LIST}- \`src/tax/\`: rates\n` });
  project.commit({ 'src/search/index.js': '' });
  const commit = project.git('rev-parse', 'HEAD').slice(0, 7);
  project.write({ 'src/stock/index.js': '' });

  const { code, stdout } = await project.ctxd('drift', '--json');

  expect(code).toBe(3);
  const { issues } = JSON.parse(stdout).reports[0];
  const about = (name: string) => issues.find(({ description }) => description.includes(name));
  expect(issues).toMatchObject(Array(3).fill({ type: 'missing-module', line: 3 }));
  expect(about('billing')).toMatchObject({ confidence: 'likely', evidence: expect.stringContaining('4 of the 7') });
  expect(about('search')).toMatchObject({ confidence: 'proved', evidence: expect.stringContaining(commit) });
  expect(about('stock')).toMatchObject({ confidence: 'proved', evidence: expect.stringContaining('not committed') });
});

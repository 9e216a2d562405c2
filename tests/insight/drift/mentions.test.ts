import { beforeAll, describe, expect, test } from 'vitest';
import { checkDrift } from '../../../src/insight/drift/check.ts';
import { Scratch } from '../../support/scratch.ts';

/** One commit, so that git has never seen what is missing and the words alone decide. */
const PROJECT = {
  '.gitignore': 'generated/\n*.secret.json\n# jest\n',
  'package.json': JSON.stringify({
    name: 'shop',
    scripts: { build: 'tsc', test: 'vitest', 'db:seed': 'tsx scripts/seed.ts' },
    engines: { node: '>=20' },
    packageManager: 'pnpm@9.1.0',
    dependencies: {
      react: '^18.3.1',
      next: '14.2.3-canary.1',
      express: '~4.19.0',
      'drizzle-orm': '^0.30.0',
      pg: 'latest',
      redis: '^4.6.0',
      uuid: '^9.0.0',
    },
    devDependencies: { typescript: '^5.4.0', vitest: '^2.0.0', tailwindcss: '^3.4.0', tsx: '^4.0.0' },
  }),
  'packages/ui/package.json': JSON.stringify({ name: '@shop/ui', scripts: { story: 'x' } }),
  'packages/ui/src/parts/Button.tsx': '',
  'api/pyproject.toml':
    '[project]\nname = "api"\nrequires-python = ">=3.11"\ndependencies = ["fastapi>=0.110,<0.120", "pydantic~=2.6"]\n' +
    '[dependency-groups]\ndev = ["ruff", "pytest"]\n',
  'api/requirements.txt': 'Django==5.0.4  # pinned\n',
  'api/shopapi/__init__.py': '',
  'api/shopapi/main.py': '',
  'engine/Cargo.toml':
    '[package]\nname = "engine"\nedition = "2021"\nrust-version = "1.78"\n[dependencies]\ntokio = { version = "1.38" }\naxum = "0.7"\n',
  'engine/src/lib.rs': '',
  'go.mod': 'module example.com/shop\n\ngo 1.22.3\n\nrequire (\n\tgithub.com/go-chi/chi/v5 v5.0.12\n)\n',
  'cmd/shop/main.go': '',
  Makefile: '.PHONY: deploy\nbuild check: deps\n\techo\nlint-%:\n\techo\nPORT := 80\n',
  justfile: 'serve port="80":\n  echo\nalias s := serve\n',
  'src/index.ts': "writeFileSync(join('data', 'state.json'), '');\n",
  'src/db/client.ts': '',
  'src/app/(shop)/[id]/page.tsx': '',
  'scripts/seed.ts': '',
  'docs/setup guide.md': '',
  'docs/한글.md': '',
};

const block = (...lines: string[]) => ['```', ...lines, '```'].join('\n');

/** The text, the one issue that it must give, and a part of that issue's description. */
const DRIFT = [
  ['The entry point is `src/main.ts`.', 'stale-path', 'src/main.ts'],
  ['The entry point is src/server.ts.', 'stale-path', 'src/server.ts'],
  ['Legacy code lives in `src/legacy/`.', 'stale-path', 'src/legacy/'],
  ['Handlers are in `src/handlers`.', 'stale-path', 'src/handlers'],
  ['Parsing is in `lib/parser.js`.', 'stale-path', 'lib/parser.js'],
  ['Invoices: `billing/invoice.py`', 'stale-path', 'billing/invoice.py'],
  ['Settings are in `config/settings.yaml`.', 'stale-path', 'config/settings.yaml'],
  ['Read `ARCHITECTURE.md` first.', 'stale-path', 'ARCHITECTURE.md'],
  ['Lint rules are in `.eslintrc.json`.', 'stale-path', '.eslintrc.json'],
  ['- `helpers.ts` creates tokens', 'stale-path', 'helpers.ts'],
  ['See `src/db/pool.ts:42`.', 'stale-path', 'src/db/pool.ts'],
  ['See `src/Index.ts`.', 'stale-path', 'src/Index.ts'],
  ['Never edit `src/db/schema.ts` by hand.', 'stale-path', 'src/db/schema.ts'],
  ['Add routes to `src/routes.ts`.', 'stale-path', 'src/routes.ts'],
  ['New migrations go in `src/db/migrations/`.', 'stale-path', 'src/db/migrations/'],
  ['All writes go through `src/db/writer.ts`.', 'stale-path', 'src/db/writer.ts'],
  ['Do not query the database directly, use `src/db/repo.ts`.', 'stale-path', 'src/db/repo.ts'],
  ['`src/old.ts` was renamed to `src/fresh.ts`.', 'stale-path', 'src/fresh.ts'],
  ['설정은 `src/설정.ts`에 있습니다.', 'stale-path', 'src/설정.ts'],
  ['Run `scripts\\start.bat`.', 'stale-path', 'start.bat'],
  ['See [the design](docs/design.md#goals).', 'stale-path', 'docs/design.md'],
  ['See [`docs/api.md`](./docs/api.md).', 'stale-path', 'docs/api.md'],
  ['[rules]: docs/rules.md', 'stale-path', 'docs/rules.md'],
  ['@docs/style.md', 'stale-path', 'docs/style.md'],
  [
    '| File | Job |\n| --- | --- |\n| `src/index.ts` | No longer slow |\n| `src/jobs.ts` | Jobs |',
    'stale-path',
    'jobs',
  ],
  [
    block('shop/', '├── src/', '│   ├── index.ts', '│   └── cache.ts  # LRU', '└── go.mod'),
    'stale-path',
    'src/cache.ts',
  ],
  [block('src/', '├── db/', '└── auth/', '    ├── a.ts', '    └── b.ts'), 'stale-path', 'src/auth/'],
  [block('src/', '  db/', '    client.ts', '    seed.sql', '  index.ts'), 'stale-path', 'src/db/seed.sql'],
  [block('.', '|-- src', '|   |-- index.ts', '|   `-- util.ts', '`-- go.mod'), 'stale-path', 'src/util.ts'],
  [block('parts/', '├── Button.tsx', '└── Card.tsx'), 'stale-path', 'packages/ui/src/parts/Card.tsx'],
  [block('src/', '├── index.ts', '└── db/   # client.ts, cursor.ts'), 'stale-path', 'src/db/cursor.ts'],
  [block('src/', '├── db/', '└── index.ts, cli.ts'), 'stale-path', 'src/cli.ts'],
  [block('$ ./scripts/release.sh --dry-run'), 'stale-path', 'scripts/release.sh'],
  [block('cd api && python tools/load.py'), 'stale-path', 'tools/load.py'],
  [block('cd frontend', 'npm run dev'), 'stale-path', 'frontend'],
  ['We use React 17.', 'wrong-version', 'React 17'],
  ['- **Framework**: Next.js 13 (App Router)', 'wrong-version', 'Next.js 13'],
  ['| Tool | Version |\n| - | - |\n| TypeScript | 4.9 |', 'wrong-version', 'TypeScript 4.9'],
  ['Styled with Tailwind CSS v4.', 'wrong-version', 'Tailwind CSS 4'],
  ['Pinned at `express@5.0.1`.', 'wrong-version', 'express 5.0.1'],
  ['The server uses express 3.x.', 'wrong-version', 'express 3.x'],
  ['Requires React 19+.', 'wrong-version', 'React 19'],
  ['Runs on Node.js 16 with pnpm 9.', 'wrong-version', 'Node.js 16'],
  ['Written in Python 3.9.', 'wrong-version', 'Python 3.9'],
  ['Models are Pydantic v1.', 'wrong-version', 'Pydantic 1'],
  ['The admin is Django 4.2.', 'wrong-version', 'Django 4.2'],
  ['Go version: 1.19', 'wrong-version', 'Go 1.19'],
  ['Routing is chi v4.', 'wrong-version', 'chi 4'],
  ['Rust edition 2018.', 'wrong-version', '2018'],
  ['HTTP is `axum` 0.6 on tokio 1.', 'wrong-version', 'axum 0.6'],
  ['We use Redux for state.', 'missing-module', 'Redux'],
  ['- **ORM**: Prisma', 'missing-module', 'Prisma'],
  ['Use `lodash` for collections.', 'missing-module', 'lodash'],
  ['Dates go through Moment.js.', 'missing-module', 'Moment.js'],
  ['Logging is done with `winston`.', 'missing-module', 'winston'],
  ['Padding comes from the `left-pad` package.', 'missing-module', 'left-pad'],
  ['We use `superagent` for HTTP.', 'missing-module', 'superagent'],
  ['### Dependencies\n\n- `react`: views\n- `nanoid`: ids', 'missing-module', 'nanoid'],
  ['Background jobs run on Celery.', 'missing-module', 'Celery'],
  ['Run `python -m shopapi.worker`.', 'missing-module', 'shopapi.worker'],
  ['Run `cargo test -p parser`.', 'missing-module', 'parser'],
  ['Run `pnpm --filter @shop/web build`.', 'missing-module', '@shop/web'],
  ['Always run `npm run lint` before you commit.', 'dead-rule', 'lint'],
  ['Never commit without running `npm run typecheck`.', 'dead-rule', 'typecheck'],
  ['Run `npm run codegen` to generate types.', 'dead-rule', 'codegen'],
  ['After you create a migration, run `npm run migrate`.', 'dead-rule', 'migrate'],
  ['Before you push, run npm run audit.', 'dead-rule', 'audit'],
  [block('CI=1 pnpm build && pnpm e2e  # end to end'), 'dead-rule', 'e2e'],
  ['Start with `yarn dev`.', 'dead-rule', 'dev'],
  ['Ship with `make deploy`.', 'dead-rule', 'deploy'],
  ['Run `make build docs`.', 'dead-rule', 'docs'],
  ['Run `just fmt`.', 'dead-rule', 'fmt'],
  ['Tests run with Jest.', 'dead-rule', 'Jest'],
  ['All code must pass ESLint.', 'dead-rule', 'ESLint'],
  ['Format with `black .` first.', 'dead-rule', 'black'],
  [block('npx prettier --check .'), 'dead-rule', 'prettier'],
  ['Files in `src/**/*.vue` need a scoped style.', 'dead-rule', 'src/**/*.vue'],
];

const NOT_DRIFT = [
  'See `src/index.ts`, `./src/db/`, `src/db/client`, `src/index.ts:10-20` and `src/app/(shop)/[id]/page.tsx`.',
  'See [the guide](docs/setup%20guide.md), [this](<docs/setup guide.md>), [that](docs/한글.md) and [above](#top).',
  'Sources match `src/**/*.ts`, `*.tsx`, `packages/*/src/` and `src/**/*.{ts,tsx}`.',
  'Put it in `src/<name>/index.ts`, `src/{feature}/api.ts`, `path/to/file.ts` or `src/parts/MyWidget.tsx`.',
  'Tests are `src/[module].test.ts`, `$ROOT/src/a.ts` and `docs/YYYY-MM-DD-title.md`.',
  'See https://example.com/docs/a.md, `https://example.com/src/a.ts` and [`src/a.ts`](https://example.com/src/a.ts).',
  'Call `GET /api/users`, `/api/v1/orders/:id`, `/sitemap.xml` and the `api/health` endpoint.',
  'Type `/review` or `/project:deploy`.',
  'Work on `feature/login`, from `origin/main`. Name the branch `docs/update-readme`.',
  'CI/CD, and/or, I/O, client/server, src/test split, TCP/IP and `application/json`.',
  'Avoid noise from `console.log`, `process.env`, `res.json`, `response.json()`, `os.path` and `self.config`.',
  'Runs on Node.js, `Node.js` and Deno/Node.js.',
  'Types are in `@types/node`, and parts in `@shop/ui` and `@radix-ui/react-dialog`. Ask @octocat or a@example.com.',
  'Import `github.com/pkg/errors`, `net/http`, `crate::db::Pool`, `@/lib/utils.ts`, `~/lib/a.ts` or `next/link`.',
  'Settings are in `~/.config/shop/config.toml`, `/etc/shop/shop.yaml` and `C:\\shop\\a.json`.',
  'Look in `dist/index.js`, `generated/types.ts`, `src/keys.secret.json`, `node_modules/` and `.env`.',
  'State is kept in `data/state.json`.',
  'Create `src/plugins/audit.ts`, then add `src/plugins/audit.test.ts`.',
  'Copy the defaults to `config/site.yaml`.',
  '### Adding a new page\n\n1. Put the view in `src/pages/about.tsx`',
  'One file for each table (e.g. `src/db/orders.ts`).',
  '`src/old.ts` was renamed to `src/index.ts`.',
  '`src/old.ts` → `src/index.ts`',
  'The client (formerly `src/db.ts`) is `src/db/client.ts`. There is no `src/utils/`.',
  'If `docs/notes.md` exists, read it.',
  'The upstream repository has `src/core.c`, and `other-project/src/main.rs` calls it.',
  `An example layout:\n\n${block('src/', '├── index.ts', '└── cart.ts')}`,
  block('my-plugin/', '├── plugin.json', '└── hooks/', '    └── start.sh'),
  block('Request', '├── parse', '│   └── check the body', '└── reply'),
  block(
    'shop/',
    '├── src/',
    '│   ├── index.ts   # starts here,',
    '│   │              and.ts goes on',
    '│   └── ...',
    '└── dist/',
  ),
  '### packages/ui\n\nSee `src/parts/Button.tsx`.',
  '- `packages/ui/`\n  - `parts/Button.tsx`\n  - run `npm run story`',
  'See `client.ts` and `Button.tsx`.',
  block('cd api', 'python shopapi/main.py > out/report.txt', 'uvicorn shopapi.main:app', 'python -m pytest'),
  block('mkdir src/extra', 'touch src/extra/a.ts', 'tsx src/extra/a.ts'),
  block('git clone https://example.com/shop.git', 'cd shop', 'npm install', 'npm test', 'npm run <script>'),
  'Run `bun run scripts/seed.ts`, `bun test`, `pnpm install`, `pnpm tsc`, `yarn vitest` or `npm run db:seed -- --all`.',
  'Run `npm run deploy --if-present` and `pnpm -r story`.',
  'Run `make`, `make -j 4 check`, `make lint-go PORT=1`, `just s` or `just serve 8080`.',
  block('make sure that it builds', 'just do it'),
  '```ts\nimport { a } from "./src/missing.ts"; // React 16\n```',
  'React 18, React 18.3, React 16+, React >=17, Next.js 14.x, TypeScript 5.6, `express@^4.0.0` and pg 7.1.',
  'Node 22, Node.js 18 or later, Python 3.10–3.12, Python 3.10+, Pydantic 2.0, FastAPI 0.115, Go 1.22, Rust 2021.',
  'We moved from React 17. Do not use Next.js 12 patterns. Since React 16.8 there are hooks.',
  'The next 3 steps go 2 levels deep. Express (3000) is the port. React: 2 rules. Express 404 handlers come last.',
  'We use Drizzle, Tailwind and Vitest, and not Prisma. Prefer Vitest over Jest. Never use `moment`.',
  'Use the Angular commit style. Use words that express intent, and react to review at the moment it comes.',
  'We use `camelCase` for names, we use `main` for releases, and we use `pnpm` to install.',
  'Use the `node:fs` module, the `internal` package and the `pathlib` library.',
  'Sessions are in Redis 7, keyed by UUID v4. Next.js 14 is incompatible with React 19.',
  'Import from `db/client.js`. A `Tab.ts` file holds one tab.',
  'Use a query library (Prisma, Knex, etc.).',
  'Tick off each item in `tasks.md`. The site answers at `login.php`. Pictures land in `docs/screenshots/`.',
  'Tests end in `.test.ts` (`cart.test.ts`). Ask "what does @src/cart.ts do?"',
  'The site has `_includes/footer.html`, and the registry `lib/pins.rb`.',
  '```ts#serve.ts\nserve();\n```\n\nStart it with `bun ./serve.ts`. It matches `node.*src/serve.ts`.',
  'Debug with Redux DevTools.',
  block('src/', '├── index.ts', '├── *.feature', '└── changes/', '    └── [change]/'),
  'Do not run `npm run deploy`.',
  'Do not add `*.orig` or `src/**/*.js` files.',
  'See `src/kept-on-purpose.ts`. <!-- drift-ignore -->',
  `<!-- drift-ignore -->\n${block('src/', '├── index.ts', '└── later.ts')}`,
  '<!-- `src/commented.ts` -->',
];

const found = new Map<string, { type: string; description: string }[]>();

// One document with a section for each case, so that git runs once.
beforeAll(async () => {
  const texts = [...DRIFT.map(([text]) => text), ...NOT_DRIFT];
  const sections = texts.map((text) => `## Part\n\n${text}\n`);
  const project = new Scratch({ ...PROJECT, 'CLAUDE.md': sections.join('\n') });
  const [{ issues }] = await checkDrift(project.root).finally(() => project.remove());
  let first = 1;
  for (const [index, section] of sections.entries()) {
    const next = first + section.split('\n').length;
    found.set(
      texts[index],
      issues.filter(({ line }) => line >= first && line < next),
    );
    first = next;
  }
});

describe('drift', () => {
  test.each(DRIFT)('%s', (text, type, subject) => {
    expect(found.get(text)).toMatchObject([{ type, description: expect.stringContaining(subject) }]);
  });
});

describe('no drift', () => {
  test.each(NOT_DRIFT)('%s', (text) => {
    expect(found.get(text)).toEqual([]);
  });
});

import { expect, test } from 'vitest';
import { checkDrift } from '../../src/drift/check.ts';
import { repo } from '../support/repo.ts';
import { block, testTexts } from './sections.ts';

const PROJECT = {
  'package.json': JSON.stringify({
    packageManager: 'pnpm@9.12.0',
    bin: { shopctl: 'src/index.ts' },
    scripts: { build: 'tsc', docs: 'npx typedoc' },
    dependencies: { react: '^18.3.1', 'vue-router': '^4.0.0', openai: '^5.0.0' },
    devDependencies: { lefthook: '^1.0.0', 'vite-plus': '^0.1.0' },
  }),
  'pyproject.toml': '[project]\nname = "shop"\ndependencies = ["fastapi"]\n[dependency-groups]\ndev = ["pytest"]\n',
  'Cargo.toml': '[package]\nname = "engine"\nrust-version = "1.78"\n',
  'go.mod': 'module example.com/shop\n\ngo 1.22\n\nrequire golang.org/x/crypto v0.30.0\n',
  Makefile: 'build:\n\techo\ntest/unit:\n\techo\n',
  'Taskfile.yml':
    'includes:\n  ops: ./ops.yml\n' +
    'tasks:\n  lint:fix:\n    aliases: [lf]\r\tfmt: go fmt\r\n  "plan-*":\n    aliases:\n      - pl\n',
  'manual/Makefile': '%:\n\techo\n',
  '.gitignore': '*.xml\n!db/*.xml\n/shop/local_settings.py\n',
  'index.html': '<script src="https://example.com/d3/7.js"></script>',
  'shop/__init__.py': '',
  'shop/main.py': 'import yaml, pandas',
  'src/index.ts': "import { z } from 'zod';\n",
  'src/store.ts': "save('results.json');",
  'lib/a.ts': '',
  'build.rs': '',
  'db/warnings.cmake': '',
  'src/auth/login.ts': '',
  'src/auth/logout.ts': '',
  'core/src/main/Parser.java': '',
  'src/components/Button.tsx': '',
  'tests/a.test.ts': '',
  'db/seed.sql': '',
  'internal/a.go': '// Serves index.ts',
};

const DRIFT = [
  ['Run `task site:build` and `task ops:up`.', 'dead-rule', 'The task `site:build`'],
  [block('./gradlew test'), 'stale-path', 'gradlew'],
  [block('dotnet test tests/Shop.Tests.csproj'), 'stale-path', 'Shop.Tests.csproj'],
  ['Tasks are defined in `Makefile.toml`.', 'stale-path', 'Makefile.toml'],
  ['Run `task dev`.', 'dead-rule', 'The task `dev`'],
  ['```mermaid\ngraph TD\n  click A "./src/hooks/CLAUDE.md" "Open"\n```', 'stale-path', 'src/hooks/CLAUDE.md'],
  ['The entry point for new adapters is `src/llm/`.', 'stale-path', 'src/llm/'],
  ['Managed via `.tool-versions`.', 'stale-path', '.tool-versions'],
  ['- **Screen.tsx** draws the canvas of the first scene and handles what the player does', 'stale-path', 'Screen'],
  ['<stack>\nBuilt with [React](https://example.com/react) v17.\n</stack>', 'wrong-version', 'React 17'],
  ['  <stack> \nThe UI is React 16.\n</stack>\t', 'wrong-version', 'React 16'],
  ['Packages: pnpm 8', 'wrong-version', 'pnpm 8'],
  ['Colour output uses the `chalk` library', 'dead-rule', 'chalk'],
  [block('python shop/main.py --config src/big.yaml'), 'stale-path', 'src/big.yaml'],
  [block('docker compose -f docker/compose.dev.yml up'), 'stale-path', 'compose.dev.yml'],
  ['Warnings are set in `db/Flags.cmake`.', 'stale-path', 'Flags.cmake'],
  ['| Path | Job |\n| - | - |\n| `shop/` | API |\n| `db/` | Seeds |\n| `zod/` | Schemas |', 'stale-path', 'zod/'],
  ['In `src/auth/`:\n\n- `login.ts`: in\n- `logout.ts`: out\n- `store.ts`: sessions', 'stale-path', 'store.ts'],
  [
    '### Examples\n\n- `src/index.ts`: a start\n- `src/store.ts`: state\n- `src/undo.ts`: undo',
    'stale-path',
    'undo.ts',
  ],
  ['- `src/intro.ts`: Refactored scene', 'stale-path', 'intro.ts'],
  ['When writing a parser: `src/parser.ts`', 'stale-path', 'parser.ts'],
  ['Tools are in `/lib/tools/`.', 'stale-path', 'lib/tools/'],
  ['### Layout\n\nSupport is in `db/`, `shop/` and `pandas/`.', 'stale-path', 'pandas/'],
  [block('go test ./billing'), 'stale-path', 'billing'],
  ['### Dependencies\n\n- **github.com/spf13/viper**: settings', 'dead-rule', 'viper'],
  ['### Dependencies\n\n- `go.uber.org/zap`: logs', 'dead-rule', 'zap'],
  ['We use Zod for validation.', 'dead-rule', 'Zod'],
  ['State: Redux Toolkit', 'dead-rule', 'Redux Toolkit'],
  ['Forms are built with React Hook Form.', 'dead-rule', 'React Hook Form'],
  ['Prisma is our ORM.', 'dead-rule', 'Prisma'],
  ['The CLI is built with Click.', 'dead-rule', 'Click'],
  ['Routing is done with the Chi router.', 'dead-rule', 'Chi'],
  ['### Tech stack\n\n- React\n- Framer Motion\n- PostgreSQL', 'dead-rule', 'Framer Motion'],
  ['### Stack\n\n| Layer | Choice |\n| - | - |\n| Dates | dayjs |\n| Hosting | Vercel |', 'dead-rule', 'dayjs'],
  ['Key libraries: `react`, `p-retry`.', 'dead-rule', 'p-retry'],
  ['Use `@tanstack/react-table` for tables.', 'dead-rule', '@tanstack/react-table'],
  ['Logging uses `github.com/sirupsen/logrus`.', 'dead-rule', 'logrus'],
  ['상태 관리는 Zustand를 사용합니다.', 'dead-rule', 'Zustand'],
  [block("import log from 'loglevel';", "import fs from 'fs';", "import a from '@/a';"), 'dead-rule', 'loglevel'],
  [block('import os', 'import structlog'), 'dead-rule', 'structlog'],
  [block('use std::io;', 'use serde::Serialize;'), 'dead-rule', 'serde'],
  [block('from shop.main import app', 'from shop.billing import rate'), 'dead-rule', 'shop.billing'],
  ['Jobs are in `shop.workers.queue`, and the app is `shop.main.app`.', 'dead-rule', 'shop.workers.queue'],
  ['The `invoices` module calls the `auth` module.', 'dead-rule', 'invoices'],
  ['Run `cargo run --bin migrator`.', 'dead-rule', 'migrator'],
  ['This is a React 17 app.', 'wrong-version', 'React 17'],
  ['We are on version 16 of React.', 'wrong-version', 'React 16'],
  ['React 버전: 17', 'wrong-version', 'React 17'],
  ['MSRV is 1.65.', 'wrong-version', 'MSRV 1.65'],
  ['- **openai** 4.2.0', 'wrong-version', 'openai 4.2.0'],
  ['```json\n{\n  "react": "^17.0.2"\n}\n```', 'wrong-version', 'react 17.0.2'],
  ['| `yarn clean` | Removes what is no longer needed |', 'dead-rule', 'clean'],
  ['Run `npm\u00a0run\u00a0audit`.', 'dead-rule', 'audit'],
  ['`npm run seed` will fill the database.', 'dead-rule', 'seed'],
  ['Run the `typecheck` script, then run make build.', 'dead-rule', 'typecheck'],
  ['### Adding a new route\n\nAfterwards, run `npm run openapi`.', 'dead-rule', 'openapi'],
  [block('python -m pylint shop'), 'dead-rule', 'pylint'],
  ['### Adding a new route\n\n1. Create `src/a.ts`\n2. Register it in `src/router.ts`', 'stale-path', 'router.ts'],
  ['- `src/retry.ts`: retries a request that was dropped, if needed', 'stale-path', 'retry.ts'],
  ["Don't import from `src/db.ts` directly.", 'stale-path', 'db.ts'],
  ['The entry point is server.ts.', 'stale-path', 'server.ts'],
  ['Routes are in `/src/routes/api.ts`.', 'stale-path', 'api.ts'],
  ['State lives in `src/store/`.', 'stale-path', 'src/store/'],
  ['Copy `.env.example` to `.env`.', 'stale-path', '.env.example'],
  ['라우터는 src/routes/index.ts에 있습니다.', 'stale-path', 'src/routes/index.ts'],
  ['### Folders\n\n- `shop/`: the API\n- `workers/`: jobs', 'stale-path', 'workers/'],
  [block('npx tsc', 'pytest tests/test_orders.py'), 'stale-path', 'test_orders.py'],
  [block('forge check src/auth/token.ts'), 'stale-path', 'src/auth/token.ts'],
  ['### Adding a new route\n\nDefine its type in `src/types.ts`.', 'stale-path', 'src/types.ts'],
  ['### Parts\n\n- `shop/`: the API\n- `db/`: seeds\n- `pandas/`: reports', 'stale-path', 'pandas/'],
  ['See go.mod and PLANS.md.', 'stale-path', 'PLANS.md'],
  ['Run `make test/unit` and `make test/slow`.', 'dead-rule', 'test/slow'],
  ['Run `make serve`.', 'dead-rule', 'serve'],
  ['- `/internal/compiler/`: queries', 'stale-path', 'internal/compiler'],
  ['Keep `db/seed.sql` and `db/rows.xml` in step.', 'stale-path', 'db/rows.xml'],
  ['The parts of `src/` are `auth/` and `billing/`.', 'stale-path', 'billing/'],
  ['A React 16/Bulma theme.', 'wrong-version', 'React 16'],
  ['Formats are in `internal/output/`.', 'stale-path', 'internal/output/'],
  ['Routes are defined in `routes/index.ts`.', 'stale-path', 'routes/index.ts'],
  ['Rendering: `react`, `tiny-motion`', 'dead-rule', 'tiny-motion'],
  ['### Parts\n\n- `react`: views\n- `openai`: chat\n- `hyperid`: ids', 'dead-rule', 'hyperid'],
  [block('go test ./internal/billing/... ./...'), 'stale-path', 'internal/billing'],
  [block('src/', '├─ index.ts', '└─ output.ts  # Output formatting'), 'stale-path', 'src/output.ts'],
  [block('src/', '├── index.ts', '└── login.ts'), 'stale-path', 'src/login.ts'],
  [block('📁 src', ' ┣ 📂 auth', ' ┃ ┗ 📜 session.ts', ' ┗ 📜 index.ts'), 'stale-path', 'src/auth/session.ts'],
  [block('+-- src', '|   +-- index.ts', '|   \\-- jobs', '+-- go.mod'), 'stale-path', 'src/jobs'],
  [block('/src', '  /auth', '  /models', '  /components'), 'stale-path', 'models'],
];

const NOT_DRIFT = [
  'See `db/v_YYMMDD.sql`.',
  '### Grids (if using MUI)\n\nWe use MUI.',
  block('task lint:fix', 'task lf', 'task fmt', 'task -d site dev', 'task plan-dev', 'task pl', 'task --list'),
  '```mermaid\ngraph TD\n  click A "./src/index.ts"\n  click B "https://example.com/a.md"\n```',
  'Shims map React 17 -> 18.',
  'When adding tests:\n\n- We use Jest',
  'Recreate `src/adapter.ts`.',
  '`src/porter.ts` would convert them.',
  `Each module follows this layout:\n\n${block('src/auth/', '├── login.ts', '├── logout.ts', '└── ports.ts')}`,
  block('src/', '├── index.ts', '├── os.Logger (system log)', '└── sdk/   # downloaded'),
  'It is the default in React v19+.',
  'Forms: `formik`は使用せず',
  'Keep `src/**.tsx` small.',
  'It was promoted from `internal/config.go`.',
  '`src/Errors.ts` split into two.',
  'Use black through ruff, and pytest.',
  block('from shop.myprovider import MyProvider'),
  '| Skill | Keywords |\n| --- | --- |\n| Testing | `jest`, `react` |',
  'Extraído de `src/billing.ts`.',
  '### 已删除文件\n\n- `src/cart.ts`',
  '`src/handlers/` is empty.',
  '| 1 | Parse (`src/parser.ts`) | Pending |',
  'Implement `src/parser.ts`.',
  'Name tests well: `src/tax.test.ts`',
  'Tests go in `tests/toolname.test.ts`.',
  'See docs.rs',
  'See `rustup.rs` and `bun.sh`.',
  'Built with `cargo-component`.',
  'Package: `acme:react@0.0.1`',
  'React 16 から移行した。',
  'Applies to: *.{sql,prisma}',
  'Offer Jest only if requested; we use Jest then.',
  block('<module>/', '├── login.ts', '├── logout.ts', '└── ports.ts'),
  '<good-example>\nSee `src/cart.ts`.\n</good-example>',
  '`src/reports.ts` 파일을 새로 만든다.\n\n原 `internal/model/` 已迁移到 `db/`。',
  `### What \`shop init\` generates\n\n${block('site/', '├── src/', '│   └── server.ts', '└── package.json')}`,
  '- For plotly: return the figure',
  'Under React 15 we used mixins.',
  '### Files\n\n| File | Job |\n| - | - |\n| `src/index.ts` | Charts from `results.json` |',
  'Settings are in `db/seed.sql` or `src/settings.yaml`.',
  'Settings are in `local_settings.py`.',
  '- `+layout.svelte` wraps a page\n- `Story.tsx` files are for the manual',
  'Are the routes in `src/routes/`?',
  'See `tests/mywidget.test.ts` and `db/coverage.html`.',
  '严禁出现 `src/utils.ts`。路由在 `src/index.ts`（非 `src/routes/`）。',
  '### 反模式\n\n- `src/util/`',
  'Por exemplo:\n\n- `src/stripe/`',
  '| Name | Example |\n| - | - |\n| Entry | `src/shop.ts` |',
  '**src/commands.ts**:\n```ts\nexport const all = [];\n```',
  'See `core/Parser.java`.',
  block('src/', '└── index.ts', '// ❌ Bad', 'src/', '└── everything.ts'),
  block('shop (binary)', '└── db', '    └── internal', '        └── tests'),
  'It works with many frameworks (React, Vue, Svelte).',
  '### Knowledge\n\n- **Desktop:** Electron',
  'Paste avoids KEY_V, and is done with the AWS SDK for Go v2.',
  '- **Auth**: bcrypt',
  '### Dependencies\n\n- `golang.org/x/crypto/argon2`: hashes\n- `example.com/shop/pkg/events`: events',
  'Run `pnpm shopctl` or `just package=shop command`.',
  'We use Oxlint.',
  'We use Pydantic for models, pandas for reports, D3.js for charts and TypeDoc for the manual.',
  'Click the button. Requests go through the proxy. Types come with `@types/node`.',
  'Install `@acme/cli` globally. Libraries: only the stdlib (`textwrap`, `shlex`).',
  '### Libraries\n\n- Gin\n- Cobra\n- Viper\n- GORM\n- testify\n- zerolog',
  'Redux는 사용하지 않습니다. `src/legacy.ts`는 삭제되었습니다. `src/fresh.ts` 파일을 생성하세요.',
  block('// Bad', "import moment from 'moment';"),
  `With the following \`frontend.tsx\`:\n\n${block("import { render } from 'preact';")}`,
  '| Runtime | React 17 | React 18 |\n\nSkip hooks with `LEFTHOOK=0`.\n\n| Added to Vue Router | ~263 |',
  'Use `Bun.sql` for queries, and Leaflet.js-style names. This Agents.md is for agents.',
  '### Branches\n\n- `docs/*`: manuals\n- `feat/`: features',
  'In `~/.config/shop/`:\n\n- `profiles.yaml`: accounts',
  '- Audits land in `release/audit_YYYY/`\n  - `summary.md`: the result',
  '- `feature/`: new work',
  '### Adding a new route\n\nPut it in `src/orders.ts`.',
  'Edit `src/pages/[File].tsx`, in `src/FUNCTION-NAME/`.',
  'Dumps in `db/dumps/` are in `.gitignore`.',
  'We need React 18. On React 17 it fails.',
  'Run `node .indexer/run.cjs`.',
  block('cd manual && make html'),
  'The repair is run just before each call.',
  '- [ ] `docs/scaling.md`: benchmarks',
  'Save the plan to `docs/plan-of-work.md`. Keep to `docs/plan-of-work.md`.',
  'It finds the real working folder by looking for the files that the generator leaves behind (`provider.ts`).',
  block('# Run a single test', 'pytest tests/test_anything.py'),
  block('src/', '├── index.ts# The entry', '└── plugins/  # (kept for future use)'),
  '### Held-back majors\n\n- `react` 19',
  block('src/', '└── index.ts', '', 'export/  # (generated)', '├── go.mod', '└── prompts.md'),
  'The compiler that we hope to turn on one day for all of these screens needs React 19 to work at all.',
  block('src/', 'go.mod', '*.log', 'samples/'),
  '<laravel-boost-guidelines>\n\nTests live in `tests/Browser/`.\n\n</laravel-boost-guidelines>',
  '<!-- BEGIN BEADS -->  \n\nSee `src/beads.ts`.\n\n <!-- END BEADS --> ',
];

testTexts(PROJECT, DRIFT, NOT_DRIFT);

test("a tool's manual, or a guide with no code beside it, is about other projects", async () => {
  const text = 'See `src/a.ts`, `src/b.ts`, `src/c.ts` and `src/d.ts`.\n';
  const folders = ['', '.taskmaster/', 'skills/test/', 'guide/', 'web/'];
  const project = repo({ 'web/main.ts': '', ...Object.fromEntries(folders.map((each) => [`${each}CLAUDE.md`, text])) });
  const reports = await checkDrift(project.root);
  expect(reports.filter(({ issues }) => issues.length > 0).map(({ file }) => file)).toEqual([
    'CLAUDE.md',
    'web/CLAUDE.md',
  ]);
});

test('a sample project says nothing of versions, and is not what a diagram of output shows', async () => {
  const project = repo({
    'CLAUDE.md': `We make React 19 sites.\n\n${block('site/', '├── index.html', '├── main.js', '└── INSTALL.md')}\n`,
    'examples/one/package.json': '{ "dependencies": { "react": "^18.0.0" } }',
    'examples/one/index.html': '',
    'examples/one/main.js': '',
  });
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [] }]);
});

test('a short file in which every claim is stale gets every finding', async () => {
  const lines = [
    'The parser is `lib/parser.py`.',
    'Fixtures: `data/fixtures.json`',
    'Models go in `models/`.',
    'Run `npm run dev` on React 16.',
    'Stack: Redux, Axios, Lodash, Prisma, Express, Zod',
    block('src/', '├── api/', '└── main.ts'),
  ];
  const project = repo({ 'CLAUDE.md': lines.join('\n\n'), 'package.json': PROJECT['package.json'] });
  const [{ issues, severity }] = await checkDrift(project.root);
  expect(issues.map(({ line }) => line)).toEqual([1, 3, 5, 7, 7, 9, 9, 9, 9, 9, 9, 12]);
  expect(severity).toBe('high');
});

test('a diagram of a folder that was renamed is not laid over its new name', async () => {
  const project = repo({ 'CLAUDE.md': block('src/', '├── a.ts', '└── b.ts'), 'core/a.ts': '', 'core/b.ts': '' });
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [{ description: '`src/` does not exist' }] }]);
});

test("a folder's own file does not answer to the manifest of its neighbour", async () => {
  const text = 'Made with React 17.';
  const project = repo({ 'CLAUDE.md': text, 'notes/CLAUDE.md': text, 'web/package.json': PROJECT['package.json'] });
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [{ type: 'wrong-version' }] }, { issues: [] }]);
});

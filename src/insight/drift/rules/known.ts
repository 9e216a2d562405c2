import { packageKey } from '../repository/dependencies.ts';
import type { Ecosystem } from '../repository/manifests.ts';

/** A name that is recognised in plain prose. Any other counts only where the text calls it a package, or git knew it. */
export interface Known {
  ecosystem: Ecosystem;
  isTool: boolean;
}

const LIBRARIES: Record<Ecosystem, string> = {
  npm: `React Vue Angular Svelte Nuxt Express Fastify Koa Hono NestJS Redux Zustand MobX Jotai Recoil Pinia Vuex
    Prisma Drizzle TypeORM Sequelize Mongoose Knex Axios Lodash Moment date-fns Zod Yup Joi jQuery RxJS
    Tailwind TailwindCSS styled-components Socket.IO Winston Pino Formik SWR Puppeteer BullMQ yargs tRPC Electron`,
  python: `Django Flask FastAPI SQLAlchemy Alembic Pydantic Celery NumPy pandas SciPy httpx aiohttp Typer Streamlit
    LangChain TensorFlow Matplotlib structlog Loguru boto3 marshmallow`,
  cargo: 'Tokio Serde clap anyhow thiserror Axum Actix actix-web reqwest Diesel Rayon ratatui',
  go: 'Gin Cobra Viper GORM testify logrus zerolog zap',
};

const TOOLS: Partial<Record<Ecosystem, string>> = {
  npm: `ESLint TSLint Prettier Biome Stylelint Jest Vitest Mocha Jasmine Karma Cypress Playwright webpack Rollup Vite
    Gulp Grunt Husky Lerna Storybook nodemon`,
  python: 'Black Ruff flake8 pylint isort mypy Pyright tox nox pytest',
};

/** Names that are also plain English, and count only with a capital in mid-sentence or as code. */
export const ALSO_ENGLISH = new Set(
  'react express moment black prettier next go node rust angular recoil drizzle grunt rollup zap electron'.split(' '),
);

/** In prose, a version after one of these is that of a server or a standard, not of the package with its name. */
export const ALSO_SERVICE = new Set(
  `redis mongodb postgres mysql sqlite sqlite3 mariadb elasticsearch neo4j kafka clickhouse minio docker kubernetes openai
  anthropic stripe uuid openapi swagger oauth jsonschema semver yaml toml http json mcp bun`.split(/\s+/),
);

/** How prose names a package whose own name is different. */
export const ALIASES = new Map([
  ['tailwind', 'tailwindcss'],
  ['golang', 'go'],
  ['msrv', 'rust'],
  ['angular', 'angularcore'],
  ['nest', 'nestjscore'],
  ['sveltekit', 'sveltejskit'],
  ['reactrouter', 'reactrouterdom'],
  ['reactquery', 'tanstackreactquery'],
  ['tanstackquery', 'tanstackreactquery'],
  ['materialui', 'muimaterial'],
  ['mui', 'muimaterial'],
  ['antdesign', 'antd'],
  ['reduxtoolkit', 'reduxjstoolkit'],
  ['exposdk', 'expo'],
  ['pytorch', 'torch'],
  ['biome', 'biomejsbiome'],
  ['playwright', 'playwrighttest'],
]);

export const KNOWN = new Map([...entriesOf(LIBRARIES, false), ...entriesOf(TOOLS, true)]);

function entriesOf(lists: Partial<Record<Ecosystem, string>>, isTool: boolean): [string, Known][] {
  const ecosystems: Ecosystem[] = ['npm', 'python', 'cargo', 'go'];
  return ecosystems.flatMap((ecosystem) => {
    const names = lists[ecosystem]?.split(/\s+/) ?? [];
    return names.map((name): [string, Known] => [packageKey(name), { ecosystem, isTool }]);
  });
}

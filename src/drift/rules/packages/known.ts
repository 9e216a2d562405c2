import { words } from '../../read/phrases.ts';
import { packageKey } from '../../repository/dependencies.ts';
import type { Ecosystem } from '../../repository/manifests.ts';

/** A known name is recognised in plain prose. Any other counts only where the text shows it to be a package. */
interface Known {
  ecosystem: Ecosystem;
  isTool: boolean;
}

// Spelling is free, since names are compared by `packageKey`: `react-hook-form` stands for "React Hook Form" too.
const LIBRARIES: Record<Ecosystem, string> = {
  npm: `react vue angular svelte sveltekit nuxt next gatsby remix astro preact electron expo jquery htmx
    express fastify koa hono hapi nestjs elysia trpc apollo urql socket.io bullmq helmet passport multer morgan
    redux redux-toolkit redux-saga zustand mobx jotai recoil valtio xstate pinia vuex immer rxjs swr
    react-query tanstack-query tanstack-router tanstack-table react-router vue-router react-hook-form formik
    prisma drizzle typeorm sequelize mongoose knex kysely dexie ioredis better-sqlite3
    axios ky got superagent node-fetch undici lodash ramda moment dayjs luxon date-fns nanoid clsx
    zod yup joi valibot ajv class-validator jsonwebtoken bcryptjs next-auth i18next next-intl
    tailwind tailwindcss styled-components emotion bootstrap daisyui material-ui mui chakra mantine ant-design antd
    radix headless-ui vuetify element-plus framer-motion gsap lucide recharts chart.js d3 echarts three leaflet
    winston pino bunyan puppeteer cheerio sharp nodemailer handlebars chokidar execa
    commander yargs oclif inquirer chalk ink msw supertest sinon chai enzyme testing-library react-testing-library
    firebase sonner wagmi viem ethers nativewind next-themes better-auth vue-i18n react-markdown happy-dom jsdom keyv
    shiki cmdk nuqs superjson jszip node-cron gray-matter fs-extra react-dropzone react-window electron-updater`,
  python: `django flask fastapi starlette litestar sanic tornado uvicorn gunicorn streamlit gradio jinja2
    sqlalchemy sqlmodel alembic peewee psycopg2 asyncpg pymongo celery dramatiq apscheduler boto3
    pydantic marshmallow attrs passlib pyjwt pyyaml requests httpx aiohttp beautifulsoup scrapy tenacity
    numpy pandas polars scipy scikit-learn pytorch tensorflow keras xgboost matplotlib seaborn plotly pillow
    langchain langgraph click typer rich textual tqdm structlog loguru hypothesis
    fastmcp litellm chromadb lancedb yfinance sentence-transformers aiosqlite pypdf2 pdfplumber openpyxl
    python-docx python-dotenv pydantic-settings uvloop testcontainers pytest-asyncio`,
  cargo: `tokio async-std serde serde_json bincode clap structopt anyhow thiserror eyre miette tracing env_logger
    axum actix actix-web rocket hyper tonic reqwest diesel sqlx rusqlite sea-orm rayon crossbeam parking_lot
    dashmap once_cell lazy_static itertools chrono ratatui crossterm egui bevy tauri proptest criterion insta rstest divan mockall pyo3 winit wgpu
    wasm-bindgen tower-http indexmap async-trait wiremock`,
  go: `gin echo fiber chi gorilla cobra viper gorm pgx testify gomock ginkgo gomega logrus zerolog zap
    bubbletea lipgloss fsnotify afero godotenv`,
};

const TOOLS: Partial<Record<Ecosystem, string>> = {
  npm: `eslint tslint oxlint prettier biome stylelint commitlint knip jest vitest mocha jasmine karma cypress playwright
    webpack rollup vite parcel esbuild tsup babel gulp grunt husky lefthook lint-staged lerna turborepo storybook typedoc
    nodemon ts-node electron-builder vitepress tsdown oxfmt hardhat autoprefixer`,
  python: 'black ruff flake8 pylint isort yapf autopep8 bandit mypy pyright tox nox pytest sphinx mkdocs',
};

export const KNOWN = new Map([...toEntries(LIBRARIES, false), ...toEntries(TOOLS, true)]);

/** A name that is also a plain word counts only as code, or with a capital where a library's name would stand. */
export const ALSO_ENGLISH = words(`react angular next remix express helmet passport morgan apollo recoil drizzle got
  moment emotion bootstrap radix three leaflet sharp commander chalk ink enzyme electron expo black prettier grunt rollup
  parcel karma tornado requests click rich textual tenacity hypothesis pillow attrs bandit sphinx tracing warp rocket
  hyper tonic criterion insta echo fiber gorilla chi zap go node rust day chart nest`);

/** In prose, a version after one of these is that of a server or a standard, not of the package with its name. */
export const ALSO_SERVICE =
  words(`redis mongodb postgres mysql sqlite sqlite3 mariadb elasticsearch neo4j kafka clickhouse
  rabbitmq nats consul vault etcd temporal firebasefunctions minio docker kubernetes openai anthropic stripe uuid openapi swagger oauth oauth2 cors jwt websocket jsonschema semver yaml toml http json mcp bun`);

/** What is part of a language, or installed on the machine, is in no manifest. */
export const UNDECLARED = words(`std core alloc os sys re json http fs path time asyncio logging typing pathlib sqlite3
  unittest argparse crypto dataclasses subprocess collections functools datetime tkinter venv testing context slog
  errors fmt sync internal main fetch node npm npx pnpm yarn bun deno nvm python python3 pip pipx uv uvx poetry conda
  cargo rustc rustup rustfmt clippy go gofmt golangci-lint make just cmake gcc clang git gh jq rg curl bash tmux ffmpeg
  docker docker-compose kubectl mise pre-commit`);

/** A project takes one of each group, so a sentence with two is about others. */
export const RIVALS = [
  'react vue svelte angular',
  'django flask fastapi',
  'express fastify koa hono',
  'zod valibot yup joi',
].map(words);

/** Prose has these names for packages whose own names are different. */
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
  ['tanstackrouter', 'tanstackreactrouter'],
  ['tanstacktable', 'tanstackreacttable'],
  ['reacttestinglibrary', 'testinglibraryreact'],
  ['materialui', 'muimaterial'],
  ['mui', 'muimaterial'],
  ['antdesign', 'antd'],
  ['reduxtoolkit', 'reduxjstoolkit'],
  ['exposdk', 'expo'],
  ['pytorch', 'torch'],
  ['biome', 'biomejsbiome'],
  ['playwright', 'playwrighttest'],
  ['turborepo', 'turbo'],
]);

/** A provider is a package that brings the library with it, or that the library has become. */
export const PROVIDERS = new Map(
  Object.entries({
    react: 'next expo gatsby',
    reactdom: 'react',
    vue: 'nuxt vitepress',
    vuerouter: 'nuxt',
    vite: 'astro nuxt vitepress sveltekit viteplus',
    vitest: 'viteplus',
    oxlint: 'viteplus',
    oxfmt: 'viteplus',
    webpack: 'next reactscripts angular docusaurus',
    rollup: 'vite',
    esbuild: 'vite tsup tsx wrangler',
    babel: 'reactscripts expo jest',
    jest: 'reactscripts',
    eslint: 'reactscripts xo wordpress',
    prettier: 'wordpress',
    express: 'nest',
    pino: 'fastify',
    immer: 'reduxtoolkit reduxjs',
    framermotion: 'motion',
    tanstackquery: 'query',
    tanstacktable: 'table',
    tanstackrouter: 'router',
    radix: 'shadcn',
    pydantic: 'fastapi sqlmodel langchain openai mcp',
    starlette: 'fastapi mcp',
    uvicorn: 'fastapi',
    sqlalchemy: 'sqlmodel alembic',
    jinja2: 'flask fastapi',
    click: 'flask typer',
    rich: 'typer textual',
    numpy: 'pandas scipy torch tensorflow matplotlib scikit opencv',
    pandas: 'streamlit',
    keras: 'tensorflow',
    psycopg2: 'psycopg',
    beautifulsoup: 'bs4',
    pyright: 'basedpyright',
    bcrypt: 'crypto passlib',
    gomock: 'mock',
    hyper: 'axum reqwest',
  }).map(([name, providers]) => [name, providers.split(' ')]),
);

function toEntries(lists: Partial<Record<Ecosystem, string>>, isTool: boolean): [string, Known][] {
  const ecosystems: Ecosystem[] = ['npm', 'python', 'cargo', 'go'];
  return ecosystems.flatMap((ecosystem) => {
    const names = lists[ecosystem]?.split(/\s+/) ?? [];
    return names.map((name): [string, Known] => [packageKey(name), { ecosystem, isTool }]);
  });
}

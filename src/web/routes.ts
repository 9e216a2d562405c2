import { readFile } from 'node:fs/promises';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { messageOf, UsageError } from '../core/errors.ts';
import { featureNamed } from '../core/ids.ts';
import { withSuperseded } from '../core/machine/state.ts';
import { observe } from '../daemon/rpc/observe.ts';
import { readPackageFile } from '../files/package.ts';
import { readEntries } from '../journal/read.ts';
import { listArtifacts } from './artifacts.ts';
import { guard } from './guard.ts';
import { boardPage } from './pages/board.ts';
import { featurePage } from './pages/feature.ts';
import { type Page, renderPage } from './pages/layout.ts';
import { listPage } from './pages/list.ts';
import { addPage, errorPage, reportPage } from './pages/simple.ts';
import type { Site } from './site.ts';

const ASSETS = [
  ['page.css', 'text/css', 'config/web/theme.css', 'config/web/page.css'],
  ['page.js', 'text/javascript', 'config/web/page.js'],
  ['icon.svg', 'image/svg+xml', 'config/web/icon.svg'],
  ['idiomorph.min.js', 'text/javascript', 'dist/idiomorph.min.js'],
] as const;

const LARGEST_FORM_BYTES = 4 * 1024 * 1024;
/** Even when it is opened in a tab of its own, an artifact has no origin, runs nothing and loads nothing. */
const ARTIFACT_POLICY = "sandbox allow-downloads; default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/** The report brings its own policy, which allows its two scripts. */
const REPORT_POLICY = "sandbox allow-scripts; frame-ancestors 'self'";

interface Handlers {
  renderReport(): Promise<string>;
  act(form: unknown): Promise<string>;
}

export function createApp(site: Site, { renderReport, act }: Handlers): Hono {
  const app = new Hono();
  app.use(guard(site));
  const { live } = site;

  /** An open page asks again each second, and costs nothing while its revision stands. */
  const show = (path: string, build: (context: Context) => Page | Promise<Page>): unknown =>
    app.get(path, async (context) => {
      const revision = `"${live.revision}.${path === '/' ? live.stepsSeen : 0}"`;
      if (context.req.header('If-None-Match') === revision) return context.body(null, 304);
      return context.html(renderPage(site, await build(context), revision), 200, { ETag: revision });
    });
  const pageNumber = ({ req }: Context): number => Math.max(1, Number.parseInt(req.query('page') ?? '', 10) || 1);

  show('/', () => boardPage(site));
  show('/features', (context) => {
    const { group = '', find = '' } = context.req.query();
    return listPage(site, { group, find, page: pageNumber(context) });
  });
  show('/features/:id/:tab?', (context) => {
    const { id = '', tab } = context.req.param();
    return featurePage(site, { id, tab, page: pageNumber(context), attempt: context.req.query('attempt') });
  });
  show('/add', () => addPage(site));
  show('/report', () => reportPage(site));

  app.get('/report/page', async (context) =>
    context.html(await renderReport(), 200, { 'Content-Security-Policy': REPORT_POLICY }),
  );
  app.get('/artifact', (context) => sendArtifact(site, context));
  for (const [name, type, ...files] of ASSETS) {
    const text = files.map(readPackageFile).join('');
    app.get(`/${name}`, (context) => context.body(text, 200, { 'Content-Type': `${type}; charset=utf-8` }));
  }

  const onError = (context: Context): Response => context.text('That is too long for ctxd. Shorten it.', 413);
  app.post('/actions', bodyLimit({ maxSize: LARGEST_FORM_BYTES, onError }), async (context) =>
    context.text(await act(await context.req.json().catch(() => null))),
  );

  app.notFound((context) => context.html(renderPage(site, errorPage(site, 'There is no such page.')), 404));
  app.onError((error, context) => {
    const isBadInput = error instanceof UsageError;
    const message = isBadInput ? error.message : `${messageOf(error)}\nRun \`ctxd doctor\`.`;
    if (context.req.method === 'POST') return context.text(message, isBadInput ? 400 : 500);
    return context.html(renderPage(site, errorPage(site, message)), isBadInput ? 404 : 500);
  });
  return app;
}

async function sendArtifact({ project }: Site, context: Context): Promise<Response> {
  const { id = '', job, name } = context.req.query();
  const loaded = await observe(project);
  const { spec } = featureNamed(withSuperseded(loaded.state), id);
  const artifacts = listArtifacts(project, readEntries(project, loaded, spec.id));
  const artifact = artifacts.find((each) => each.jobId === job && each.name === name);
  if (!artifact?.isKept) throw new UsageError(`No such file of ${spec.id} is kept. Artifacts go with the logs.`);
  const fileName = encodeURIComponent(artifact.name.split('/').at(-1) ?? '').replaceAll("'", '%27');
  return context.body(new Uint8Array(await readFile(artifact.path)), 200, {
    'Content-Type': artifact.imageType ?? 'application/octet-stream',
    'Content-Disposition': `${artifact.imageType ? 'inline' : 'attachment'}; filename*=UTF-8''${fileName}`,
    'Content-Security-Policy': ARTIFACT_POLICY,
  });
}

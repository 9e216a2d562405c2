import { EventEmitter } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize, setFlagsFromString } from 'node:v8';
import { constants, gunzipSync, gzipSync } from 'node:zlib';
import { PGlite, types } from '@electric-sql/pglite';
import { createPostgresBackend, DEFAULT_SCHEMA, type PgPool, type PgQueryable, runMigrations } from 'bullmq';
import * as z from 'zod';
import { CtxdError, messageOf } from '../../core/errors.ts';
import { readPackageFile } from '../../files/package.ts';
import { cacheHome, type Project } from '../../files/project.ts';
import { replaceFile } from '../../files/write.ts';
import type { Server } from '../server.ts';

/** The defaults suit a real database; this one holds a job or two. */
const SETTINGS = [`search_path=${DEFAULT_SCHEMA}`, 'shared_buffers=2MB'];
const SMALLEST_LOG_SEGMENT = '--wal-segsize=1';

/** A template lists each path in the data directory, parents first, with its content; a folder has none. */
const Template = z.array(z.tuple([z.string(), z.instanceof(Uint8Array).nullable()]));
const Manifest = z.object({
  dependencies: z.object({ '@electric-sql/pglite': z.string() }),
  devDependencies: z.object({ bullmq: z.string() }),
});

/** template1 and template0 are two thirds of the files, and only CREATE DATABASE reads them. */
const UNUSED_DATABASES = /^base\/[14]\//;

/** Runs Postgres as WebAssembly in this process, under BullMQ's Postgres backend. */
export async function openEmbedded(project: Project, description: string): Promise<Server> {
  // Optimising Postgres's code doubles the CPU time of a start, and delays the exit by half a second.
  setFlagsFromString('--no-wasm-dynamic-tiering');
  setFlagsFromString('--no-wasm-tier-up');
  const dataDir = join(project.stateDir, 'queue');
  const database = await openFresh(dataDir).catch((error: unknown) => {
    throw new CtxdError(`Cannot start the embedded queue in ${dataDir}: ${messageOf(error)}. Run \`ctxd doctor\`.`);
  });
  const connection = createPool(database);
  return {
    backend: 'embedded',
    description,
    options: { connection: {} },
    createBackend: (queue, options, needs) => createPostgresBackend(queue, { ...options, connection }, needs),
    close: async () => {
      await database.close();
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

/** What an earlier daemon left in the folder is never opened, so it cannot matter how that daemon ended. */
async function openFresh(dataDir: string): Promise<PGlite> {
  if (!restoreTemplate(dataDir)) {
    const database = await openDatabase(dataDir);
    await runMigrations(asQueryable(database), DEFAULT_SCHEMA);
    await database.close();
    saveTemplate(dataDir);
  }
  return openDatabase(dataDir);
}

function openDatabase(dataDir: string): Promise<PGlite> {
  // BullMQ is written for node-postgres, which returns a bigint as text and takes JSON as text.
  const asJson = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  return PGlite.create({
    dataDir,
    initDbStartParams: [SMALLEST_LOG_SEGMENT],
    startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ['-c', setting])],
    parsers: { [types.INT8]: (text) => text },
    serializers: { [types.JSON]: asJson, [types.JSONB]: asJson },
  });
}

/** PGlite has one session, so every client of the pool is that session. Each BullMQ command is one statement. */
function createPool(database: PGlite): PgPool {
  const { query } = asQueryable(database);
  const clients = new Set<EventEmitter>();
  database.onNotification((channel, payload) => {
    for (const client of clients) client.emit('notification', { channel, payload });
  });
  const connect = async () => {
    const client = new EventEmitter();
    clients.add(client);
    return Object.assign(client, { query, release: () => clients.delete(client) });
  };
  return Object.assign(new EventEmitter().setMaxListeners(0), { query, connect, end: async () => {} });
}

function asQueryable(database: PGlite): PgQueryable {
  return {
    async query<Row>(sql: string, parameters: readonly unknown[] = []) {
      // Only `exec` takes several statements, as a migration has; only `query` takes parameters.
      const results = parameters.length > 0 ? [await database.query(sql, [...parameters])] : await database.exec(sql);
      const rows = (results.at(-1)?.rows ?? []) as Row[];
      return { rows, rowCount: results.at(-1)?.affectedRows || rows.length };
    },
  };
}

/**
 * Fills the folder with a migrated data directory, or leaves it empty and returns false. The template is one gzip file:
 * a rename publishes it whole, whoever else is writing it, and its checksum shows any damage.
 */
export function restoreTemplate(dataDir: string): boolean {
  rmSync(dataDir, { recursive: true, force: true });
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const template = readTemplate();
  for (const [path, content] of template ?? []) {
    if (content) writeFileSync(join(dataDir, path), content);
    else mkdirSync(join(dataDir, path));
  }
  return template !== null;
}

/** Keeps the data directory of a database that has been closed, for every later daemon on this machine. */
function saveTemplate(dataDir: string): void {
  const template: z.infer<typeof Template> = readdirSync(dataDir, { recursive: true, encoding: 'utf8' })
    .filter((path) => !UNUSED_DATABASES.test(path))
    .sort()
    .map((path) => [path, statSync(join(dataDir, path)).isFile() ? readFileSync(join(dataDir, path)) : null]);
  try {
    replaceFile(templatePath(), gzipSync(serialize(template), { level: constants.Z_BEST_SPEED }));
  } catch {
    // Where the cache cannot be written, each start is merely slower.
  }
}

function readTemplate(): z.infer<typeof Template> | null {
  try {
    return Template.parse(deserialize(gunzipSync(readFileSync(templatePath()))));
  } catch {
    // Whether it is missing or damaged, it is built again.
    return null;
  }
}

/** Both libraries are pinned to exact versions, and between them they decide what the directory holds. */
function templatePath(): string {
  const { dependencies, devDependencies } = Manifest.parse(JSON.parse(readPackageFile('package.json')));
  return join(cacheHome(), `queue-bullmq-${devDependencies.bullmq}-pglite-${dependencies['@electric-sql/pglite']}.gz`);
}

import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { constants, gunzipSync, gzipSync } from 'node:zlib';
import * as z from 'zod';
import { packageFile } from '../../files/package.ts';
import { cacheHome } from '../../files/project.ts';
import { replaceFile } from '../../files/write.ts';

/** Each path in the data directory, parents first, with its content; a folder has none. */
const Template = z.array(z.tuple([z.string(), z.instanceof(Uint8Array).nullable()]));
const Manifest = z.object({
  dependencies: z.object({ '@electric-sql/pglite': z.string() }),
  devDependencies: z.object({ bullmq: z.string() }),
});

/** template1 and template0: two thirds of the files, and read only by CREATE DATABASE. */
const UNUSED_DATABASES = /^base\/[14]\//;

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
export function saveTemplate(dataDir: string): void {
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
    // Missing or damaged: either way it is built again.
    return null;
  }
}

/** Both libraries are pinned to exact versions, and between them they decide what the directory holds. */
function templatePath(): string {
  const { dependencies, devDependencies } = Manifest.parse(
    JSON.parse(readFileSync(packageFile('package.json'), 'utf8')),
  );
  return join(cacheHome(), `queue-bullmq-${devDependencies.bullmq}-pglite-${dependencies['@electric-sql/pglite']}.gz`);
}

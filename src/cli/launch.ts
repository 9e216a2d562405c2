#!/usr/bin/env node
// The program that npm installs. Compiling would take most of a command's time, and Node 20 keeps no compiled code, so
// the build keeps it beside each chunk and this loads the two together. Another Node compiles the chunks as usual.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';

/** Set by the build: the Node that it ran on. V8 itself does not tell every two releases or processors apart. */
declare const COMPILED_FOR: string;

const canUseCompiled = COMPILED_FOR === `${process.version} ${process.platform} ${process.arch}`;
const folder = join(__dirname, 'chunks');
const url = pathToFileURL(join(folder, 'entry.js')).href;
const requirePackage = createRequire(url);
const loaded = new Map<string, { exports: unknown }>();

load('./entry.js');

function load(name: string): unknown {
  if (!name.startsWith('./')) return requirePackage(name);
  const module = loaded.get(name) ?? { exports: {} };
  if (loaded.has(name)) return module.exports;
  loaded.set(name, module);
  const filename = join(folder, name);
  const cachedData = canUseCompiled ? readFileSync(`${filename}.v8`) : undefined;
  new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(module, load, url);
  return module.exports;
}

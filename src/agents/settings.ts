import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { isObject, type JsonObject } from '../core/json.ts';
import { readIfReadable } from '../files/read.ts';
import type { Env } from '../process/run.ts';

export function inHome(env: Env, ...path: string[]): string {
  return join(env.HOME ?? homedir(), ...path);
}

/** Reads one of a CLI's own JSON or TOML files. One that is missing or damaged says nothing. */
export function readSettings(...path: string[]): JsonObject {
  const file = join(...path);
  const text = (readIfReadable(file) ?? '').replace(/^\uFEFF/, '');
  try {
    const value: unknown = file.endsWith('.toml') ? parseToml(text) : parseJsonc(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

import { homedir } from 'node:os';
import { join } from 'node:path';
import { type JsonObject, parseObject } from '../core/json.ts';
import { readIfReadable } from '../files/read.ts';
import type { Env } from '../process/run.ts';

export function inHome(env: Env, ...path: string[]): string {
  return join(env.HOME ?? homedir(), ...path);
}

/** Reads one of a CLI's own JSON files. One that is missing or damaged says nothing. */
export function readSettings(...path: string[]): JsonObject {
  return parseObject(readIfReadable(join(...path)) ?? '') ?? {};
}

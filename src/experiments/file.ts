import { existsSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import * as z from 'zod';
import { messageOf, UsageError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { checked, parseJson } from '../files/data.ts';
import { digestOf } from '../files/hash.ts';
import type { Project } from '../files/project.ts';
import { readUserFile } from '../files/read.ts';
import { parseYaml } from '../files/yaml.ts';

const HASH_DIGITS = 12;

/** A misspelt key would spend money on another experiment than was meant, so it is refused. */
export function strictMapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(', ');
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `there is no key "${oneLine(issue.keys.join('", "'), 80)}". The keys are ${known}`
        : `expected a mapping with the keys ${known}`,
  });
}

export function recordsDir({ dataDir }: Project, kind: 'ab' | 'measure'): string {
  return join(dataDir, 'experiments', kind);
}

export function readExperimentFile<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  const parse = extname(path).toLowerCase() === '.json' ? parseJson : parseYaml;
  return checked(schema, parse(readUserFile(path), path), path);
}

/** Reads a file that an entry names: beside the experiment's file, or else from the top of the checkout. */
export function readNamedFile(name: string, from: { path: string; entry: string; root: string }): string {
  const beside = resolve(dirname(from.path), name);
  const atRoot = resolve(from.root, name);
  return atEntry(from.path, from.entry, () =>
    readUserFile(!existsSync(beside) && existsSync(atRoot) ? atRoot : beside),
  );
}

/** Looks up what an entry names. An error says which entry it was. */
export function atEntry<Value>(path: string, entry: string, lookUp: () => Value): Value {
  try {
    return lookUp();
  } catch (error) {
    throw badEntry(path, entry, messageOf(error));
  }
}

export function badEntry(path: string, entry: string, problem: string): UsageError {
  return new UsageError(`${path}, ${entry}: ${problem}`);
}

/** The hash is short enough for a file's name and a report. */
export function hashOf(value: unknown): string {
  return digestOf(value, HASH_DIGITS);
}

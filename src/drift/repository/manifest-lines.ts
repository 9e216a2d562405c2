import { nameOf } from './checkout.ts';
import type { RemovedLine } from './history.ts';

/** serde = { version = "1" } */
const TOML_KEY = /^(?!(?:version|edition|resolver)\s*=)([\w-]+)\s*=\s*(?:"[\^~>=]*\d|\{.*(?:version|workspace))/g;
/** How each kind of manifest requires packages, in one line out of its context. The groups are their names. */
const REQUIREMENTS: [file: RegExp, line: RegExp][] = [
  // "zod": "^3.0.0"
  [/^package\.json$/, /"(?!version"|node")([^"]+)"\s*:\s*"(?:[\^~>=]*\d|workspace:|catalog:|latest")/g],
  [/\.toml$|^Pipfile$/, TOML_KEY],
  // "uvicorn[standard]>=0.30", or a name on a line of its own
  [/^pyproject\.toml$/, /"([\w.-]+)(?:\[[^"]*\])? ?[<>~=]=|^\s+"([a-z][\w.-]+)(?:\[[^"]*\])?",?\s*$/g],
  [/\.(txt|in)$/, /^([\w.-]+)(?:\[.*\])?\s*(?:[<>~=]=|#|$)/g],
  // github.com/go-chi/chi/v5 v5.0.12
  [/^go\.mod$/, /^(?:require)?\s*(([\w-]+\.\S+\/([\w.-]+?))(?:\/v\d+)?) v\d\S*\s*$/g],
];
/** How a manifest gives the oldest release of its language that will do. */
const OLDEST: Record<string, RegExp> = {
  node: /"node"\s*:\s*">= ?v?([\d.]+)/,
  python: /^(?:requires-)?python\s*=\s*"(?:>=|\^) ?([\d.]+)/,
  go: /^go ([\d.]+)/,
  rust: /^rust-version\s*=\s*"([\d.]+)/,
};

const namesByLine = new WeakMap<RemovedLine, string[]>();

/** The packages that a line of a manifest required. A Go module is there by its path and by its last part. */
export function requiredBy(line: RemovedLine): string[] {
  const names =
    namesByLine.get(line) ??
    REQUIREMENTS.filter(([file]) => file.test(nameOf(line.file)))
      .flatMap(([, pattern]) => [...line.text.matchAll(pattern)].flatMap((match) => match.slice(1)))
      .filter(Boolean);
  namesByLine.set(line, names);
  return names;
}

/** Whether a line of a manifest made that version, such as `3.9`, the oldest of a language. */
export function setsOldest({ text }: RemovedLine, language: string, version: string): boolean {
  return `${OLDEST[language]?.exec(text)?.[1]}.`.startsWith(`${version}.`);
}

import { appendTo, memoized } from '../../core/lists.ts';
import { nameOf } from './checkout.ts';
import type { RemovedLine } from './history.ts';
import type { Manifest, Requirement } from './manifests.ts';

export interface Declared extends Requirement {
  file: string;
}

/** Indexes what all the manifests require, by `packageKey`. */
export class Dependencies {
  private readonly byKey = new Map<string, Declared[]>();
  private readonly parts = new Set<string>();

  constructor(manifests: readonly Manifest[]) {
    for (const { file, name: own, requirements } of manifests) {
      this.addParts(own);
      for (const requirement of requirements) {
        if (!requirement.name.startsWith('@types/')) this.addParts(requirement.name);
        for (const key of new Set([requirement.name, shortName(requirement.name)].map(packageKey))) {
          appendTo(this.byKey, key, { ...requirement, file });
        }
      }
    }
  }

  named(key: string): Declared[] {
    return this.byKey.get(key) ?? [];
  }

  /** Tells whether a package has the key as its name or as a part of it, as `drizzle-orm` has "Drizzle". */
  mentions(key: string): boolean {
    return this.byKey.has(key) || this.parts.has(key);
  }

  keysFrom(start: string): string[] {
    return [...this.byKey.keys()].filter((key) => key.startsWith(start));
  }

  private addParts(name: string): void {
    for (const part of [name, nameOf(name), ...name.split(/[/_-]/)]) this.parts.add(packageKey(part));
  }
}

/** Returns one spelling for `Next.js` and `next`, or `Tailwind CSS` and `tailwindcss`. */
export function packageKey(name: string): string {
  const key = name.toLowerCase().replace(/\.js$|[^a-z0-9]/g, '');
  return key.length > 4 && key.endsWith('js') ? key.slice(0, -2) : key;
}

/** A Go module goes by the last part of its path, as `github.com/go-chi/chi/v5` does by `chi`. */
function shortName(name: string): string {
  return name.startsWith('@') || name.endsWith('/go') ? name : nameOf(name.replace(/\/v\d+$/, ''));
}

/** Matches `serde = { version = "1" }`. */
const TOML_KEY = /^(?!(?:version|edition|resolver)\s*=)([\w-]+)\s*=\s*(?:"[\^~>=]*\d|\{.*(?:version|workspace))/g;
/** Each pattern finds requirements in a single line of one kind of manifest. Its groups are the packages' names. */
const REQUIREMENTS: [file: RegExp, line: RegExp][] = [
  // Matches `"zod": "^3.0.0"`.
  [/^package\.json$/, /"(?!version"|node")([^"]+)"\s*:\s*"(?:[\^~>=]*\d|workspace:|catalog:|latest")/g],
  [/\.toml$|^Pipfile$/, TOML_KEY],
  // Matches "uvicorn[standard]>=0.30", or a name on a line of its own.
  [/^pyproject\.toml$/, /"([\w.-]+)(?:\[[^"]*\])? ?[<>~=]=|^\s+"([a-z][\w.-]+)(?:\[[^"]*\])?",?\s*$/g],
  [/\.(txt|in)$/, /^([\w.-]+)(?:\[.*\])?\s*(?:[<>~=]=|#|$)/g],
  // Matches `github.com/go-chi/chi/v5 v5.0.12`.
  [/^go\.mod$/, /^(?:require)?\s*(([\w-]+\.\S+\/([\w.-]+?))(?:\/v\d+)?) v\d\S*\s*$/g],
];
/** Each pattern finds the oldest release of its language that a manifest accepts. */
const OLDEST: Record<string, RegExp> = {
  node: /"node"\s*:\s*">= ?v?([\d.]+)/,
  python: /^(?:requires-)?python\s*=\s*"(?:>=|\^) ?([\d.]+)/,
  go: /^go ([\d.]+)/,
  rust: /^rust-version\s*=\s*"([\d.]+)/,
};

const namesByLine = new WeakMap<RemovedLine, string[]>();

/** Returns the packages that a line of a manifest required. A Go module is there by its path and by its last part. */
export function requiredBy(line: RemovedLine): string[] {
  return memoized(namesByLine, line, () =>
    REQUIREMENTS.filter(([file]) => file.test(nameOf(line.file)))
      .flatMap(([, pattern]) => [...line.text.matchAll(pattern)].flatMap((match) => match.slice(1)))
      .filter(Boolean),
  );
}

/** Tells whether a line of a manifest made that version, such as `3.9`, the oldest of a language. */
export function setsOldest({ text }: RemovedLine, language: string, version: string): boolean {
  return `${OLDEST[language]?.exec(text)?.[1]}.`.startsWith(`${version}.`);
}

import { nameOf } from './checkout.ts';
import type { Manifest, Requirement } from './manifests.ts';

export interface Declared extends Requirement {
  file: string;
}

/** What all the manifests require, by `packageKey`. */
export class Dependencies {
  private readonly byKey = new Map<string, Declared[]>();
  private readonly parts = new Set<string>();

  constructor(manifests: readonly Manifest[]) {
    for (const { file, name: own, requirements } of manifests) {
      this.addParts(own);
      for (const requirement of requirements) {
        if (!requirement.name.startsWith('@types/')) this.addParts(requirement.name);
        for (const key of new Set([requirement.name, shortName(requirement.name)].map(packageKey))) {
          const declared = this.byKey.get(key) ?? [];
          declared.push({ ...requirement, file });
          this.byKey.set(key, declared);
        }
      }
    }
  }

  named(key: string): Declared[] {
    return this.byKey.get(key) ?? [];
  }

  /** Whether a package has the key as its name or as a part of it, as `drizzle-orm` has "Drizzle". */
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

/** One spelling for `Next.js` and `next`, or `Tailwind CSS` and `tailwindcss`. */
export function packageKey(name: string): string {
  const key = name.toLowerCase().replace(/\.js$|[^a-z0-9]/g, '');
  return key.length > 4 && key.endsWith('js') ? key.slice(0, -2) : key;
}

/** A Go module goes by the last part of its path, as `github.com/go-chi/chi/v5` does by `chi`. */
function shortName(name: string): string {
  return name.startsWith('@') || name.endsWith('/go') ? name : nameOf(name.replace(/\/v\d+$/, ''));
}

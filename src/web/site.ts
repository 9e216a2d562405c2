import { basename } from 'node:path';
import type { Project } from '../files/project.ts';
import type { Live } from './live.ts';

export type Query = Record<string, string | number | undefined>;

export class Site {
  readonly name: string;

  constructor(
    readonly project: Project,
    readonly live: Live,
    readonly token: string,
  ) {
    this.name = basename(project.root);
  }

  /** Every address carries the token. A browser would send a cookie to any port, also to a server that a job has started. */
  href(path: string, query: Query = {}): string {
    const given = Object.entries({ token: this.token, ...query }).filter(([, value]) => value);
    return `${path}?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]))}`;
  }

  featureHref(id: string, tab = '', query: Query = {}): string {
    return this.href(`/features/${encodeURIComponent(id)}${tab && `/${tab}`}`, query);
  }
}

import type { Feature, State } from '../../core/machine/state.ts';
import type { Hosted } from './remote.ts';

const ISSUE_URL = /^https?:\/\/(?:www\.)?([^/]+)\/([\w.-]+\/[\w.-]+)\/issues\/(\d+)\/?(?:[?#]\S*)?$/i;

/** A line for each issue that these features came from. One that other features still work on is not closed. */
export function issueLines(features: readonly Feature[], state: State, home: Hosted | null): string[] {
  const issuesOf = (some: readonly Feature[]): Set<string> =>
    new Set(some.flatMap(({ spec }) => issueOf(spec.source, home) ?? []));
  const unfinished = issuesOf([...state.features.values()].filter(({ status }) => status.state !== 'passing'));
  return [...issuesOf(features)].map((issue) => `${unfinished.has(issue) ? 'Part of' : 'Closes'} ${issue}`);
}

/** How a pull request in `home` names the issue. `#7` alone would close the wrong one for another repository's issue. */
export function issueOf(source: string | null, home: Hosted | null): string | null {
  const text = source?.trim().toLowerCase() ?? '';
  if (/^#\d+$/.test(text)) return text;
  const [, host, repository, number] = ISSUE_URL.exec(text) ?? [];
  if (!host || (host !== 'github.com' && host !== home?.host.toLowerCase())) return null;
  const isHome = home === null || repository === `${home.owner}/${home.name}`.toLowerCase();
  return isHome ? `#${number}` : `${repository}#${number}`;
}

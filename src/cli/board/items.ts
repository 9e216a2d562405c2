import truncate from 'cli-truncate';
import { count, listed, oneLine, shortCommit } from '../../core/text.ts';
import { costText } from '../../core/view/narrate.ts';
import type { FeatureView, StatusView } from '../../core/view/status.ts';
import type { Look } from '../../core/view/worth-a-look.ts';
import { explainBlock, groupFeatures } from '../../views/overview.ts';
import type { Row } from '../terminal/layout.ts';
import { paint } from '../terminal/output.ts';

/** An item is a row that the cursor can stand on. A suggestion is no feature yet. */
export interface Item {
  id: string;
  behavior: string;
  feature: FeatureView | null;
  look?: Look;
}

/** The cursor runs through all three lists. */
export interface Items {
  needing: Item[];
  looks: Item[];
  others: Item[];
}

const STATE_WIDTH = 'implement'.length;
const LONGEST_ID_COLUMN = 24;
/** Narrower than this, a row has no room for the feature's cost. */
const ROOM_FOR_FACTS = 72;

/** Keeps the features whose id, state or behaviour holds `filter`. What needs the user is never filtered out of sight. */
export function listItems(status: StatusView, filter: string): Items {
  const { needing, active, queued, heldUp, landed } = groupFeatures(status);
  const looks = new Map(status.worthALook.map((look) => [look.id, look]));
  const toItem = (feature: FeatureView): Item => ({
    id: feature.id,
    behavior: feature.behavior,
    feature,
    look: looks.get(feature.id),
  });
  const landedById = new Map(landed.map((feature) => [feature.id, feature]));
  const wanted = filter.toLowerCase();
  const matches = ({ id, state, behavior }: FeatureView): boolean =>
    wanted === '' || `${id} ${state} ${behavior}`.toLowerCase().includes(wanted);
  return {
    needing: [
      ...needing.map(toItem),
      ...status.suggestions.map(({ id, behavior }) => ({ id, behavior, feature: null })),
    ],
    looks: status.worthALook
      .flatMap(({ id }) => landedById.get(id) ?? [])
      .filter(matches)
      .map(toItem),
    others: [...active, ...queued, ...heldUp, ...landed.filter(({ id }) => !looks.has(id))].filter(matches).map(toItem),
  };
}

export function idColumnWidth(items: Item[], width: number): number {
  const longest = items.reduce((most, { id }) => Math.max(most, id.length), 0);
  return Math.min(longest, LONGEST_ID_COLUMN, Math.floor(width / 4));
}

export function itemRow(item: Item, selected: boolean, idWidth: number, width: number): Row {
  const { mark, word, color } = stateStyle(item.feature);
  const id = item.id.length > idWidth ? truncate(item.id, idWidth) : item.id.padEnd(idWidth);
  const state = color(`${mark} ${word.padEnd(STATE_WIDTH)}`);
  const emphasis = selected ? paint.bold : String;
  const cursor = selected ? paint.cyan('❯') : ' ';
  const facts = item.feature && width >= ROOM_FOR_FACTS ? factsOf(item.feature) : '';
  const left = `${cursor} ${emphasis(id)}  ${state}  ${emphasis(oneLine(item.behavior, width))}`;
  return { left, right: facts && `${paint.dim(facts)} ` };
}

/** Tells why an item waits for the user, and the next command. */
export function whyItWaits({ id, feature }: Item): string {
  if (!feature) return `\`ctxd approve ${id}\` queues it, \`ctxd reject ${id}\` drops it.`;
  return explainBlock(feature);
}

function stateStyle(feature: FeatureView | null): { mark: string; word: string; color(text: string): string } {
  if (!feature) return { mark: '?', word: 'suggested', color: paint.magenta };
  switch (feature.state) {
    case 'active':
      return { mark: '▸', word: feature.phase ?? 'active', color: paint.yellow };
    case 'not_started':
      return { mark: '·', word: 'queued', color: paint.dim };
    case 'passing':
      return { mark: '✓', word: 'passing', color: paint.green };
    case 'blocked':
      if (feature.blocked?.reason === 'needs_approval') return { mark: '?', word: 'approve?', color: paint.magenta };
      return { mark: '✗', word: 'blocked', color: feature.blocked?.reason === 'dependency' ? paint.dim : paint.red };
  }
}

function factsOf({ state, dependsOn, attempts, commit, costUsd, costComplete }: FeatureView): string {
  const hasSpent = costUsd !== null || !costComplete;
  if (!hasSpent && state !== 'passing')
    return dependsOn.length > 0 ? truncate(`after ${listed(dependsOn, 2)}`, 30) : '';
  const facts = [
    attempts > 1 && count(attempts, 'attempt'),
    hasSpent && costText(costUsd, costComplete),
    state === 'passing' && commit && shortCommit(commit),
  ];
  return facts.filter(Boolean).join('  ');
}

import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../core/limits.ts';
import type { Pin } from '../core/schema/feature.ts';
import type { Repository } from '../git/repository.ts';
import { verifierFilesNamedIn } from '../verify/named-files.ts';
import { findBuildOutput } from '../verify/pins/build-output.ts';
import { capturePins } from '../verify/pins/capture.ts';
import { warningAbout } from './fields.ts';
import type { Step } from './plan.ts';

/** A step's verifier files are sorted by whether the checkout has them. */
export interface Wanted {
  step: Step;
  kept: Pin[];
  present: { pin: string[]; hidden: string[] };
  lacking: { pin: string[]; hidden: string[] };
  /** A feature with any shortfall is blocked, since its verifier is not the one meant. */
  shortfall: string[];
  /** Where nothing is pinned, the command may name a test file that is still to be written. */
  unwritten?: string;
}

/** A glob, a variable or a folder is no file name. */
const FILE_NAME = /^[^\s$*]+\.\w+$/;

/** Returns the steps that write something, with their pins. An entry whose pins have turned up since is one of them. */
export async function findWantedPins(root: string, steps: readonly Step[], warnings: string[]): Promise<Wanted[]> {
  const exists = (path: string): boolean => existsSync(join(root, path));
  for (const step of steps) {
    const { pin = [], hidden = [] } = step.spec.origin?.lacking ?? {};
    const isWaiting = step.before?.status.state === 'blocked' && step.change === 'unchanged';
    if (isWaiting && [...pin, ...hidden].some(exists)) step.change = 'updated';
  }
  const writing = steps.filter(({ change }) => change === 'added' || change === 'updated');
  const named = writing.map(({ spec }) => (spec.verification ? verifierFilesNamedIn(spec.verification) : []));
  const output = new Set(await findBuildOutput(root, named.flat()));
  const all = writing.map((step, index) => classifyPins(root, step, named[index] ?? [], output));
  warnings.push(
    ...warningAbout(
      all.flatMap(({ step, shortfall }) => (shortfall.length > 0 ? `${step.spec.id} lacks ${shortfall[0]}` : [])),
      'Blocked, since a verifier file is not in this checkout; `ctxd status` has the next step',
    ),
    ...warningAbout(
      all.flatMap(({ step, unwritten }) => (unwritten ? `${step.spec.id} names ${unwritten}` : [])),
      'A test file does not exist, so if the Worker writes it you will be asked to approve it',
    ),
  );
  return all;
}

function classifyPins(root: string, step: Step, named: string[], output: ReadonlySet<string>): Wanted {
  const exists = (path: string): boolean => existsSync(join(root, path));
  const isFile = (path: string): boolean => exists(path) && !lstatSync(join(root, path)).isDirectory();
  const { draft, before, entry } = step;
  const hidden = draft.hidden ?? [];
  const given = draft.pin ?? [];
  // The files of a command that has been replaced go with it.
  const namedBefore = before?.spec.verification ? verifierFilesNamedIn(before.spec.verification) : [];
  const pin = given.filter(
    (path) => named.includes(path) || !namedBefore.includes(path) || entry.draft.pin?.includes(path),
  );
  const kept = (before?.spec.pins ?? []).filter((old) => (old.hidden ? hidden : [...pin, ...named]).includes(old.path));
  const isNew = (path: string): boolean => !kept.some((old) => old.path === path);
  const split = (there: boolean): Wanted['present'] => ({
    pin: pin.filter((path) => isNew(path) && exists(path) === there),
    hidden: hidden.filter((path) => isNew(path) && exists(path) === there),
  });
  const present = split(true);
  const sources = named.filter((path) => !output.has(path));
  present.pin.push(...sources.filter((path) => isNew(path) && isFile(path) && !present.pin.includes(path)));
  const lacking = split(false);
  const unnamed = !before && entry.unnamedPins ? ['its hidden files'] : [];
  const shortfall = [...lacking.pin, ...lacking.hidden, ...unnamed];
  const pinsNothing = kept.length + present.pin.length + present.hidden.length + shortfall.length === 0;
  const unwritten = pinsNothing ? sources.find((path) => FILE_NAME.test(path)) : undefined;
  return { step, kept, present, lacking, shortfall, unwritten };
}

/** Captures the plain files of all features together, since a git process for each would take most of an import's time. */
export async function pinCapturer(
  { repo, root, tip }: { repo: Repository; root: string; tip: string },
  all: readonly Wanted[],
): Promise<(wanted: Wanted) => Promise<Pin[]>> {
  const pathsOf = ({ present }: Wanted): string[] => [...new Set([...present.pin, ...present.hidden])];
  const isPlainFile = (path: string): boolean =>
    lstatSync(join(root, path)).isFile() && realpathSync(join(root, path)) === `${root}/${path}`;
  const files = [...new Set(all.flatMap(pathsOf))].filter(isPlainFile);
  const captured = new Map<string, Pin>();
  for (let start = 0; start < files.length; start += LIMITS.pins) {
    const pins = await capturePins(repo, root, tip, { pin: files.slice(start, start + LIMITS.pins) });
    for (const pin of pins) captured.set(pin.path, pin);
  }
  return async (wanted) => {
    const paths = pathsOf(wanted);
    const pins = paths.flatMap((path) => captured.get(path) ?? []);
    if (pins.length < paths.length || pins.length > LIMITS.pins) return capturePins(repo, root, tip, wanted.present);
    return pins.map((pin) => ({ ...pin, hidden: wanted.present.hidden.includes(pin.path) }));
  };
}

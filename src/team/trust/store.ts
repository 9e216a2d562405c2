import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../files/hash.ts';
import type { Project } from '../../files/project.ts';

/** A grant is a key of the team file with one value. */
export type Grant = readonly [key: string, json: string];
type Place = Pick<Project, 'commonDir'>;

export const NO_SANDBOX: Grant = ['no sandbox', 'true'];

/** No clone or pull brings this folder, and the sandbox lets no job write it. With a file for each grant, writers need no lock. */
function trustFolder({ commonDir }: Place): string {
  return join(commonDir, 'ctxd-team', 'trusted');
}

/** A value may be secret, so only its digest is kept. */
function grantPath(place: Place, grant: Grant): string {
  return join(trustFolder(place), sha256(JSON.stringify(grant)));
}

export function isGranted(place: Place, grant: Grant): boolean {
  return existsSync(grantPath(place, grant));
}

export function recordGrants(place: Place, grants: readonly Grant[]): void {
  mkdirSync(trustFolder(place), { recursive: true, mode: 0o700 });
  for (const grant of grants) writeFileSync(grantPath(place, grant), '');
}

/** The fingerprint changes with each new grant. It is undefined until a ctxd that knows of trust has been used here. */
export function readTrustFingerprint(place: Place): number | undefined {
  return statSync(trustFolder(place), { throwIfNoEntry: false })?.mtimeMs;
}

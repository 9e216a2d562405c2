import { extname } from 'node:path/posix';
import { type Checkout, parentOf } from '../../repository/checkout.ts';
import type { Proof } from '../../suspect.ts';
import {
  hasUsualTop,
  isAmongSources,
  isKindOfDocument,
  isSettingsFile,
  kindOf,
  looksLikeAnotherProject,
} from './shape.ts';

const JAVASCRIPT = /\.[cm]?[jt]sx?$|(^|\/)package\.json$/;

/** What it takes to report a missing path, by its shape. It is `anchored` if its first folder exists. */
export function proofFor(written: string, path: string, anchored: boolean, checkout: Checkout): Proof {
  const kind = kindOf(path);
  const isFolder = /[/\\]$/.test(written);
  if (path.startsWith('..') || (!anchored && looksLikeAnotherProject(path))) return 'if-removed';
  if (!path.includes('/')) return proofForName(path, isFolder, checkout);
  const ours = hasUsualTop(path) || (anchored && !path.startsWith('.'));
  if (ours && hasSiblings(path, checkout)) return 'sure';
  const isProgram = kind === 'source' && !/\.(md|sh|sql|prisma|graphql|proto)$/.test(path);
  if (isProgram && !anchored && !isInOurLanguage(path, checkout)) return 'if-removed';
  if (kind === 'source') return ours ? 'sure' : 'unless-in-code';
  if (isFolder && isAmongSources(path) && ours) return 'sure';
  if (isSettingsFile(path) && anchored) return 'unless-in-code';
  if (kind === 'data') return ours || anchored ? 'unless-in-code' : 'if-removed';
  const isPlaced = anchored || /^(?:src|crates|packages|apps)\//.test(path);
  return ours && (isFolder || (isPlaced && extname(path) === '')) ? 'unless-in-code' : 'if-removed';
}

function proofForName(name: string, isFolder: boolean, checkout: Checkout): Proof {
  if (name.endsWith('.md')) return isKindOfDocument(name) ? 'if-removed' : 'unless-in-code';
  if (kindOf(name) === 'source') return isInOurLanguage(name, checkout) ? 'sure' : 'if-removed';
  const isOurs = kindOf(name) === 'data' || isSettingsFile(name) || (isFolder && hasUsualTop(name));
  return isOurs ? 'unless-in-code' : 'if-removed';
}

function isInOurLanguage(path: string, checkout: Checkout): boolean {
  const pattern = JAVASCRIPT.test(path) ? JAVASCRIPT : new RegExp(`\\${extname(path)}$`);
  return checkout.matching(pattern).length > 0;
}

/** Whether files of its type are kept in its folder, as opposed to made there. */
function hasSiblings(path: string, checkout: Checkout): boolean {
  const extension = extname(path);
  const isSibling = (file: string): boolean => file.endsWith(extension) && parentOf(file) === parentOf(path);
  return extension !== '' && checkout.folders.has(parentOf(path)) && [...checkout.files].some(isSibling);
}

import { readFileSync, symlinkSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathsIn, syncFolder } from '../files/folder.ts';
import { CLONE_MARK } from '../files/project.ts';
import { readIfPresent, readIfReadable } from '../files/read.ts';
import type { Refs } from './clone-refs.ts';

type Setting = readonly [key: string, value: string];

export interface Extras {
  alsoBorrow: string[];
  settings: Setting[];
  refs: Refs;
}

interface Contents extends Extras {
  /** The clone borrows the objects of this git directory. */
  source: string;
  head: string;
  index: string;
}

/** These settings decide what git reads, writes and shows as a file's content. */
const CARRIED =
  /^(filter\.|(diff|merge)\..+\.|core\.(autocrlf|eol|safecrlf|symlinks|filemode|ignorecase|precomposeunicode|attributesfile|excludesfile|whitespace|checkroundtripencoding)$)/;
/** A filter may keep settings in a section of its own, as transcrypt does. These sections are never that. */
const GITS_SECTION =
  /^(core|extensions|remote|branch|submodule|user|commit|gc|include(if)?|credential|url|http|lfs|index)$/;
/** Anything else in a git directory may be a filter's, as git-crypt's keys are. */
const GITS_ENTRY =
  /^([A-Z_]+|ctxd.*|config(\..*)?|description|index|sharedindex\..*|packed-refs.*|shallow|branches|hooks|info|logs|objects|refs|reftable|worktrees|modules|lfs|remotes|rr-cache|rebase-.*|sequencer|commondir|gitdir|gc\..*|fsmonitor.*|.*\.lock)$/;

/** Picks the user's settings that git needs to behave in a clone as it does in their checkout. */
export function selectCloneSettings(config: ReadonlyMap<string, string>, root: string): Setting[] {
  const all = [...config];
  const filterWords = all.flatMap(([key, value]) =>
    key.startsWith('filter.') ? `${key} ${value}`.split(/[^\w-]+/) : [],
  );
  const isFiltersOwn = (section = ''): boolean =>
    !GITS_SECTION.test(section) && (filterWords.includes(section) || section === 'transcrypt');
  const carried = all.filter(([key]) => CARRIED.test(key) || isFiltersOwn(key.split('.')[0]));
  const promisors = all.flatMap(([key, value]) => {
    if (key === 'extensions.partialclone') return value;
    return /^(true|yes|on|1)$/i.test(value) ? (/^remote\.(.+)\.promisor$/.exec(key)?.[1] ?? []) : [];
  });
  const fetching = [...new Set(promisors)].flatMap((name): Setting[] => {
    const url = config.get(`remote.${name}.url`) ?? '';
    return [
      [`remote.${name}.url`, url.startsWith('.') ? resolve(root, url) : url],
      [`remote.${name}.promisor`, 'true'],
      [`remote.${name}.partialclonefilter`, config.get(`remote.${name}.partialclonefilter`) ?? 'blob:none'],
      // The remote is there to fetch missing objects from, and for nothing else.
      [`remote.${name}.pushurl`, '/dev/null/ctxd-never-pushes'],
    ];
  });
  return [...carried, ...fetching];
}

/**
 * Gives a clone a pristine `.git` of its own, so that agents and checks can use git there. ctxd itself never reads it. It has
 * no hooks and nowhere to push, and its refs are copies.
 */
export async function writeDotGit(folder: string, contents: Contents): Promise<void> {
  const { source, alsoBorrow, head, index, refs, settings } = contents;
  const path = join(folder, '.git');
  const sha256 = head.length === 64;
  const shallow = readIfPresent(join(source, 'shallow'));
  // git cannot have a branch `ctxd` beside one named `ctxd/x`.
  const isTaken = [...refs.keys()].some((name) => `${name}/`.startsWith('refs/heads/ctxd/'));
  const branch = isTaken ? 'refs/heads/ctxd-job' : 'refs/heads/ctxd';
  const own: Setting[] = [
    ['core.repositoryformatversion', sha256 ? '1' : '0'],
    ['core.fsmonitor', 'false'],
    // ctxd changes the files' change times to learn what a setup reads.
    ['core.trustctime', 'false'],
    ['gc.auto', '0'],
    ['user.name', 'ctxd'],
    ['user.email', 'ctxd@localhost'],
    ['commit.gpgsign', 'false'],
    ...(sha256 ? [['extensions.objectformat', 'sha256'] as const] : []),
  ];
  const files = {
    HEAD: `ref: ${branch}\n`,
    [branch]: `${head}\n`,
    'packed-refs': [...refs].map(([name, id]) => `${id} ${name}\n`).join(''),
    index: readFileSync(index),
    'info/exclude': readIfReadable(join(source, 'info', 'exclude')) ?? '',
    'info/attributes': readIfReadable(join(source, 'info', 'attributes')) ?? '',
    ...(shallow === null ? {} : { shallow }),
    'objects/info/alternates': [join(source, 'objects'), ...alsoBorrow, ''].join('\n'),
    config: [...settings, ...own].map(formatSetting).join(''),
    [CLONE_MARK]: '',
  };
  await syncFolder(path, files);
  if (!settings.some(([key]) => /^filter\.(?!lfs\.)/.test(key))) return;
  for (const entry of pathsIn(source).filter((each) => !GITS_ENTRY.test(basename(each)))) {
    symlinkSync(entry, join(path, basename(entry)));
  }
}

function formatSetting([key, value]: Setting): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? [];
  return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
}

import { simpleGit } from 'simple-git';

/** What git says about a repository, parsed. simple-git passes on no `GIT_*` variable, so it sees the user's own view. */
interface FileSummary {
  path: string;
  /** Null for a binary file. */
  added: number | null;
  removed: number | null;
}

export async function changedFiles(root: string, from: string, to: string): Promise<FileSummary[]> {
  const { files } = await simpleGit(root, { config: ['core.quotePath=false'] }).diffSummary([
    '--numstat',
    '--no-renames',
    from,
    to,
  ]);
  return files.map((file) => ({
    path: file.file,
    added: file.binary ? null : file.insertions,
    removed: file.binary ? null : file.deletions,
  }));
}

export async function gitVersion(root: string): Promise<{ major: number; minor: number; text: string }> {
  const { major, minor, patch } = await simpleGit(root).version();
  return { major, minor, text: `${major}.${minor}.${patch}` };
}

/** The commits on the checked-out branch that the target lacks, latest first. */
export async function commitsAhead(root: string, target: string): Promise<string[]> {
  const { all } = await simpleGit(root).log({ from: target, to: 'HEAD', symmetric: false, maxCount: 100 });
  return all.map(({ message }) => message);
}

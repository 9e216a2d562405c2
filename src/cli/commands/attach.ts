import type { Command } from 'commander';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { attach, Tmux } from '../tmux.ts';

export function register(program: Command): void {
  define(program, 'attach', "Open or rejoin this repository's tmux session: the board, each role's output, a shell", [
    'ctxd attach',
  ]).action(() => attach(new Tmux(findProject())));
}

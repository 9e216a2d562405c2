import type { Command } from 'commander';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { isTerminal } from '../terminal/style.ts';

export function register(program: Command): void {
  define(program, 'watch', 'Show the live board, and steer from it; without a terminal, print plain lines', [
    'ctxd watch',
    'ctxd watch | tee night.log',
  ]).action(async () => {
    const project = findProject();
    if (isTerminal && process.stdin.isTTY) await (await import('../board/terminal.ts')).showBoard(project);
    else await (await import('../board/plain-lines.ts')).printLines(project);
  });
}

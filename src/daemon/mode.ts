/** `start` and `lab` run until stopped, the others until nothing more can be done. */
export type Mode = 'start' | 'run' | 'errands' | 'lab';

/** In the other modes a command has started the daemon for itself, and it ends with that command's work. */
export function takesFeatures(mode: Mode): boolean {
  return mode === 'start' || mode === 'run';
}

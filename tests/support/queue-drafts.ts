import { join } from 'node:path';
import type { Draft } from '../../src/core/feature.ts';
import { submit } from '../../src/daemon/control/submit.ts';
import { findProject } from '../../src/files/project.ts';
import type { Story } from './story.ts';

/** Does what one `ctxd add` for each draft would, without starting a process for each. */
export function queueDrafts(story: Story, drafts: (Partial<Draft> & { id: string })[]) {
  const project = { ...findProject(story.root), stateDir: join(story.base, 'state') };
  return submit(project, {
    op: 'add',
    drafts: drafts.map((draft) => ({ behavior: `The behaviour of ${draft.id}`, ...draft })),
  });
}

import { pauseTitle } from '../../core/view/narrate.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import type { Site } from '../site.ts';
import { badge, button, prose, tabs } from './parts.ts';

const TABS = { '/': 'Board', '/features': 'Features', '/report': 'Report', '/add': 'Add' };

export interface Page {
  title: string;
  tab: keyof typeof TABS | null;
  body: Part;
}

export function renderPage(site: Site, { title, tab, body }: Page, revision = ''): string {
  const links = Object.entries(TABS).map(([path, text]) => ({ text, href: site.href(path), isCurrent: path === tab }));
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · ${site.name} · ctxd</title>
<link rel="icon" href="${site.href('/icon.svg')}">
<link rel="stylesheet" href="${site.href('/page.css')}">
<script defer src="${site.href('/idiomorph.min.js')}"></script>
<script type="module" src="${site.href('/page.js')}"></script>
</head>
<body data-revision="${revision}">
<a class="skip" href="#main">Skip to the content</a>
<p id="connection" role="alert" hidden></p>
<noscript><p class="banner">Without JavaScript this page does not update, and its buttons do nothing.</p></noscript>
<div id="page">
<header><strong>${site.name}</strong>${tabs('Pages', links)}${daemonControl(site)}</header>
<main id="main" tabindex="-1">${banners(site)}<div id="content">${body}</div></main>
</div>
<div id="result" hidden><p role="status"></p><button aria-label="Dismiss">×</button></div>
</body>
</html>
`.markup;
}

function daemonControl(site: Site): Html {
  const { daemon, paused } = site.live.status;
  const running = paused ? badge('busy', 'paused') : badge('good', 'running');
  return html`<div class="daemon">${daemon.running ? running : badge('idle', 'no daemon')}
${paused ? button(site, 'resume', '', 'Resume', 'primary') : button(site, 'pause', '', 'Pause')}</div>`;
}

function banners({ live }: Site): Html {
  const { paused } = live.status;
  return html`<div id="banners">
${paused && html`<p class="banner"><strong>${pauseTitle(paused)}.</strong> ${prose(paused.message)}</p>`}
</div>`;
}

// The server renders every page. This script keeps the open one current, sends its forms and moves by keyboard.
const ASK_EVERY_MS = 1000;
const GIVE_UP_MS = 30_000;
const RESULT_SHOWN_MS = 6000;
const NO_ANSWER = '`ctxd web` does not answer. Is it still running, and the tunnel open?';

const connection = document.getElementById('connection');
const result = document.getElementById('result');
let { revision } = document.body.dataset;
let shownMarkup = document.getElementById('page').innerHTML;
let asked = 0;
let resultTimer;

/** What a person has typed, ticked or unfolded outlasts an update. */
const KEEP_INPUT = {
  beforeAttributeUpdated: (name) => name !== 'open',
  beforeNodeMorphed: (node) => !node.matches?.('input, textarea, select, iframe'),
};

/** It polls, because a browser allows a host only six open streams, which six tabs would use up. */
async function refresh() {
  const turn = ++asked;
  try {
    const headers = revision ? { 'If-None-Match': revision } : {};
    const response = await fetch(location.href, { headers, signal: AbortSignal.timeout(GIVE_UP_MS) });
    const text = await response.text();
    if (turn !== asked) return;
    if (response.status === 401) return showConnection(text);
    showConnection('');
    if (response.status === 304) return;
    const fresh = new DOMParser().parseFromString(text, 'text/html');
    const page = fresh.getElementById('page');
    revision = fresh.body.dataset.revision;
    document.title = fresh.title;
    if (page.innerHTML === shownMarkup) return;
    shownMarkup = page.innerHTML;
    Idiomorph.morph(document.getElementById('page'), page, { callbacks: KEEP_INPUT });
  } catch {
    showConnection(`${NO_ANSWER} What you see may be out of date.`);
  }
}

function showConnection(text) {
  connection.hidden = text === '';
  if (connection.textContent !== text) connection.textContent = text;
}

/** An error or a warning stays until it is dismissed. */
function showResult(text, isGood) {
  clearTimeout(resultTimer);
  result.hidden = false;
  result.classList.toggle('bad', !isGood);
  result.firstElementChild.textContent = text;
  if (isGood && !text.includes('\n')) resultTimer = setTimeout(hideResult, RESULT_SHOWN_MS);
}

function hideResult() {
  result.hidden = true;
}

const sending = new WeakSet();

async function send(form) {
  if (sending.has(form)) return;
  sending.add(form);
  form.ariaBusy = 'true';
  const then = form.closest('[data-then]')?.dataset.then;
  try {
    const body = JSON.stringify({ ...form.dataset, ...Object.fromEntries(new FormData(form)) });
    const response = await fetch(form.action, { method: 'POST', body });
    showResult(await response.text(), response.ok);
    if (!response.ok) return;
    form.reset();
    if (then) return location.assign(then);
    revision = '';
    await refresh();
  } catch {
    showResult(`${NO_ANSWER} The command may not have arrived.`, false);
  } finally {
    sending.delete(form);
    form.ariaBusy = null;
  }
}

function moveFocus(step) {
  const rows = [...document.querySelectorAll('[data-row]')];
  const next = rows[Math.max(0, rows.indexOf(document.activeElement) + step)];
  next?.focus({ preventScroll: true });
  (next?.closest('.file') ?? next)?.scrollIntoView({ block: next.closest('.file') ? 'start' : 'nearest' });
}

const KEYS = {
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  '/': () => (document.getElementById('find') ?? document.querySelector('header [href^="/features"]')).focus(),
};

document.addEventListener('submit', (event) => {
  if (!event.target.dataset.action) return;
  event.preventDefault();
  void send(event.target);
});

document.addEventListener('keydown', (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (key === 'Escape') hideResult();
  if (key === 'Enter' && (ctrlKey || metaKey)) target.form?.requestSubmit();
  if (ctrlKey || metaKey || altKey || !KEYS[key] || target.matches('input, textarea, select')) return;
  event.preventDefault();
  KEYS[key]();
});

result.lastElementChild.addEventListener('click', hideResult);

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
  if (!document.hidden) await refresh();
}

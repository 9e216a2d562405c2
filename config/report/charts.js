// Draws the report's charts with Chart.js. src/stats/report/page.ts describes the data.
const data = JSON.parse(document.getElementById('data').textContent);
const aligned = document.getElementById('aligned');

/** In the order of the colours, so that the two longest phases get the two plainest. */
const PHASES = ['implement', 'verify', 'review', 'specify', 'prove', 'land', 'rule'];
/** With more features than this on one clock, their phases are too thin to see. */
const FEATURES_ON_ONE_CLOCK = 25;
const ROW_HEIGHT = 22;
const AXIS_AND_LEGEND_HEIGHT = 80;
const DAY_MS = 86_400_000;
const STEPS_MS = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 10_800, 21_600, 43_200].map((each) => each * 1000);

if (aligned) aligned.checked = data.timeline.length > FEATURES_ON_ONE_CLOCK;
aligned?.addEventListener('change', drawAll);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', drawAll);
drawAll();

function drawAll() {
  Object.assign(Chart.defaults, { color: colour('quiet'), animation: false, maintainAspectRatio: false });
  Chart.defaults.scale.grid.color = colour('line');
  Chart.defaults.font.family = 'system-ui, sans-serif';
  Object.assign(Chart.defaults.plugins.legend, { align: 'start' });
  Object.assign(Chart.defaults.plugins.legend.labels, { boxWidth: 12, boxHeight: 12 });

  const byGroup = (field) => data.groups.map((group) => ({ label: group.name, data: group[field] }));
  draw('timeline', timeline);
  draw('cost', () => overTime(byGroup('cost'), dollars));
  draw('success', () => overTime(byGroup('success'), percent, { max: 1 }));
  draw('failures', failures);
  draw('drift', () => overTime([{ label: 'Issues', data: data.drift }], String, { precision: 0 }));
  for (const [index, result] of data.experiments.entries()) draw(`experiment-${index}`, () => effect(result));
}

/** The page has a canvas only for what has data. */
function draw(id, configure) {
  const canvas = document.getElementById(id);
  if (!canvas) return;
  Chart.getChart(canvas)?.destroy();
  const { rows, ...config } = configure();
  if (rows) canvas.parentElement.style.height = `${rows * ROW_HEIGHT + AXIS_AND_LEGEND_HEIGHT}px`;
  new Chart(canvas, config);
}

function timeline() {
  const jobs = data.timeline.flatMap(({ jobs }, row) => jobs.map((job) => ({ ...job, row })));
  // Jobs run one at a time, so their lengths add up to a clock without the idle time.
  const clocks = new Map();
  for (const job of jobs.sort((a, b) => a.at - b.at)) {
    const clock = aligned.checked ? job.row : 'shared';
    const start = clocks.get(clock) ?? 0;
    clocks.set(clock, start + job.ms);
    Object.assign(job, { x: [start, start + job.ms], y: String(job.row) });
  }
  const datasets = PHASES.map((phase, index) => ({
    label: phase,
    data: jobs.filter((job) => job.phase === phase),
    backgroundColor: series(index),
    grouped: false,
    minBarLength: 1,
  }));
  const callbacks = {
    title: ([{ raw }]) => `${data.timeline[raw.row].id}: ${data.timeline[raw.row].behavior}`,
    label: ({ raw }) => `${raw.phase}: ${duration(raw.ms)}, from ${new Date(raw.at).toLocaleString()}`,
  };
  const ticks = { stepSize: stepFor(Math.max(...clocks.values())), callback: duration };
  const rowName = (row) => `${data.timeline[row].id.slice(0, 24)}  ${moment(data.timeline[row].jobs[0].at)}`;
  const scales = {
    x: { position: 'top', min: 0, ticks },
    y: { grid: { display: false }, ticks: { autoSkip: false, callback: rowName } },
  };
  return {
    type: 'bar',
    rows: data.timeline.length,
    data: { labels: data.timeline.map((_feature, row) => String(row)), datasets },
    options: { indexAxis: 'y', scales, plugins: { tooltip: { callbacks } } },
  };
}

function overTime(lines, format, { max, precision } = {}) {
  const datasets = lines.map((line, index) => ({
    ...line,
    borderColor: series(index),
    backgroundColor: series(index),
    borderWidth: 2,
    pointRadius: line.data.length > 30 ? 0 : 3,
    stepped: true,
    clip: false,
  }));
  const callbacks = {
    title: ([{ raw }]) => new Date(raw.x).toLocaleString(),
    label: ({ raw, dataset }) => `${dataset.label}: ${format(raw.y)}`,
  };
  const times = lines.flatMap((line) => line.data.map(({ x }) => x));
  // A margin, which also gives a single point a range.
  const x = { type: 'linear', min: Math.min(...times) - 1000, max: Math.max(...times) + 1000 };
  const withSeconds = x.max - x.min < 600_000;
  x.ticks = { count: 4, maxRotation: 0, align: 'inner', callback: (time) => moment(time, withSeconds) };
  return {
    type: 'line',
    data: { datasets },
    options: {
      interaction: { mode: 'nearest', intersect: false },
      layout: { padding: 6 },
      scales: { x: { ...x, display: times.length > 0 }, y: { min: 0, max, ticks: { precision, callback: format } } },
      plugins: { legend: { display: lines.length > 1, position: 'bottom' }, tooltip: { callbacks } },
    },
  };
}

function failures() {
  const total = (place) => data.groups.reduce((sum, group) => sum + (group.failures[place] ?? 0), 0);
  const places = [...new Set(data.groups.flatMap((group) => Object.keys(group.failures)))];
  places.sort((a, b) => total(b) - total(a));
  const datasets = data.groups.map((group, index) => ({
    label: group.name,
    data: places.map((place) => group.failures[place] ?? 0),
    backgroundColor: series(index),
    maxBarThickness: ROW_HEIGHT,
  }));
  const x = { stacked: true, ticks: { precision: 0 }, title: { display: true, text: 'Failed attempts' } };
  return {
    type: 'bar',
    rows: places.length * 1.4 + datasets.length / 2,
    data: { labels: places, datasets },
    options: {
      indexAxis: 'y',
      scales: { x, y: { stacked: true, grid: { display: false }, ticks: { autoSkip: false } } },
      plugins: { legend: { display: datasets.length > 1, position: 'bottom' } },
    },
  };
}

/** The interval as a line and the effect as a dot on it, either side of zero. */
function effect({ effect, interval, isCost }) {
  const reach = isCost ? Math.max(...[effect, ...(interval ?? [])].map(Math.abs), 0.01) * 1.2 : 1;
  const style = { borderColor: series(0), backgroundColor: series(0), clip: false };
  const datasets = [
    { ...style, data: (interval ?? []).map((x) => ({ x, y: 0 })), showLine: true, pointRadius: 0 },
    { ...style, data: [{ x: effect, y: 0 }], pointRadius: 6 },
  ];
  const x = {
    min: -reach,
    max: reach,
    grid: { color: ({ index }) => colour(index === 2 ? 'text' : 'line') },
    ticks: { count: 5, callback: (value) => (isCost ? dollars(value) : Math.round(value * 100)) },
    title: { display: true, text: '← control is better      test is better →' },
  };
  return {
    type: 'scatter',
    data: { datasets },
    options: { events: [], scales: { x, y: { display: false } }, plugins: { legend: { display: false } } },
  };
}

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function series(index) {
  const colours = colour('series').split(/\s+/);
  return colours[index % colours.length];
}

/** A round step that gives an axis of this length at most ten ticks. */
function stepFor(ms) {
  return STEPS_MS.find((step) => ms / step <= 10) ?? Math.ceil(ms / 10 / DAY_MS) * DAY_MS;
}

function duration(ms) {
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))}s`;
  if (ms < 3_600_000) return `${Number((ms / 60_000).toFixed(1))}m`;
  return `${Number((ms / 3_600_000).toFixed(1))}h`;
}

function moment(time, withSeconds = false) {
  const clock = { hour: '2-digit', minute: '2-digit', second: withSeconds ? '2-digit' : undefined, hourCycle: 'h23' };
  return new Date(time).toLocaleString(undefined, { month: 'short', day: 'numeric', ...clock });
}

function dollars(amount) {
  return amount.toLocaleString('en', { style: 'currency', currency: 'USD' });
}

function percent(share) {
  return `${Math.round(share * 100)}%`;
}

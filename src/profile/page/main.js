// The header, and the switch between views.
/* global data, element, count, amount, duration, percent, change, facts, groupBy, baseline,
   selection, route, go, viewAddress, threads, flameView, functionsView, functionView, linesView,
   typesView, threadsView, notesView */

// A view gives its `content`, and may ask to be told when that is `shown` or `resized`.
const views = new Map([
  ['flame', {title: 'Flame graph', make: flameView}],
  ['functions', {title: 'Functions', make: functionsView}],
  ['function', {tab: 'functions', make: functionView}],
  ['lines', {title: 'Lines', make: linesView}],
  ['types', {title: 'Types', make: typesView}],
  ['threads', {title: 'Threads', make: threadsView}],
  ['notes', {title: `Notes (${data.notes.length})`, make: notesView}],
]);
const byId = id => document.getElementById(id);
const main = byId('view');
let current = {};

function showFacts(state) {
  const {now, before} = selection(state);
  const wallBefore = baseline && data.baseline.wall_time;
  const blocked = data.threads.reduce((sum, thread) => sum + (thread.blocked || 0), 0);
  byId('facts').replaceChildren(...facts([
    data.wall_time && ['Wall time', duration(data.wall_time),
      Boolean(wallBefore) && [' ', change(data.wall_time, wallBefore, duration)]],
    [data.is_off_cpu ? 'Blocked time' : data.counts_time ? 'CPU time' : 'Events',
      amount(now.weight), before && [' ', change(now.weight, before.weight)]],
    !data.is_off_cpu && blocked > now.weight && data.counts_time && !state.pid && !state.tid &&
      ['Blocked', element('a', {href: viewAddress('threads')}, duration(blocked))],
    ['Samples', count(now.sampleCount), data.event !== '' && ` of ${data.event}`],
    data.stack_count && ['Complete stacks', percent(data.complete_stacks, data.stack_count)],
    baseline && ['Baseline', data.baseline.path, !before && ' (not compared under a filter)']]));
}

function showFilters(state) {
  const choice = (id, all, options, onchange) => options.length > 1 && element('select',
    {id, 'aria-label': all, onchange: event => onchange(event.target.value)},
    element('option', {value: ''}, all), options.map(([value, name]) =>
      element('option', {value, selected: String(value) === state[id]}, `${name} (${value})`)));
  const sampled = threads.filter(thread => thread.samples > 0);
  const processes = [...groupBy(sampled, thread => thread.pid)].map(([pid, [busiest]]) =>
    [pid, busiest.process || (threads.find(one => one.tid === pid) || busiest).name]);
  const within = sampled.filter(thread => !state.pid || String(thread.pid) === state.pid);
  byId('filters').replaceChildren(...[
    choice('pid', 'All processes', processes, pid => go({pid, tid: ''})),
    choice('tid', 'All threads', (within.length > 1 ? within : []).map(one => [one.tid, one.name]),
      tid => go({tid})),
    (state.pid || state.tid) && element('button',
      {id: 'unfilter', type: 'button', onclick: () => go({pid: '', tid: ''})}, 'Clear filter'),
  ].filter(Boolean));
}

function show() {
  const state = route();
  const name = views.has(state.view) ? state.view : 'flame';
  const {tab = name, make} = views.get(name);
  const focused = document.activeElement === main ? '' : document.activeElement.id;
  // Choosing another field of a type is no reason to jump.
  const subject = [name, state.id, state.type || 0].join();
  const stays = subject === current.subject && main.scrollTop;
  showFacts(state);
  showFilters(state);
  byId('tabs').replaceChildren(...[...views].filter(([, view]) => view.title).map(([key, view]) =>
    element('a', {id: `tab-${key}`, href: viewAddress(key), 'aria-current': key === tab && 'page'},
      view.title)));
  current = {subject, ...make(state)};
  main.replaceChildren(...[current.content].flat(Infinity).filter(Boolean));
  if (current.shown) current.shown();
  const target = byId(focused);
  (target && !target.disabled ? target : byId('flame') || main).focus({preventScroll: true});

  const line = main.querySelector('.source .chosen');
  main.scrollTop = history.state ? history.state.scrollTop : stays || 0;
  if (line && !history.state) line.scrollIntoView({block: 'center'});
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  byId('theme').textContent = isDark ? 'Light theme' : 'Dark theme';
  show();
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
byId('theme').addEventListener('click',
  () => setTheme(document.documentElement.dataset.theme !== 'dark'));
addEventListener('hashchange', show);
addEventListener('resize', () => current.resized && current.resized());
// The back button returns to the place from which a link was followed.
addEventListener('click', event => {
  if (event.target.closest('a')) history.replaceState({scrollTop: main.scrollTop}, '');
});
addEventListener('keydown', event => {
  if (event.key !== '/' || !byId('search') || event.target === byId('search')) return;
  event.preventDefault();
  byId('search').focus();
});

byId('title').textContent = byId('title').title = data.title;
document.title = `${data.title} · dverg profile`;
setTheme(prefersDark.matches);

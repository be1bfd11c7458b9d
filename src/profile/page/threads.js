// Where each thread's time went, and the notes on the recording.
/* global data, element, count, duration, percent, table, withMore, numberCell, swatch, groupBy,
   largest, profile, viewAddress */
/* exported threadsView, notesView, threads */

// Those with samples or times. One that changed its name has the last.
const threads = (() => {
  const sampled = data.sampled_threads.map(thread => ({...thread, samples: 0}));
  profile.threads.forEach((thread, stack) => {
    sampled[thread].samples += profile.samples[stack];
  });
  return [...groupBy([...sampled, ...data.threads], one => `${one.pid} ${one.tid}`).values()]
    .map(parts => Object.assign({}, ...parts,
      {samples: parts.reduce((sum, part) => sum + (part.samples || 0), 0)}))
    .sort((one, other) => other.samples - one.samples || one.tid - other.tid);
})();

function threadsView() {
  const parts = [['cpu', 'CPU'], ['blocked', 'Blocked'], ['preempted', 'Preempted']];
  const longest = largest(threads.map(thread => thread.wall || 0));
  const time = value => numberCell(value === undefined ? '–' : duration(value));
  const row = thread => element('tr', {},
    element('td', {class: 'code'}, thread.samples === 0 ? thread.name
      : element('a', {href: viewAddress('flame', {pid: thread.pid, tid: thread.tid})},
        thread.name || '[unknown]')),
    numberCell(thread.pid), numberCell(thread.tid), numberCell(count(thread.samples)),
    time(thread.wall), parts.map(([key]) => time(thread[key])),
    element('td', {class: 'wide'}, element('div', {class: 'times'}, parts.map(([key]) =>
      element('span', {class: key, style: `width: ${percent(thread[key] || 0, longest)}`})))));
  return {content: [
    withMore(table({id: 'threads'}, ['Thread', '#Process', '#Id', '#Samples', '#Wall',
      ...parts.map(([, title]) => `#${title}`), '*']), threads, row, 200),
    element('p', {class: 'faint'}, longest === 0
      ? 'The recording has no context switches, so it cannot tell how long threads waited.'
      : [swatch({class: 'cpu'}, 'running'),
        swatch({class: 'blocked'}, 'asleep, or waiting for a lock or for input'),
        swatch({class: 'preempted'}, 'ready, without a core')])]};
}

function notesView() {
  return {content: data.notes.length === 0 ? element('p', {}, 'There is nothing to note.')
    : element('ul', {id: 'notes'}, data.notes.map(note => element('li', {}, note)))};
}

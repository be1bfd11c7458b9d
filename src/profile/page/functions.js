// The table of all functions, and the view of one.
/* global element, amount, count, percent, change, facts, table, withMore, numberCell,
   shareCell, functions, selection, changed, viewAddress, functionLink, searchBox, matcher,
   sourceOf, instructionsOf, largest */
/* exported functionsView, functionView */

function functionColumns({now, before}) {
  const {self, total} = now.byFunction;
  const timeColumns = (key, title, weights, most = largest(weights)) => [
    {key, title, span: 2, value: id => weights[id],
      cells: id => [numberCell(weights[id] !== 0 && amount(weights[id])),
        shareCell(weights[id], now.weight, most)]},
    before && {key: `${key}-change`, title: 'Change',
      value: id => weights[id] - before.byFunction[key][id],
      cells: id => numberCell(change(weights[id], before.byFunction[key][id]))}];
  return [
    ...timeColumns('self', 'Self', self), ...timeColumns('total', 'Total', total),
    {key: 'name', title: 'Function', kind: 'wide', value: id => functions[id].name,
      cells: id => element('td', {class: 'wide'}, functionLink(id))},
    {key: 'module', title: 'Module', kind: 'text', value: id => functions[id].module,
      cells: id => element('td', {class: 'faint'}, functions[id].module)},
  ].filter(Boolean);
}

function functionsView(state) {
  const {now, before} = selection(state);
  const columns = functionColumns({now, before});
  const sorted = columns.find(column => column.key === state.sort) || columns[0];
  // Text starts from A, and numbers from the largest.
  const rises = Boolean(sorted.kind) !== Boolean(state.reversed);
  const ids = functions.map(one => one.id)
    .filter(id => now.byFunction.total[id] > 0 || (before && before.byFunction.total[id] > 0))
    .sort((one, other) => {
      const [left, right] = [sorted.value(one), sorted.value(other)];
      if (left === right) return now.byFunction.total[other] - now.byFunction.total[one];
      return (left < right) === rises ? -1 : 1;
    });

  const heading = column => element('th', {class: column.kind || 'number', colspan: column.span,
    'aria-sort': column === sorted && (rises ? 'ascending' : 'descending')},
  element('a', {id: `sort-${column.key}`,
    href: changed({sort: column.key, reversed: column === sorted && !state.reversed ? 1 : ''})},
  column.title));
  const list = element('div');
  const found = element('span', {class: 'faint', 'aria-live': 'polite'});

  function search(text) {
    const isMatch = matcher(text);
    const shown = ids.filter(id => isMatch(functions[id].name));
    found.textContent = `${count(shown.length)} of ${count(ids.length)} functions`;
    list.replaceChildren(...withMore(table({id: 'functions'}, columns.map(heading)), shown,
      id => element('tr', {}, columns.map(column => column.cells(id))), 200));
  }
  search(state.search);
  return {content: [element('div', {class: 'controls'}, searchBox(search), found), list]};
}

function neighbourTable(title, edges, total) {
  const row = ({id, weight, isInlined}) => element('tr', {},
    numberCell(amount(weight)), shareCell(weight, total),
    element('td', {class: 'wide'}, functionLink(id)),
    element('td', {class: 'faint'}, isInlined && 'inlined'));
  return element('section', {}, element('h3', {}, title),
    edges.length === 0 ? element('p', {class: 'faint'}, 'None')
      : withMore(table({id: title.toLowerCase()}, ['#Total', '#Share', '*Function', ' ']),
        edges, row, 6));
}

function functionView(state) {
  const one = functions[state.id];
  if (!one) return functionsView(state);
  const {now, before} = selection(state);
  const time = (title, key) => {
    const weight = now.byFunction[key][one.id];
    return [title, `${amount(weight)} (${percent(weight, now.weight)}) `,
      before && change(weight, before.byFunction[key][one.id])];
  };
  const total = now.byFunction.total[one.id];
  return {content: [
    element('h2', {}, one.name),
    element('dl', {class: 'facts'},
      facts([time('Self', 'self'), time('Total', 'total'), one.module && ['Module', one.module]]),
      element('a', {href: viewAddress('flame', {search: one.name})}, 'Find in the flame graph')),
    element('div', {class: 'pair'}, neighbourTable('Callers', now.neighbours(one.id, -1), total),
      neighbourTable('Callees', now.neighbours(one.id, 1), total)),
    sourceOf(one.id, now, state), instructionsOf(one.id, now)]};
}

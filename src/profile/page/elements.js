// Builds elements and spells numbers. Text from the profile only ever becomes text nodes.
/* exported data, element, count, amount, percent, change, facts, table, shareCell, numberCell,
   duration, warning, swatch, withMore, groupBy, largest, withoutArguments, brief */

const data = JSON.parse(document.getElementById('data').textContent);

// Attributes and children that are false or undefined are left out.
function element(tag, attributes = {}, ...children) {
  const result = document.createElement(tag);
  const isWanted = value => value !== false && value !== undefined;
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) result.addEventListener(name.slice(2), value);
    else if (isWanted(value)) result.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(isWanted)) result.append(child);
  return result;
}

const wholeNumbers = new Intl.NumberFormat('en-US');
const count = number => wholeNumbers.format(number);

function duration(nanoseconds) {
  const [unit, size] = [['s', 1e9], ['ms', 1e6], ['µs', 1e3]]
    .find(([, size]) => nanoseconds >= size * 0.9995) || ['ns', 1];
  const value = nanoseconds / size;
  if (value === 0) return '0';
  return `${value >= 100 ? count(Math.round(value)) : value.toPrecision(3)} ${unit}`;
}

const amount = weight => (data.counts_time ? duration(weight) : count(weight));
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

function change(now, before, spell = amount) {
  if (now === before) return element('span', {class: 'faint'}, '0');
  return element('span', {class: now > before ? 'more' : 'less'},
    now > before ? '+' : '−', spell(Math.abs(now - before)));
}

// Of C++ and Rust. "<Vec<T> as Drop>::drop" becomes "Vec::drop".
function withoutArguments(name) {
  const tokens = name.replace(/^<&?(?:mut |dyn )?([\w:]+)/, '$1<')
    .match(/operator(?:\(\)|[^\w\s(]+)|->|\w+|./g);
  let depth = 0;
  const kept = tokens.filter(token => {
    if (token === '<' || token === '(') depth++;
    return token === '>' || token === ')' ? depth-- === 0 : depth === 0;
  });
  return kept.join('').replace(/ const\b/g, '').replace(/(::)+/g, '::').replace(/^::|::$/g, '') ||
    name;
}

// In a table, the end of a long name would be cut off, and that is the part which tells.
const brief = name => (name.length > 64 ? `${withoutArguments(name)} …` : name);

const warning = text => element('p', {class: 'warning'}, text);
const swatch = (attributes, label) => [
  element('span', {...attributes, class: `swatch ${attributes.class || ''}`}), label];

// Entries that are false are left out.
function facts(entries) {
  return entries.filter(Boolean).map(([name, ...value]) =>
    element('div', {}, element('dt', {}, name), element('dd', {}, value)));
}

// A heading is a cell, or its text after a mark: '#' for numbers, '*' for the one that stretches.
function table(attributes, headings, rows) {
  const cells = headings.filter(Boolean).map(heading => (typeof heading !== 'string' ? heading
    : element('th', {class: {'#': 'number', '*': 'wide'}[heading[0]]},
      heading.replace(/^[#*]/, ''))));
  return element('table', attributes,
    element('thead', {}, element('tr', {}, cells)), element('tbody', {}, rows));
}

// Lays out only the first rows of a long table, and twice as many at each press of a button.
function withMore(empty, items, makeRow, first) {
  const body = empty.tBodies[0];
  const button = element('button', {type: 'button', onclick: () => add(body.rows.length)});
  function add(more) {
    for (const item of items.slice(body.rows.length, body.rows.length + more)) {
      body.append(makeRow(item));
    }
    button.textContent = `Show more (${count(items.length - body.rows.length)} left)`;
    button.hidden = body.rows.length === items.length;
  }
  add(first);
  return [empty, button];
}

const numberCell = (...content) => element('td', {class: 'number'}, content);

// The bar is full at `most`.
function shareCell(part, whole, most = whole) {
  return element('td', {class: 'number share', style: `--share: ${percent(part, most)}`},
    part !== 0 && percent(part, whole));
}

const largest = values => values.reduce((most, value) => Math.max(most, value), 0);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

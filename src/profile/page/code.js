// Source with its samples, and instructions with what they touch.
/* global data, element, amount, count, table, withMore, numberCell, shareCell, warning, groupBy,
   largest, functions, sites, selection, viewAddress, functionLink, fieldLink, usesOnLine,
   findField, brief */
/* exported sourceOf, instructionsOf, linesView, lineLink, sourceText */

const fileTexts = data.files.map(file => new Map(file.lines));
const sourceText = (file, line) => (fileTexts[file].get(line) || '').trim();
const fileName = file => data.files[file].path.split('/').pop();
const gapRow = () => element('tr', {class: 'gap'}, element('td', {colspan: 6}));

// A line of a function has up to two sites: inlined, and not.
let allLines = null;
function tallyLines(stacks, isPassed) {
  allLines = allLines || [...groupBy(sites, site => `${site.owner} ${site.file} ${site.line}`)
    .values()];
  const keys = new Int32Array(sites.length);
  allLines.forEach((group, key) => group.forEach(site => { keys[site.id] = key; }));
  const {self, total, samples} = stacks.tally(keys, allLines.length, isPassed);
  return allLines.map(([site], key) =>
    ({...site, self: self[key], total: total[key], samples: samples[key]}))
    .filter(one => one.total > 0 && one.line !== 0);
}

function lineLink(owner, file, line) {
  const label = line === 0 ? '(no line)' : `${fileName(file)}:${line}`;
  if (owner === undefined) return label;
  return element('a', {href: viewAddress('function', {id: owner, file, line}),
    title: data.files[file].path}, label);
}

// With the samples, as those of a timer land after the access, and often on another line.
const useLabel = use => element('span', {}, fieldLink(use.field),
  element('span', {class: 'faint'}, ` ${count(use.samples)}`));

function fileNotes(file) {
  if (file.is_newer) {
    return warning('This file is newer than the binary, so its lines may have moved.');
  }
  if (file.is_binary_gone) {
    return warning('The binary was replaced or removed, so this file may be newer than it.');
  }
  if (file.lines) return false;
  return element('p', {class: 'faint'}, file.problem || (data.source_context
    ? 'The file is not under the working directory or a --source-dir, so its text is left out.'
    : 'Source was left out with --no-source.'));
}

function sourceTable(file, lines, total, chosen) {
  const byNumber = new Map(lines.map(one => [one.line, one]));
  const numbers = new Set(byNumber.keys());
  for (const {line} of lines) {
    for (let near = line - data.source_context; near <= line + data.source_context; near++) {
      if (fileTexts[file].has(near)) numbers.add(near);
    }
  }
  const rows = [...numbers].sort((one, other) => one - other).map((number, index) => {
    const line = byNumber.get(number) || {samples: 0, total: 0};
    return [index > 0 && !numbers.has(number - 1) && fileTexts[file].size > 0 && gapRow(),
      element('tr', {class: number === chosen && 'chosen'},
        numberCell(line.samples > 0 && count(line.samples)),
        numberCell(line.total > 0 && amount(line.total)), shareCell(line.total, total),
        element('td', {class: 'number faint'}, number),
        element('td', {class: data.files[file].lines && 'text', title: sourceText(file, number)},
          fileTexts[file].get(number)),
        element('td', {class: 'wide'}, usesOnLine(file, number).map(useLabel)))];
  });
  const {path, read_from: origin = path} = data.files[file];
  return [element('h3', {}, 'Source ', element('code', {class: 'faint'}, path,
    origin !== path && ` (read from ${origin})`)), fileNotes(data.files[file]),
  table({class: 'listing source'}, ['#Samples', '#Total', '#Share', '#Line', ' ', '*Hot fields'],
    rows)];
}

function sourceOf(id, stacks, state) {
  const lines = tallyLines(stacks).filter(one => one.owner === id);
  // A field's line may have no samples of its own, as they land on the next instruction.
  const chosen = {file: Number(state.file), line: Number(state.line), samples: 0, total: 0};
  if (data.files[chosen.file] && chosen.line > 0) lines.unshift(chosen);
  if (lines.length === 0) return element('p', {class: 'faint'}, 'No lines are known.');
  const weight = ([, own]) => largest(own.map(one => one.total));
  const files = [...groupBy(lines, one => one.file)]
    .sort((one, other) => weight(other) - weight(one));
  return files.map(([file, own]) =>
    sourceTable(file, own, stacks.byFunction.total[id], file === chosen.file && chosen.line));
}

function touchLabel([kind, type, path, variable]) {
  const field = findField(type, path, variable);
  if (field) return fieldLink(field);
  return element('span', {class: 'faint'},
    variable || [type, path].filter(Boolean).join('.') || `(${kind})`);
}

// Those of the function, with what was inlined into it.
function listingTable(listing, id, samples) {
  const own = [];
  listing.forEach(([address, text, chain, place, blamed, followsGap, ...touches], index) => {
    const site = chain.map(one => sites[one]).find(one => one.owner === id);
    if (!site) return;
    own.push({address, text, site, blamed, followsGap, touches, index,
      outer: sites[chain[0]].owner, samples: place === 0 ? 0 : samples[place]});
  });
  const sum = own.reduce((total, one) => total + one.samples, 0);
  if (sum === 0 && own.every(one => one.blamed === 0)) return {sum};
  const most = largest(own.map(one => one.samples));
  const rows = () => own.map((one, index) => {
    const last = own[index - 1];
    const {file, line} = one.site;
    return [last && (one.followsGap === 1 || last.index + 1 !== one.index) && gapRow(),
      line !== 0 && (!last || last.site !== one.site) && element('tr', {class: 'origin'},
        element('td', {colspan: 3}), element('td', {class: 'wide', colspan: 3},
          `${fileName(file)}:${line}  ${sourceText(file, line)}`)),
      element('tr', {}, numberCell(one.samples > 0 && count(one.samples)),
        shareCell(one.samples, sum, most), numberCell(one.blamed > 0 && count(one.blamed)),
        element('td', {class: 'faint'}, one.address),
        element('td', {class: 'text', title: one.text}, one.text),
        element('td', {class: 'wide'}, one.touches.map(touchLabel)))];
  });
  return {sum, show: () => [
    element('h3', {}, 'Instructions', own[0].outer !== id &&
      element('span', {class: 'faint'}, ' as inlined in ', functionLink(own[0].outer))),
    table({class: 'listing instructions'}, ['#Samples', '#Share',
      element('th', {class: 'number', title: 'The samples of all threads, each moved back to the ' +
        'instruction that ran before it. They add up to the heat of fields.'}, 'Caused'),
      'Address', 'Instruction', '*Touches'], rows())]};
}

function instructionsOf(id, stacks) {
  const samples = stacks.byPlace();
  return data.listings.map(listing => listingTable(listing, id, samples))
    .filter(one => one.show).sort((one, other) => other.sum - one.sum).map(one => one.show());
}

function linesView(state) {
  const {now} = selection(state);
  const lines = tallyLines(now, site => site.line === 0 || data.files[site.file].is_system)
    .filter(one => one.self > 0).sort((one, other) => other.self - one.self);
  if (lines.length === 0) return {content: element('p', {}, 'No lines are known: build with -g.')};
  const hasText = fileTexts.some(texts => texts.size > 0);
  const row = ({owner, file, line, self: weight, samples}) => element('tr', {},
    numberCell(samples > 0 && count(samples)), numberCell(amount(weight)),
    shareCell(weight, now.weight, lines[0].self),
    element('td', {class: 'code'}, lineLink(owner, file, line)),
    element('td', {class: 'wide', title: functions[owner].name}, brief(functions[owner].name)),
    hasText && element('td', {class: 'wide'}, sourceText(file, line),
      data.files[file].is_newer && element('span', {class: 'faint'}, ' (newer than the binary)')),
    element('td', {class: 'fields code'}, usesOnLine(file, line).slice(0, 1).map(useLabel)));
  return {content: withMore(table({id: 'lines'},
    ['#Samples', '#Self', '#Share', 'Line', '*Function', hasText && '*Source', 'Hottest field']),
  lines, row, 200)};
}

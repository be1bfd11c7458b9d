// The hot types: their bytes, their fields, and the lines that touch those.
/* global data, element, count, percent, facts, table, withMore, numberCell, shareCell, swatch,
   groupBy, largest, functions, sites, viewAddress, byteMap, lineLink, sourceText, brief */
/* exported typesView, fieldLink, usesOnLine, findField */

const allFields = data.types.flatMap((type, typeId) =>
  type.fields.map((field, id) => Object.assign(field, {type, typeId, id})));
const fieldKey = (type, path, variable) => JSON.stringify([type, path, variable]);
const fieldsByName = groupBy(allFields, one => fieldKey(one.type.name, one.path, one.variable));
const usesByLine = groupBy(allFields.flatMap(field => field.lines.map(line => ({...line, field}))),
  use => `${use.file} ${use.line}`);

// One for each field, though a line of a template is in several functions. Hottest first.
function usesOnLine(file, line) {
  return [...groupBy(usesByLine.get(`${file} ${line}`) || [], use => use.field)]
    .map(([field, uses]) => ({field, samples: uses.reduce((sum, use) => sum + use.samples, 0)}))
    .sort((one, other) => other.samples - one.samples);
}

// Undefined if it has no samples, or the name could mean several.
function findField(type, path, variable) {
  const found = fieldsByName.get(fieldKey(type, path, variable)) || [];
  return found.length === 1 ? found[0] : undefined;
}

const fieldAddress = field => viewAddress('types', {type: field.typeId, field: field.id});
const fieldName = field => field.variable || field.path ||
  (field.through ? `*${field.through}` : field.type.name);

function fieldLink(field) {
  const {type, path, variable} = field;
  const title = path && !variable ? `${type.name}.${path}` : fieldName(field);
  return element('a', {href: fieldAddress(field), title},
    title.replace(/^(\*?)(struct|class|union) /, '$1').replace(/<.*>/, '<…>'));
}

// The page's number for the function that a use names. Functions of one name differ by file.
function ownerOf(use) {
  // Functions that share a name have their place after it.
  const isNamed = ({name}) => name === use.function || name.startsWith(`${use.function} (`);
  const named = sites.filter(site => isNamed(functions[site.owner]));
  const site = named.find(one => one.file === use.file) || named[0];
  return site && site.owner;
}

const bytesOf = range => ({start: range.bit_offset / 8, size: range.bit_size / 8});
const strength = (samples, most) => `--strength: ${Math.round(18 + 72 * samples / most)}%`;

function layoutMap(type, chosen) {
  const {size, members, holes, padding_bits: padding} = type.layout;
  const most = largest(type.fields.map(field => field.samples));
  const unused = [...holes.map(bytesOf), {start: size - padding / 8, size: padding / 8}];
  // Small ones lie on top, so that each can be reached. An access to several is a strip below them.
  const fields = [...type.fields]
    .sort((one, other) => other.size - one.size || one.samples - other.samples);
  return byteMap('layout', size, [
    ...members.filter(member => member.bit_size).map(member => ({...bytesOf(member), kind: 'cold',
      label: member.name || member.type, attributes: {title: `${member.type} ${member.name}`}})),
    ...unused.map(range => ({...range, kind: 'hole', label: `${range.size} unused bytes`})),
    ...fields.map(field => ({start: field.offset, size: field.size, label: fieldName(field),
      kind: field.path.includes(',') ? 'hot strip' : 'hot',
      attributes: {href: fieldAddress(field), isChosen: field === chosen,
        style: strength(field.samples, most),
        title: `${fieldName(field)}: ${percent(field.samples, type.samples)}`}}))]);
}

function suggestion({order, layout, obstacle}) {
  if (obstacle) return element('p', {class: 'faint'}, `No order is suggested: ${obstacle}.`);
  if (!order) return false;
  const pieces = order.members.map((member, index) => {
    const present = member.name && layout.members.find(one => one.name === member.name);
    const next = order.members[index + 1];
    const bits = present ? present.bit_size
      : (next ? next.bit_offset : order.size * 8) - member.bit_offset;
    return {...bytesOf({...member, bit_size: bits}), kind: member.is_hot ? 'hot' : 'cold',
      label: member.name, attributes: {style: '--strength: 60%'}};
  });
  // The order leaves out bases and the vtable pointer, which stay first.
  const {start} = pieces[0];
  const background = [{start: 0, size: start, kind: 'cold', label: '(unmoved)'},
    {start, size: order.size - start, kind: 'hole', label: 'unused'}];
  return [element('h3', {}, 'Suggested order'),
    element('p', {}, `The hot fields take ${order.lines_after} cache line` +
      `${order.lines_after === 1 ? '' : 's'}, not ${order.lines_before}. ` +
      `The size is then ${count(order.size)} bytes.`),
    byteMap('suggested', order.size, [...background, ...pieces]),
    element('pre', {id: 'order'}, order.members.map(member =>
      `${member.declaration};${member.is_hot ? '  // hot' : ''}\n`))];
}

function fieldTable(type, chosen) {
  const row = field => element('tr', {class: field === chosen && 'chosen'},
    numberCell(count(field.samples)), shareCell(field.samples, type.samples),
    [field.reads, field.writes, field.offset, field.size].map(value => numberCell(count(value))),
    element('td', {class: 'wide'},
      element('a', {id: `field-${field.id}`, href: fieldAddress(field)}, fieldName(field))));
  const fields = [...type.fields].sort((one, other) => other.samples - one.samples);
  const headings = ['#Samples', '#Share', '#Reads', '#Writes', '#Offset', '#Size', '*Field'];
  return withMore(table({id: 'fields'}, headings),
    fields, row, Math.max(8, fields.indexOf(chosen) + 1));
}

function useTable(field) {
  const hasText = field.lines.some(use => sourceText(use.file, use.line) !== '');
  const row = use => element('tr', {},
    numberCell(count(use.samples)), shareCell(use.samples, field.samples),
    element('td', {class: 'code'}, lineLink(ownerOf(use), use.file, use.line)),
    element('td', {class: 'wide', title: use.function}, brief(use.function)),
    hasText && element('td', {class: 'wide'}, sourceText(use.file, use.line)));
  return [element('h3', {}, 'Lines that touch ', element('code', {}, fieldName(field))),
    withMore(table({id: 'uses'}, ['#Samples', '#Share', 'Line', '*Function', hasText && '*Source']),
      field.lines, row, 8)];
}

function sharingTables(typeId) {
  const row = use => element('tr', {}, numberCell(count(use.samples)), numberCell(use.offset),
    element('td', {}, `${use.thread} (${use.tid})`),
    element('td', {}, use.writes ? 'writes' : 'reads'),
    element('td', {class: 'code'},
      'type' in use && fieldLink(data.types[use.type].fields[use.field])),
    element('td', {class: 'wide'}, lineLink(ownerOf(use), use.file, use.line)));
  return data.false_sharing.filter(line => line.uses.some(use => use.type === typeId)).map(line => [
    element('h3', {}, 'False sharing ', element('span', {class: 'faint'}, `at ${line.address}`)),
    table({class: 'sharing'}, ['#Samples', '#Offset', 'Thread', 'Access', 'Field', '*Line'],
      line.uses.map(row))]);
}

function typeDetails(type, state) {
  const chosen = type.fields[state.field] ||
    type.fields.reduce((most, field) => (field.samples > most.samples ? field : most));
  return element('section', {}, element('h2', {}, type.name),
    element('dl', {class: 'facts'}, facts([
      ['Samples', `${count(type.samples)} (${percent(type.samples, data.field_samples)})`],
      ['Reads', count(type.reads)], ['Writes', count(type.writes)],
      type.layout && ['Size', `${count(type.layout.size)} bytes`]])),
    type.layout && [layoutMap(type, chosen),
      element('p', {class: 'faint'}, `A row is a cache line${type.has_certain_lines ? ''
        : ', if the object starts one'}.`, swatch({class: 'hot'}, 'hot'),
      swatch({class: 'cold'}, 'no samples'), swatch({class: 'hole'}, 'unused'))],
    element('h3', {}, 'Fields'), fieldTable(type, chosen), useTable(chosen),
    sharingTables(chosen.typeId), suggestion(type));
}

function typesView(state) {
  const chosen = data.types[state.type] || data.types[0];
  if (!chosen) return {content: element('p', {}, 'No samples are known to touch a type.')};
  const row = ([id, type]) => element('tr', {class: type === chosen && 'chosen'},
    shareCell(type.samples, data.field_samples, data.types[0].samples),
    element('td', {class: 'wide'}, element('a',
      {id: `type-${id}`, href: viewAddress('types', {type: id}), title: type.name}, type.name)));
  return {content: element('div', {class: 'sidebar'},
    element('section', {}, withMore(table({id: 'types'}, ['#Share', '*Type']),
      [...data.types.entries()], row, Math.max(24, data.types.indexOf(chosen) + 1)),
    Boolean(state.pid || state.tid) && element('p', {class: 'faint'}, 'Types count all threads.')),
    typeDetails(chosen, state))};
}

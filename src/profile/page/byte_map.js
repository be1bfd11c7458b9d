// Draws a type with a row for each cache line.
/* global data, element, count */
/* exported byteMap */

// A larger type shows only the cache lines where hot pieces start or end.
const mostPlainRows = 16;

// A piece has a `start` and a `size` in bytes, a `kind`, a `label` and perhaps `attributes`. Later
// pieces lie on top.
function byteMap(id, size, pieces) {
  const {cache_line: lineSize} = data;
  const lineOf = offset => Math.floor(offset / lineSize);
  const lineCount = Math.ceil(size / lineSize);
  const lines = lineCount <= mostPlainRows ? [...Array(lineCount).keys()]
    : [...new Set(pieces.filter(piece => piece.kind.startsWith('hot'))
      .flatMap(piece => [lineOf(piece.start), lineOf(piece.start + Math.max(piece.size - 1, 0))]))]
      .sort((one, other) => one - other);
  const across = bytes => `${100 * bytes / lineSize}%`;

  function draw(piece, line) {
    const start = Math.max(piece.start - line * lineSize, 0);
    const end = Math.min(piece.start + piece.size - line * lineSize, lineSize);
    if (start >= end) return false;
    const {style = '', isChosen, ...attributes} = piece.attributes || {};
    return element(attributes.href ? 'a' : 'span', {title: piece.label, ...attributes,
      class: `piece ${piece.kind}${isChosen ? ' chosen' : ''}`,
      style: `left: ${across(start)}; width: ${across(end - start)}; ${style}`},
    ['hot', 'cold'].includes(piece.kind) && piece.label);
  }

  const skipped = number => number > 0 && [element('span'), element('span', {class: 'faint'},
    `⋯ ${count(number)} cache line${number === 1 ? '' : 's'} left out`)];
  const ticks = [...Array(8).keys()].map(tick => tick * lineSize / 8);
  return element('div', {id, class: 'map'}, element('span'),
    element('div', {class: 'bytes ruler', 'aria-hidden': 'true'},
      ticks.map(tick => element('span', {style: `left: ${across(tick)}`}, `+${tick}`))),
    lines.map((line, index) => [skipped(line - (index === 0 ? 0 : lines[index - 1] + 1)),
      element('span', {class: 'number faint'}, line * lineSize),
      element('div', {class: 'bytes'}, pieces.map(piece => draw(piece, line)))]),
    skipped(lineCount - 1 - lines[lines.length - 1]));
}

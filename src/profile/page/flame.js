// The flame graph's view: its controls, its colours, and what the mouse and the keys do.
/* global element, amount, percent, change, swatch, functions, siteFunctions, selection, go,
   viewAddress, functionLink, searchBox, matcher, FlameNode, FlameCanvas, flameColors */
/* exported flameView */

function hottestModule({byFunction}) {
  const weights = new Map();
  for (const {id, module} of functions) {
    weights.set(module, (weights.get(module) || 0) + byFunction.self[id]);
  }
  return [...weights].reduce((most, one) => (one[1] > most[1] ? one : most), ['', 0])[0];
}

function describeFrame(node, root) {
  const [now, before] = node.weights;
  const inlining = node.isInlined ? 'inlined' : node.inlinedWeight > 0 && 'partly inlined';
  return [
    element('div', {class: 'code clipped'}, node.parent ? functionLink(node.id, true) : node.name),
    element('div', {class: 'clipped'}, element('b', {}, amount(now)),
      ` · ${percent(now, root.weights[0])} of all`,
      before !== undefined && [' · ', change(now, before), ` from ${amount(before)}`],
      element('span', {class: 'faint'},
        [node.parent && functions[node.id].module, inlining].filter(Boolean)
          .map(one => ` · ${one}`)))];
}

function flameLegend(isDifferential) {
  const colors = flameColors();
  const code = (isMain, isInlined) => colors.code({name: 'a', module: 'a'}, isMain, isInlined);
  const entries = isDifferential
    ? [[colors.change(0.8), 'more than before'], [colors.change(-0.8), 'less']]
    : [[code(true, false), 'hottest module'], [code(false, false), 'others'],
      [code(true, true), element('i', {}, '↳inlined')]];
  return element('span', {class: 'legend faint'},
    entries.map(([color, label]) => swatch({style: `background: ${color}`}, label)));
}

function comparisonChoice(chosen) {
  const choices = [['', 'Change, widths of this run'], ['before', 'Change, widths of the baseline'],
    ['off', 'This run alone']];
  return element('select', {id: 'compare', 'aria-label': 'Comparison',
    onchange: event => go({compare: event.target.value})},
  choices.map(([value, label]) => element('option', {value, selected: value === chosen}, label)));
}

function steerFlame(picture, mark) {
  const zoom = node => go({zoom: node.lineage.slice(1).map(one => one.id).join('.')});
  const open = node => { if (node.parent) location.hash = viewAddress('function', {id: node.id}); };
  const move = node => {
    if (!picture.boxes.has(node)) return;
    picture.reveal(node, 1);
    mark(node);
  };
  const keys = {
    ArrowUp: node => move(node.parent),
    ArrowDown: node => move(node.children.find(child => picture.boxes.has(child))),
    ArrowLeft: node => move(picture.beside(node, -1)),
    ArrowRight: node => move(picture.beside(node, 1)),
    Enter: zoom,
    Escape: () => go({zoom: ''}),
    f: open,
    F: open,
  };
  const {canvas} = picture;
  canvas.addEventListener('keydown', event => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key](picture.marked || picture.home);
  });
  canvas.addEventListener('focus', () => mark(picture.marked || picture.home));
  canvas.addEventListener('mouseleave', () => mark(null));
  canvas.addEventListener('mousemove', event => {
    const node = picture.nodeAt(event.offsetX, event.offsetY);
    canvas.style.cursor = node ? 'pointer' : '';
    if (node !== picture.marked) mark(node);
  });
  canvas.addEventListener('click', event => {
    const node = picture.nodeAt(event.offsetX, event.offsetY);
    if (node) (event.shiftKey ? open : zoom)(node);
  });
}

function flameView(state) {
  const {now, before} = selection(state);
  const isDifferential = Boolean(before) && state.compare !== 'off';
  const graph = {sides: isDifferential ? [now, before] : [now], isInverted: Boolean(state.inverted),
    widthSide: isDifferential && state.compare === 'before' ? 1 : 0};
  const root = new FlameNode(graph, null, -1);
  const zoomed = root.descend(state.zoom ? state.zoom.split('.').map(Number) : []);
  const mainModule = hottestModule(now);
  let matches = null;

  const picture = new FlameCanvas(zoomed, (node, colors) => {
    const [weight, earlier] = node.weights;
    if (matches) return matches[node.id] ? colors.match : colors.plain;
    if (isDifferential) return colors.change((weight - earlier) / Math.max(weight, earlier));
    const one = functions[node.id];
    return one && one.module ? colors.code(one, one.module === mainModule, node.isInlined)
      : colors.plain;
  });
  const status = element('div', {id: 'status', 'aria-live': 'polite'});
  const found = element('span', {id: 'found', 'aria-live': 'polite'});
  const hint = element('p', {class: 'faint'},
    'Click or Enter zooms in, Esc out. Arrows move.\nShift-click or F opens the function.');

  function mark(node) {
    picture.marked = node;
    status.replaceChildren(...describeFrame(node || zoomed, root));
    picture.paint();
  }

  function search(text) {
    const isMatch = matcher(text);
    matches = text ? functions.map(one => isMatch(one.name)) : null;
    const weight = matches && now.tally(siteFunctions.map(id => matches[id]), 2).total[1];
    found.textContent = matches ? `${amount(weight)} · ${percent(weight, now.weight)} of all` : '';
    picture.paint();
  }

  steerFlame(picture, mark);
  const content = element('div', {class: 'flame'},
    element('div', {class: 'controls'}, searchBox(search),
      element('button', {id: 'invert', type: 'button', 'aria-pressed': String(graph.isInverted),
        title: 'Start from where the time is spent, and go down to the callers',
        onclick: () => go({inverted: graph.isInverted ? '' : 1, zoom: ''})}, 'Inverted'),
      element('button', {id: 'reset', type: 'button', disabled: zoomed === root,
        onclick: () => go({zoom: ''})}, 'Reset zoom'),
      before && comparisonChoice(state.compare || ''), found, flameLegend(isDifferential)),
    root.width > 0 ? [picture.scroller, element('footer', {}, status, hint)]
      : element('p', {}, 'There are no samples.'));

  function shown() {
    if (root.width === 0) return;
    picture.layOut();
    // A long trunk from _start would fill the window, so the graph opens where it forks.
    const fork = zoomed === root ? root.fork : zoomed;
    picture.reveal(fork, picture.rows.length - fork.depth);
    picture.home = picture.scroller.scrollTop > 0 ? fork : zoomed;
    mark(zoomed.parent && zoomed);
    search(state.search);
  }
  return {content, shown, resized: () => root.width > 0 && picture.layOut()};
}

// Lays out and paints a flame graph. The canvas is as large as the window, and the graph scrolls.
/* global element, functions, withoutArguments */
/* exported FlameCanvas, flameColors */

const rowHeight = 19;
const narrowestFrame = 0.7;

function flameColors() {
  const isDark = document.documentElement.dataset.theme === 'dark';
  const tone = (hue, saturation, depth) => (isDark
    ? `hsl(${hue} ${0.7 * saturation}% ${23 + 19 * depth}%)`
    : `hsl(${hue} ${saturation}% ${91 - 25 * depth}%)`);
  const hash = text => [...text].reduce((sum, one) => (sum * 31 + one.codePointAt(0)) % 1009, 7);
  return {
    text: isDark ? '#f2f4f7' : '#1c2128',
    plain: tone(215, 14, 0.15),
    match: tone(290, 80, 0.85),
    // `ratio` is from -1, for gone, to 1, for new.
    change: ratio => tone(ratio > 0 ? 4 : 212, 90 * Math.min(1, 5 * Math.abs(ratio)),
      0.15 + 0.85 * Math.abs(ratio)),
    // The hottest module is warm, and each other has a cool hue.
    code: ({name, module}, isMain, isInlined) => tone(
      isMain ? 14 + hash(name) % 30 : 110 + hash(module) % 110, isMain ? 92 : 48,
      isInlined ? 0.25 : 0.7 + hash(name) % 7 / 25),
  };
}

class FlameCanvas {
  constructor(zoomed, colorOf) {
    Object.assign(this, {zoomed, colorOf, rows: [], boxes: new Map(), marked: null});
    this.home = zoomed; // where the keys start
    this.canvas = element('canvas', {id: 'flame', tabindex: 0, role: 'application',
      'aria-label': 'Flame graph. Arrows move, Enter zooms, Escape zooms out, F opens a function'});
    this.sheet = element('div', {}, this.canvas);
    this.scroller = element('div', {class: 'scroller', tabindex: -1, onscroll: () => this.paint()},
      this.sheet);
  }

  layOut() {
    const width = this.scroller.clientWidth;
    const scale = width / this.zoomed.width;
    this.rows = this.zoomed.lineage.map(node => [{node, left: 0, width}]);
    for (let row = this.rows[this.zoomed.depth]; row.length > 0;) {
      const below = [];
      for (const box of row) {
        let left = box.left;
        for (const node of box.node.children) {
          if (node.width * scale < narrowestFrame) break;
          below.push({node, left, width: node.width * scale});
          left += node.width * scale;
        }
      }
      this.rows.push(row = below);
    }
    this.boxes = new Map(this.rows.flat().map(box => [box.node, box]));
    const height = this.scroller.clientHeight;
    this.sheet.style.height = `${Math.max(height, this.rows.length * rowHeight)}px`;
    Object.assign(this.canvas.style, {width: `${width}px`, height: `${height}px`});
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.paint();
  }

  paint() {
    const pen = this.canvas.getContext('2d');
    const {scrollTop, clientWidth, clientHeight} = this.scroller;
    const colors = flameColors();
    const family = getComputedStyle(document.documentElement).getPropertyValue('--mono');
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, clientWidth, clientHeight);
    pen.textBaseline = 'middle';
    pen.font = `12px ${family}`;
    const letterWidth = pen.measureText('m').width;
    const first = Math.max(0, Math.floor(scrollTop / rowHeight));
    for (const row of this.rows.slice(first, first + clientHeight / rowHeight + 2)) {
      for (const {node, left, width} of row) {
        const top = node.depth * rowHeight - scrollTop;
        pen.globalAlpha = node.depth < this.zoomed.depth ? 0.55 : 1;
        pen.fillStyle = this.colorOf(node, colors);
        pen.fillRect(left, top, width > 2 ? width - 1 : width, rowHeight - 1);
        pen.fillStyle = pen.strokeStyle = colors.text;
        pen.lineWidth = 2;
        if (node === this.marked) pen.strokeRect(left + 1, top + 1, width - 3, rowHeight - 3);
        const room = Math.floor((width - 8) / letterWidth);
        if (room < 3) continue;
        const label = (node.isInlined ? '↳' : '') + FlameCanvas.label(node, room);
        pen.font = `${node.isInlined ? 'italic ' : ''}12px ${family}`;
        pen.fillText(label.length > room ? `${label.slice(0, room - 1)}…` : label,
          left + 4, top + rowHeight / 2, width - 6);
      }
    }
  }

  // A name that does not fit loses its template arguments and parameters, then its scopes.
  static label(node, room) {
    if (node.name.length < room || !node.parent) return node.name;
    const one = functions[node.id];
    one.short = one.short || withoutArguments(one.name);
    let label = one.short;
    while (label.length >= room && label.includes('::')) label = label.replace(/.*?::/, '');
    return label;
  }

  nodeAt(x, y) {
    const row = this.rows[Math.floor((y + this.scroller.scrollTop) / rowHeight)] || [];
    const box = row.find(({left, width}) => x >= left && x < left + width);
    return box ? box.node : null;
  }

  // The frame that is `step` to the right in the same row.
  beside(node, step) {
    const row = this.rows[node.depth];
    const box = row[row.indexOf(this.boxes.get(node)) + step];
    return box && box.node;
  }

  // Scrolls until the node and so many rows below it are in view, or it is near the top.
  reveal(node, rowsBelow) {
    const {scrollTop, clientHeight} = this.scroller;
    this.scroller.scrollTop = Math.min((node.depth - 3) * rowHeight,
      Math.max(scrollTop, (node.depth + 1 + rowsBelow) * rowHeight - clientHeight));
  }
}

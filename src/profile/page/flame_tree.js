// The frames of a flame graph. Their children are found only when they are wide enough to be seen.
/* global functions, sites, siteFunctions */
/* exported FlameNode */

class FlameNode {
  // `graph` has `sides`: the stacks of the profile, then perhaps those of the baseline.
  constructor(graph, parent, id) {
    Object.assign(this, {graph, parent, id});
    this.depth = parent ? parent.depth + 1 : 0;
    this.stacks = graph.sides.map(side => (parent ? [] : side.chosen));
    this.weights = graph.sides.map(side => (parent ? 0 : side.weight));
    this.inlinedWeight = 0;
  }

  get name() { return this.parent ? functions[this.id].name : 'all'; }
  get width() { return this.weights[this.graph.widthSide]; }
  get isInlined() { return this.inlinedWeight > 0 && this.inlinedWeight === this.weights[0]; }
  // From the root down to this.
  get lineage() {
    const nodes = [];
    for (let node = this; node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  // The last frame that has nearly all of this one's width.
  get fork() {
    let node = this;
    while (node.children.length > 0 && node.children[0].width > 0.9 * this.width) {
      node = node.children[0];
    }
    return node;
  }

  // Widest first.
  get children() {
    if (this.found) return this.found;
    const byFunction = new Map();
    this.graph.sides.forEach(({frames, starts, weights}, side) => {
      let child = null;
      for (const stack of this.stacks[side]) {
        if (this.depth >= starts[stack + 1] - starts[stack]) continue;
        const site = frames[this.graph.isInverted ? starts[stack + 1] - 1 - this.depth
          : starts[stack] + this.depth];
        const id = siteFunctions[site];
        if (!child || child.id !== id) {
          child = byFunction.get(id);
          if (!child) byFunction.set(id, child = new FlameNode(this.graph, this, id));
        }
        child.stacks[side].push(stack);
        child.weights[side] += weights[stack];
        if (sites[site].inlined) child.inlinedWeight += weights[stack];
      }
    });
    this.stacks = null;
    this.found = [...byFunction.values()].filter(child => child.width > 0)
      .sort((one, other) => other.width - one.width || one.id - other.id);
    return this.found;
  }

  // As far along these functions as the tree goes.
  descend(ids) {
    let node = this;
    for (const id of ids) {
      const child = node.children.find(one => one.id === id);
      if (!child) break;
      node = child;
    }
    return node;
  }
}

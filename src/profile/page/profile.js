// Unpacks the stacks, and adds up their weights by function, site and place.
/* global data, groupBy */
/* exported functions, sites, siteFunctions, profile, baseline, selection */

const functions = data.functions.map(([name, module, isProgram], id) =>
  ({id, name, module, isProgram: isProgram === 1}));
const sites = data.sites.map(([owner, file, line, inlined], id) =>
  ({id, owner, file, line, inlined: inlined === 1}));
const siteFunctions = Int32Array.from(sites, site => site.owner);

// The counterpart of packed_stacks.cc.
function numberReader(text) {
  const digits = new Uint8Array(128);
  [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/']
    .forEach((letter, value) => { digits[letter.charCodeAt(0)] = value; });
  let at = 0;
  return () => {
    let number = 0;
    for (let scale = 1; ; scale *= 32) {
      const digit = digits[text.charCodeAt(at++)];
      number += (digit & 31) * scale;
      if (digit < 32) return number;
    }
  };
}

// The sites of stack i, outermost first, are those of `frames` from starts[i] to starts[i + 1].
function unpack(packed) {
  const next = numberReader(packed.stacks);
  const frames = new Int32Array(packed.frames);
  const [starts, threads, leaves] = [1, 0, 0].map(more => new Int32Array(packed.count + more));
  const [samples, weights] = [0, 0].map(() => new Float64Array(packed.count));
  const followers = packed.places.map(() => []);
  const path = [0];
  const depths = [0];
  for (let stack = 0; stack < packed.count; stack++) {
    const start = starts[stack];
    let level = next();
    if (level !== 0) frames.copyWithin(start, starts[stack - 1], starts[stack - 1] + depths[level]);
    let end = start + depths[level];
    for (let left = next(); left > 0; left--) {
      const known = followers[path[level]];
      const place = known[(next() || known.push(next())) - 1];
      const chain = packed.places[place];
      for (let index = 0; index < chain.length; index++) frames[end++] = chain[index];
      path[++level] = place;
      depths[level] = end - start;
    }
    starts[stack + 1] = end;
    leaves[stack] = path[level];
    threads[stack] = next();
    samples[stack] = next();
    weights[stack] = next();
  }
  return {frames, starts, threads, leaves, samples, weights};
}

// Some stacks of a profile.
class Stacks {
  constructor(profile, isChosen = () => true) {
    Object.assign(this, profile);
    this.chosen = [];
    this.weight = 0;
    this.sampleCount = 0;
    this.threads.forEach((thread, stack) => {
      if (!isChosen(thread)) return;
      this.chosen.push(stack);
      this.weight += this.weights[stack];
      this.sampleCount += this.samples[stack];
    });
  }

  // The frame that has a stack's self weight, as in the summary. Every thread blocks in the
  // scheduler, so a wait counts for the program's own frame.
  blamed(stack) {
    const last = this.starts[stack + 1] - 1;
    for (let at = last; data.is_off_cpu && at >= this.starts[stack]; at--) {
      if (functions[siteFunctions[this.frames[at]]].isProgram) return at;
    }
    return last;
  }

  // `keys` gives a number for each site. A stack counts once for a key, however often it has it.
  // Its self weight passes over the inlined sites that `isPassed`.
  tally(keys, size, isPassed = () => false) {
    const {frames, starts, weights} = this;
    const [self, total, samples] = [0, 0, 0].map(() => new Float64Array(size));
    const countedIn = new Int32Array(size).fill(-1);
    for (const stack of this.chosen) {
      const end = starts[stack + 1];
      if (end === starts[stack]) continue;
      const blamed = this.blamed(stack);
      let own = blamed;
      while (isPassed(sites[frames[own]]) && sites[frames[own]].inlined) own--;
      if (isPassed(sites[frames[own]])) own = blamed;
      self[keys[frames[own]]] += weights[stack];
      samples[keys[frames[own]]] += this.samples[stack];
      for (let at = starts[stack]; at < end; at++) {
        const key = keys[frames[at]];
        if (countedIn[key] !== stack) total[key] += weights[stack];
        countedIn[key] = stack;
      }
    }
    return {self, total, samples};
  }

  get byFunction() {
    this.functionTally = this.functionTally || this.tally(siteFunctions, functions.length);
    return this.functionTally;
  }

  // Where the samples landed.
  byPlace() {
    const samples = new Float64Array(data.profile.places.length);
    for (const stack of this.chosen) samples[this.leaves[stack]] += this.samples[stack];
    return samples;
  }

  // The functions next to one, heaviest first: its callers for step -1, its callees for 1.
  neighbours(id, step) {
    const {frames, starts} = this;
    const found = new Map();
    for (const stack of this.chosen) {
      const end = starts[stack + 1] - (step > 0 ? 1 : 0);
      for (let at = starts[stack] + (step < 0 ? 1 : 0); at < end; at++) {
        if (siteFunctions[frames[at]] !== id) continue;
        const other = siteFunctions[frames[at + step]];
        if (!found.has(other)) found.set(other, {id: other, weight: 0, isInlined: true});
        const edge = found.get(other);
        if (edge.countedIn !== stack) edge.weight += this.weights[stack];
        edge.countedIn = stack;
        edge.isInlined = edge.isInlined && sites[frames[Math.max(at, at + step)]].inlined;
      }
    }
    return [...found.values()].sort((one, other) => other.weight - one.weight);
  }
}

// A program is often rebuilt under another name. Its functions are then known by their own.
function matchRenamedModules() {
  const current = new Set(data.profile.places.flat().map(site => functions[siteFunctions[site]]));
  const byName = groupBy(current, one => one.name);
  for (const site of data.baseline.places.flat()) {
    const earlier = functions[siteFunctions[site]];
    if (!current.has(earlier) && byName.has(earlier.name)) {
      siteFunctions[site] = byName.get(earlier.name)[0].id;
    }
  }
}

if (data.baseline) matchRenamedModules();
const profile = unpack(data.profile);
const baseline = data.baseline && new Stacks(unpack(data.baseline));
let lastSelection = {};

// The stacks of a process or thread. A baseline has neither, so it is compared only with the whole.
function selection({pid, tid}) {
  const key = `${pid} ${tid}`;
  if (lastSelection.key !== key) {
    const passes = data.sampled_threads.map(thread =>
      (!pid || thread.pid === Number(pid)) && (!tid || thread.tid === Number(tid)));
    lastSelection = {key, now: new Stacks(profile, thread => passes[thread]),
      before: pid || tid ? undefined : baseline};
  }
  return lastSelection;
}

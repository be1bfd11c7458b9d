// All that is shown follows from the address after '#', so links and the back button work.
/* global element, brief, functions */
/* exported route, changed, viewAddress, go, rewrite, functionLink, searchBox, matcher */

const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(parts) {
  const kept = Object.entries(parts).filter(([, value]) => value !== undefined && value !== '');
  return `#${new URLSearchParams(kept)}`;
}

const changed = parts => address({...route(), ...parts});

// Of the present view, only the filters are kept.
function viewAddress(view, parts = {}) {
  const {pid, tid} = route();
  return address({view, pid, tid, ...parts});
}

function go(parts) {
  location.hash = changed(parts);
}

// Makes no step in the history, and draws nothing.
function rewrite(parts) {
  history.replaceState(history.state, '', changed(parts));
}

function functionLink(id, isWhole = false) {
  const {name} = functions[id];
  return element('a', {href: viewAddress('function', {id}), title: name},
    isWhole ? name : brief(name));
}

function matcher(search = '') {
  const wanted = search.toLowerCase();
  return name => name.toLowerCase().includes(wanted);
}

function searchBox(onSearch) {
  return element('input', {
    id: 'search', type: 'search', placeholder: 'Search functions  ( / )', value: route().search,
    'aria-label': 'Search functions', autocomplete: 'off', spellcheck: 'false',
    oninput: event => {
      rewrite({search: event.target.value});
      onSearch(event.target.value);
    }});
}

"use strict";

// A search shows copies of the first matches, so its cost does not depend on
// which groups are open.
const mostShown = 200;

const search = document.getElementById("search");
const state = document.getElementById("state");
const zones = document.getElementById("zones");
const found = document.getElementById("found");
let index;

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  zones.hidden = words.length > 0 || state.value !== "";
  found.hidden = !zones.hidden;
  if (found.hidden) return;

  index ??= Array.from(zones.querySelectorAll(".node"), (node) => {
    const names = Array.from(node.querySelectorAll("b, .workloads"), (part) => part.textContent);
    return { node, text: [node.dataset.place, ...names].join(" ").toLowerCase() };
  });
  const matches = index.filter(({ node, text }) =>
    ["", node.dataset.state].includes(state.value) && words.every((word) => text.includes(word)));
  found.firstElementChild.textContent = `${matches.length} of ${index.length} nodes` +
    (matches.length > mostShown ? `; the first ${mostShown} are shown` : "");
  found.lastElementChild.replaceChildren(...matches.slice(0, mostShown).map(({ node }) => node.cloneNode(true)));
}

search.addEventListener("input", filter);
state.addEventListener("input", filter);
window.addEventListener("pageshow", filter); // a reload keeps what was typed

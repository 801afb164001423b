"use strict";

const REFRESH = 2000, LONGEST_LOG = 200000;
const pause = (length) => new Promise((done) => setTimeout(done, length));
const parse = (text) => new DOMParser().parseFromString(text, "text/html");

// Output only ever becomes textContent, with terminal control codes removed or escaped.
const sanitize = (text) => text
  .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")
  .split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n")
  .replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (found) => {
    const code = found.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });

// A browser allows few connections to one server, so a hidden tab closes its stream.
async function stream(log) {
  const address = log.dataset.stream, isWanted = () => log.isConnected && log.dataset.stream === address;
  while (isWanted()) {
    const stop = new AbortController();
    const watch = setInterval(() => (document.hidden || !isWanted()) && stop.abort(), 500);
    try {
      if (!document.hidden) await copy(await fetch(address, {signal: stop.signal}), log, isWanted);
    } catch {
      // It is tried again, until the page's next refresh finds that the run has ended.
    }
    clearInterval(watch);
    await pause(document.hidden ? 500 : REFRESH);
  }
}

async function copy(response, log, isWanted) {
  if (!response.ok) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let part; !(part = await reader.read()).done;) {
    while (getSelection().type === "Range" && log.contains(getSelection().anchorNode)) await pause(200);
    text = (text + part.value).slice(-LONGEST_LOG);
    if (isWanted()) show(log, sanitize(text));
  }
}

// A stream that starts again, and the page of a run that has ended, repeat what is already shown.
function show(log, text) {
  if (log.textContent.includes(text)) return;
  const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 24;
  log.textContent = text;
  if (isAtEnd) log.scrollTop = log.scrollHeight;
}

function start(part) {
  for (const log of part.matches(".log") ? [part] : part.querySelectorAll(".log")) {
    log.scrollTop = log.scrollHeight;
    if (log.dataset.stream) stream(log);
  }
}

function updateLog(log, fresh) {
  const isAnotherRun = log.dataset.run !== fresh.dataset.run, wasStreaming = log.dataset.stream;
  updateAttributes(log, fresh);
  if (isAnotherRun) log.textContent = fresh.textContent;
  else if (!log.dataset.stream) show(log, fresh.textContent);
  if (isAnotherRun || (log.dataset.stream && !wasStreaming)) start(log);
}

// What makes a node the same one after a refresh, even if others have come or gone before it.
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const link = node.matches("tr, th, td, li") ? node.querySelector("a") : node;
  const fields = node.matches("form") ? [...node.elements].map((each) => each.name) : [];
  const names = [node.getAttribute("id"), link?.getAttribute("href"), node.getAttribute("action")];
  return [node.nodeName, names.find(Boolean) ?? node.getAttribute("name") ?? node.classList[0], ...fields].join(" ");
}

// Only what differs is touched, so focus, selection, scrolling and typed text stay as they are.
function update(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (old.matches(".log")) {
    updateLog(old, fresh);
  } else if (!old.isEqualNode(fresh)) {
    if (old.matches("details")) fresh.open = old.open;
    updateAttributes(old, fresh);
    updateChildren(old, fresh);
  }
}

function updateAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const {name, value} of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

function updateChildren(parent, fresh) {
  const unmatched = new Map(), added = [];
  for (const node of parent.childNodes) {
    const key = identity(node);
    unmatched.has(key) ? unmatched.get(key).push(node) : unmatched.set(key, [node]);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const old = unmatched.get(identity(node))?.shift();
    old ? update(old, node) : added.push(node);
    return old ?? node;
  });
  for (const node of [...unmatched.values()].flat()) node.remove();
  // Elements are placed first, so that none is moved only because of the text around it.
  arrange(parent, wanted.filter((node) => node instanceof Element), "previousElementSibling");
  arrange(parent, wanted, "previousSibling", (node) => node instanceof Element);
  for (const node of added) if (node instanceof Element) start(node);
}

function arrange(parent, nodes, previous, isPlaced = () => false) {
  nodes.forEach((node, index) => {
    const before = nodes[index - 1] ?? null;
    if (isPlaced(node) || (node.parentNode === parent && node[previous] === before)) return;
    before ? before.after(node) : parent.prepend(node);
  });
}

// An element loses its focus and scroll position when it is moved, as when rows change their order.
function keepingPlace(part, change) {
  const focused = part.contains(document.activeElement) && document.activeElement;
  const scrolled = [...part.querySelectorAll(":not(.log)")]
    .filter((each) => each.scrollLeft || each.scrollTop)
    .map((each) => [each, each.scrollLeft, each.scrollTop]);
  change();
  for (const [each, left, top] of scrolled) if (!each.scrollLeft && !each.scrollTop) each.scrollTo(left, top);
  if (!focused || focused === document.activeElement) return;
  const twin = () => [...part.querySelectorAll("a[href]")].find((each) => identity(each) === identity(focused));
  (focused.isConnected ? focused : twin())?.focus({preventScroll: true});
}

async function refresh() {
  const response = await fetch(location.href, {headers: {Accept: "text/html"}});
  if (response.redirected || response.status === 404) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = parse(await response.text());
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    // Do not update rows with buttons under the pointer, or a click could hit the wrong row.
    const isInUse = part.dataset.live === "when left alone" && part.matches(":hover, :focus-within");
    if (fresh && !isInUse) keepingPlace(part, () => update(part, fresh));
  }
}

async function keepFresh() {
  for (let wait = REFRESH / 4; ; wait = REFRESH) {
    await pause(wait);
    if (document.hidden) continue;
    document.getElementById("stale").hidden = await refresh().then(() => true, () => false);
  }
}

function preview(form) {
  const place = document.getElementById("preview"), {kind, schedule} = form.elements;
  let latest = 0;
  const fit = () => {
    schedule.placeholder = kind.selectedOptions[0].dataset.example;
    schedule.disabled = kind.value === "manual";
  };
  fit();
  form.addEventListener("input", async () => {
    const mine = ++latest;
    fit();
    await pause(250);
    if (mine !== latest) return;
    const body = new URLSearchParams([...new FormData(form), ["preview", "alone"]]);
    const response = await fetch(form.getAttribute("action"), {method: "POST", body}).catch(() => null);
    document.getElementById("stale").hidden = response !== null;
    if (!response) return;
    const nodes = parse(await response.text()).body.childNodes;
    if (mine === latest && response.ok) place.replaceChildren(...nodes);
  });
}

// The login page runs this too, so a reload is needed only if the browser's zone has changed since.
function tellZone() {
  const cookie = `cronwise-browser-zone=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}`;
  const isStored = () => document.cookie.split("; ").includes(cookie), wasStored = isStored();
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  if (!wasStored && isStored() && document.querySelector("[data-follows-browser]")) location.reload();
}

tellZone();
start(document.body);
if (document.getElementById("job-form")) preview(document.getElementById("job-form"));
if (document.querySelectorAll("[data-live]").length > 1) keepFresh();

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
  while (log.isConnected) {
    const stop = new AbortController();
    const watch = setInterval(() => (document.hidden || !log.isConnected) && stop.abort(), 500);
    try {
      if (!document.hidden) await copy(await fetch(log.dataset.stream, {signal: stop.signal}), log);
    } catch {
      // It is tried again, until the page's next refresh finds that the run has ended.
    }
    clearInterval(watch);
    await pause(document.hidden ? 500 : REFRESH);
  }
}

async function copy(response, log) {
  if (!response.ok) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let part; !(part = await reader.read()).done;) {
    while (getSelection().type === "Range" && log.contains(getSelection().anchorNode)) await pause(200);
    const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 24;
    text = (text + part.value).slice(-LONGEST_LOG);
    log.textContent = sanitize(text);
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }
}

function start(part) {
  for (const log of part.querySelectorAll(".log")) {
    log.scrollTop = log.scrollHeight;
    if (log.dataset.stream) stream(log);
  }
}

// Only what differs is touched, so focus, selection and scrolling stay where they are.
function update(old, fresh) {
  const key = (node) => node.dataset?.key ?? node.getAttribute?.("action") ?? node.getAttribute?.("href");
  if (old.nodeName !== fresh.nodeName || key(old) !== key(fresh)) {
    old.replaceWith(fresh);
    if (fresh.querySelectorAll) start(fresh);
  } else if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (old.dataset.key === undefined && !old.isEqualNode(fresh)) {
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const {name, value} of fresh.attributes) old.setAttribute(name, value);
    const olds = [...old.childNodes], news = [...fresh.childNodes];
    olds.forEach((node, index) => index < news.length ? update(node, news[index]) : node.remove());
    old.append(...news.slice(olds.length));
  }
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
    if (fresh && !isInUse) update(part, fresh);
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

start(document);
if (document.getElementById("job-form")) preview(document.getElementById("job-form"));
if (document.querySelectorAll("[data-live]").length > 1) keepFresh();

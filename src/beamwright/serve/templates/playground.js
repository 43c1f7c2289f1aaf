// Texts from users and from the server enter the page only as text nodes.
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const form = $("form"), typed = $("#record"), result = $("#result"), status = $("#status"), problem = $("#problem");
const slots = $$("[data-slot]");
const SLOW_MILLISECONDS = 5000;
const VIEWS = {
  write: { button: "Generate", ask: askForText, show: showText },
  table: { button: "Generate", ask: askForTable, show: showTable },
  check: { button: "Check", ask: askForCheck, show: showVerdict },
};
let view = "write";
let pending = new AbortController();

/** A message for the user, and the field that it is about if there is one. */
class Problem extends Error {
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Asking

async function post(path, body, signal, fieldFor) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  const response = await fetch(path, request).catch(() => {
    throw new Problem("The server does not answer. Check that it is running, then try again.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.status === 422) throw new Problem(answer.detail.replace(/^(record|texts, number) 1: /, ""), fieldFor(answer));
  throw new Problem(answer?.detail ?? `The server could not answer (${response.status} ${response.statusText}).`);
}

// In an object, a value such as [1, 2] would be read as a list. In quotes it stays as it was typed.
function record() {
  if (typed.value.trim()) return typed.value;
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const facts = slots.filter((field) => field.value.trim()).map((field) => `${quoted(field.dataset.slot)}=${quoted(field.value)}`);
  if ($("#act")) return `${$("#act").value}(${facts.join("; ")})`;
  if (!facts.length) throw new Problem("Give at least one fact.", slots[0] ?? typed);
  return facts.join("; ");
}

function fieldAtFault(refusal) {
  if (refusal.detail.startsWith("texts")) return $("#text");
  return typed.value.trim() ? typed : slots.find((field) => field.dataset.slot === refusal.slot);
}

function askForText(signal) {
  return post("explain", { record: record() }, signal, fieldAtFault);
}

async function askForCheck(signal) {
  const body = { records: [record()], texts: [$("#text").value], allow_missing: $("#allow-missing").checked };
  if (!body.texts[0].trim()) throw new Problem("Give the text to check.", $("#text"));
  return (await post("check", body, signal, fieldAtFault)).results[0];
}

async function askForTable(signal) {
  const [chosen] = $("#file").files, field = chosen ? $("#file") : $("#pasted");
  const file = chosen ?? new File([field.value], ""), mostBytes = Number($("#file").dataset.mostBytes);
  if (!chosen && !field.value.trim()) throw new Problem("Paste a table, or choose a file.", field);
  if (file.size > mostBytes) throw new Problem(`A table may have ${mostBytes / 1e6} MB here. The command 'beamwright generate' takes larger ones.`, field);
  const given = (selector) => $(selector).value.trim() || null;
  const body = {
    name: file.name,
    content: await inBase64(file, field),
    ignore: $("#ignore").value.split(",").map((name) => name.trim()).filter(Boolean),
    text_column: given("#text-column"),
    sheet: given("#sheet"),
    encoding: chosen ? given("#encoding") : "utf-8",
  };
  return post("table", body, signal, () => field);
}

function inBase64(file, field) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").at(-1));
    reader.onerror = () => reject(new Problem("The file has changed or cannot be read: choose it again.", field));
    reader.readAsDataURL(file);
  });
}

// Showing

/** The text with its unsupported words marked. Offsets count code points, which is how a string is spread. */
function marked({ text, unsupported }) {
  const characters = [...text], kinds = characters.map(() => ""), runs = [];
  const longestFirst = [...unsupported].sort((a, b) => b.end - b.start - (a.end - a.start));
  for (const { start, end, kind } of longestFirst) kinds.fill(kind, start, end);
  characters.forEach((character, at) => {
    if (kinds[at] !== kinds[at - 1]) runs.push({ kind: kinds[at], words: "" });
    runs.at(-1).words += character;
  });
  return element("span", "", ...runs.map(({ kind, words }) => (kind ? element("mark", kind, words) : words)));
}

function showVerdict(checked) {
  const chip = (kind, words) => element("li", kind, element("b", "", kind), " ", element("bdi", "", words));
  const labelOf = (slot) => slots.find((field) => field.dataset.slot === slot)?.labels[0].firstChild.textContent ?? slot;
  $("output").replaceChildren(marked(checked));
  $("#verdict").className = checked.faithful ? "said" : "wrong";
  $("#verdict").textContent = checked.faithful ? "✓ Faithful" : "✗ Not faithful";
  $("#findings").textContent = checked.fact_check === "ok" ? "" : checked.fact_check;
  $("#facts").replaceChildren(
    ...checked.facts.map((fact) => chip(fact.status, `${fact.subject ?? ""} ${labelOf(fact.slot)}: ${fact.value}`)),
    ...checked.unsupported.map((span) => chip(span.kind, `“${span.text}”`)),
  );
}

function showText(answer) {
  showVerdict(answer.result);
  $("#copy").textContent = "Copy";
  // A new frame, since loading a page into an old one would add a step to Back.
  const frame = Object.assign($("iframe").cloneNode(), { srcdoc: answer.html });
  frame.onload = () => {
    const page = frame.contentDocument.documentElement;
    new ResizeObserver(() => { frame.style.height = `${page.offsetHeight + 1}px`; }).observe(page);
  };
  $("iframe").replaceWith(frame);
}

function showTable({ results, notes, name, content }) {
  const flag = (row) => (!row.faithful ? `✗ ${row.fact_check}` : row.way === "plain" ? "! States facts plainly, for want of a sentence" : "");
  const flagged = results.filter(flag), count = (rows) => rows.length.toLocaleString("en");
  $("#summary").textContent = flagged.length
    ? `${count(flagged)} of ${count(results)} texts flagged, and listed first.`
    : `✓ ${count(results)} of ${count(results)} texts faithful.`;
  $("#notes").replaceChildren(...notes.map((note) => element("li", "", plainPlace(note))));
  $("#rows").replaceChildren(...[...flagged, ...results.filter((row) => !flag(row))].map((row) => {
    const text = element("td", "", element("bdi", "", marked(row)));
    if (flag(row)) text.append(element("p", row.faithful ? "unverified" : "wrong", flag(row)));
    return element("tr", "", element("td", "note", plainPlace(row.place)), text);
  }));
  const link = $("#download"), bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  URL.revokeObjectURL(link.href);
  Object.assign(link, { href: URL.createObjectURL(new Blob([bytes])), download: name, textContent: `Download ${name}` });
}

/** The server calls every upload "table": "table.csv:3" is "line 3". */
function plainPlace(message) {
  return message.replace(/^table[.a-z]*:(?=\d)/, "line ").replace(/^table[.a-z]*[:,] /, "");
}

function showProblem({ message, field }) {
  const words = plainPlace(message);
  Object.assign(problem, { textContent: words, hidden: false });
  (field?.closest("div") ?? form).append(problem);
  field?.setAttribute("aria-invalid", "true");
  field?.focus();
}

// The form's state

/** Forget the request under way and the last problem, and bring the form in line with what it holds. */
function reset() {
  pending.abort();
  status.textContent = "";
  problem.hidden = true;
  $("[aria-invalid]")?.removeAttribute("aria-invalid");
  result.classList.add("old");
  $("fieldset").disabled = Boolean(typed.value.trim());
}

async function submit() {
  reset();
  const { signal } = (pending = new AbortController());
  status.textContent = "Working…";
  const slow = setTimeout(() => {
    if (!signal.aborted) status.textContent = "Still working… The server is busy or has stalled.";
  }, SLOW_MILLISECONDS);
  try {
    const answer = await VIEWS[view].ask(signal);
    if (signal.aborted) return;
    VIEWS[view].show(answer);
    result.classList.remove("old");
    result.hidden = false;
    result.scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (signal.aborted) return;
    result.hidden = true;
    showProblem(error);
  } finally {
    clearTimeout(slow);
  }
  status.textContent = "";
}

function edited() {
  reset();
  if (!result.hidden) status.textContent = `The result below is old: press ${VIEWS[view].button}.`;
  remember({ submitted: false });
}

/** The record goes after the #, which no server sees. Each submitted record keeps its own step of Back. */
function remember(state) {
  const fields = [...form.elements].filter((field) => field.name && (field.type === "checkbox" ? field.checked : field.value));
  const hash = `#${new URLSearchParams([["view", view], ...fields.map((field) => [field.name, field.value])])}`;
  const isNewStep = history.state?.submitted && hash !== location.hash;
  history[isNewStep ? "pushState" : "replaceState"](state, "", hash);
}

function showView(name) {
  view = Object.hasOwn(VIEWS, name) ? name : "write";
  for (const part of $$("[data-views]")) part.hidden = !part.dataset.views.includes(view);
  for (const tab of $$("nav button")) tab.ariaCurrent = tab.value === view ? "page" : null;
  $("#go").textContent = VIEWS[view].button;
  result.hidden = true;
  reset();
}

function restore() {
  const saved = new URLSearchParams(location.hash.slice(1));
  for (const field of $$("form [name]")) {
    if (field.type === "checkbox") field.checked = saved.has(field.name);
    else field.value = saved.get(field.name) ?? (field.id === "act" ? field.options[0].value : "");
  }
  showView(saved.get("view"));
  const hasRecord = [typed, ...slots].some((field) => field.value);
  if (hasRecord && (view === "write" || (view === "check" && $("#text").value))) form.requestSubmit();
}

function fill(valueOf) {
  for (const field of slots) field.value = valueOf(field);
  typed.value = "";
  edited();
}

form.onsubmit = (event) => {
  event.preventDefault();
  remember({ submitted: true });
  submit();
};
form.oninput = ({ target }) => {
  if (target.id === "pasted") $("#file").value = "";
  if (target.id === "file") $("#pasted").value = "";
  edited();
};
form.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("#record, #text")) return;
  event.preventDefault();
  form.requestSubmit();
};
$("#example")?.addEventListener("click", () => {
  fill((field) => field.dataset.example);
  if (view === "write") form.requestSubmit();
});
$("#clear").onclick = () => fill(() => "");
$("#copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText($("output").textContent);
    $("#copy").textContent = "Copied";
  } catch { // A page on plain HTTP has no clipboard, unless it is on this machine.
    getSelection().selectAllChildren($("output"));
    $("#copy").textContent = "Selected: press Ctrl+C";
  }
};
for (const tab of $$("nav button")) {
  tab.onclick = () => {
    showView(tab.value);
    remember({ submitted: false });
  };
}
onpopstate = restore;
restore();

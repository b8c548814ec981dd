"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const DAY = 86400000;
const CHART_BARS = 90;

// Children that are strings become text nodes, so saved text is never parsed as HTML.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}
const saved = (tag, className, text) => Object.assign(el(tag, className, text), { dir: "auto" });
const badge = (text, kind = "") => el("span", `badge ${kind}`, text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const leftOut = (count, noun) => count > 0 && el("p", "soft", `${counted(count, noun)} left out.`);
const card = (title, ...children) => el("section", "card", el("h3", "", title), ...children);
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

function age(time) {
  const elapsed = Date.now() - new Date(time);
  for (const [unit, length] of [["day", DAY], ["hour", DAY / 24], ["minute", 60000]]) {
    if (elapsed >= length) return `${counted(Math.floor(elapsed / length), unit)} ago`;
  }
  return time ? "just now" : "";
}

function badges(project) {
  return [
    project.conflicts.length > 0 && badge("conflict", "warning"),
    project.versions.some((version) => version.unpushed) && badge("not pushed", "warning"),
    project.archived && badge("archived"),
  ];
}

function fieldCard({ title, noun, text, items, total, others }) {
  if (!items) return text && card(title, saved("p", `text ${noun}`, text));
  const list = el("ul", `items ${noun}`, items.map((item) => saved("li", "text", item)));
  return total > 0 && card(`${title} · ${total}`, list, leftOut(total - items.length, `${others} ${noun}`));
}

function versionEntry(version) {
  const label = (noun, verb) => (verb === "set" ? noun : noun === "name" ? verb : `${noun} ${verb}`);
  return el("li", "",
    el("div", "row", el("b", "", when(version.time)), saved("span", "soft", version.machine),
      version.trigger !== "save" && badge(version.trigger), version.tags.map((tag) => badge(tag)),
      version.unpushed && badge("not pushed", "warning"), el("code", "soft end", version.id)),
    version.changes.map(([noun, verb, text, track]) =>
      el("div", `change ${verb}`, el("span", "", label(noun, verb)), saved("span", "text", track ? `[${track}] ${text}` : text))),
    leftOut(version.totalChanges - version.changes.length, "more change"));
}

function showProject() {
  const wanted = links.findIndex((link) => link.hash === location.hash);
  const index = Math.max(wanted, 0);
  const project = data.projects[index];
  if (!project) return byId("project").replaceChildren(card("No projects yet", "Save one, and write this report again."));
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  links[index].setAttribute("aria-current", "true");
  const warnings = [
    ...project.warnings.map((warning) => saved("p", "text", warning)),
    ...project.conflicts.flatMap(([noun, text]) => [el("h3", "", `Conflict: the other ${noun}`), saved("p", "text", text)]),
  ];
  const formerly = project.formerNames.length > 0 && saved("span", "soft", `formerly ${project.formerNames.join(", ")}`);
  byId("project").replaceChildren(
    el("div", "row", saved("h2", "", project.name), badges(project), formerly, el("span", "soft end", `saved ${age(project.updated)}`)),
    el("div", "columns",
      el("div", "column",
        warnings.length > 0 && el("section", "card warning", warnings),
        project.cards.map(fieldCard)),
      card(`Timeline · ${counted(project.totalVersions, "version")}`,
        el("ol", "timeline", project.versions.map(versionEntry)),
        leftOut(project.totalVersions - project.versions.length, "older version"))));
}

function showActivity() {
  const days = Object.entries(data.savesByDay).map(([day, count]) => [new Date(`${day}T12:00`).getTime(), count]);
  const last = Math.max(new Date(data.written).setHours(12, 0, 0, 0), ...days.map(([time]) => time));
  const daysBack = (time) => Math.round((last - time) / DAY);
  const step = Math.ceil((Math.max(0, ...days.map(([time]) => daysBack(time))) + 1) / CHART_BARS);
  const counts = Array(CHART_BARS).fill(0);
  for (const [time, count] of days) counts[CHART_BARS - 1 - Math.floor(daysBack(time) / step)] += count;
  const most = Math.max(...counts);
  const date = (bar) => new Date(last - (CHART_BARS - 1 - bar) * step * DAY).toLocaleDateString([], { dateStyle: "medium" });
  const bars = counts.map((count, bar) => {
    const node = Object.assign(el("div", count ? "" : "idle"), { title: `${date(bar)}: ${counted(count, "save")}` });
    node.style.height = `${most && (100 * count) / most}%`;
    return node;
  });
  const title = `Saves per ${step === 1 ? "day" : counted(step, "day")}, all projects`;
  const chart = Object.assign(el("div", "chart", bars), { role: "img", ariaLabel: `${title}; at most ${most}` });
  byId("activity").append(el("h3", "", title), chart,
    el("div", "row soft", date(0), el("span", "end", `at most ${most} · ${date(CHART_BARS - 1)}`)));
}

const folded = (text) => text.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase();
function filter() {
  const words = folded(byId("filter").value).split(/\s+/).filter(Boolean);
  data.projects.forEach((project, index) => {
    const texts = project.cards.flatMap((field) => field.items ?? field.text);
    if (words.length) project.text ??= folded([project.name, ...project.formerNames, ...texts].join("\n"));
    links[index].parentNode.hidden = !words.every((word) => project.text.includes(word));
  });
  byId("count").textContent = words.length ? `${visibleLinks().length} of ${counted(links.length, "project")}` : "";
}
const visibleLinks = () => links.filter((link) => !link.parentNode.hidden);

function onKey(event) {
  const visible = visibleLinks();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && event.target !== byId("filter")) byId("filter").focus();
  else if (event.key === "Enter" && event.target === byId("filter")) visible[0]?.click();
  else if (step && event.target.closest("nav")) {
    const next = visible[visible.indexOf(event.target) + step];
    (next ?? (step < 0 ? byId("filter") : event.target)).focus();
    if (next) location.replace(next.hash);
  } else return;
  event.preventDefault();
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
}

const links = data.projects.map((project) => {
  const link = el("a", "",
    el("div", "row", saved("b", "", project.name), badges(project), el("span", "soft end", age(project.updated))),
    saved("div", "soft focus", project.focus));
  link.href = `#${encodeURIComponent(project.name)}`;
  // Tab skips the list, which can be long; the arrow keys move within it.
  link.tabIndex = -1;
  link.addEventListener("click", () => byId("project").focus());
  return link;
});
byId("projects").append(...links.map((link) => el("li", "", link)));

const sum = (count) => data.projects.reduce((total, project) => total + count(project), 0);
const versions = sum((project) => project.totalVersions);
const hidden = versions - sum((project) => project.versions.length);
byId("totals").textContent = [
  counted(links.length, "project"), counted(versions, "version"),
  data.unpushed > 0 && `${counted(data.unpushed, "save")} not pushed`, `written ${when(data.written)}`,
].filter(Boolean).join(" · ");
byId("left-out").textContent =
  `Left out: deleted projects${hidden ? ` and ${counted(hidden, "older version")}` : ""}. gitstate log shows everything.`;

byId("filter").addEventListener("input", filter);
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
addEventListener("keydown", onKey);
addEventListener("hashchange", showProject);
setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
showActivity();
showProject();

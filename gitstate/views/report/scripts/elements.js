// The data, and the small pieces that every view is made of.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const DAY = 86400000;
const hasSeveralStores = data.stores.length > 1 || data.stores[0].name !== "default";
const latestFirst = (key) => (one, other) => (one[key] < other[key]) - (one[key] > other[key]);

const projects = data.stores.flatMap((store) => store.projects.map((project) => Object.assign(project, { store })));
projects.sort((one, other) => one.archived - other.archived || latestFirst("updated")(one, other));
const nameCounts = new Map();
for (const { name } of projects) nameCounts.set(name.toLowerCase(), (nameCounts.get(name.toLowerCase()) ?? 0) + 1);
for (const project of projects) {
  const needsItsStore = project.store.name !== "default" || nameCounts.get(project.name.toLowerCase()) > 1;
  project.label = needsItsStore ? `${project.name}@${project.store.name}` : project.name;
  for (const version of project.versions) version.project = project;
}

// Children that are strings become text nodes, so saved text is never parsed as HTML.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}
const saved = (tag, className, text) => Object.assign(el(tag, `saved ${className}`, text), { dir: "auto" });
const badge = (text, kind = "") => el("span", `badge ${kind}`, text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const card = (title, ...children) => el("section", "card", el("h3", "", title), children);
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const dayOf = (time) => new Date(time).toLocaleDateString("sv");

// A view's address is a query after the #, so no project's name can be taken for an element's id.
const address = (place) => `#${new URLSearchParams({ view: "overview", ...place })}`;
const link = (place, ...children) => Object.assign(el("a", "", children), { href: address(place) });
const projectLink = (project, place = {}) =>
  link({ view: "project", name: project.label, ...place }, saved("b", "", project.label));

// Its content is made when it is first opened.
function folding(summary, content, className = "") {
  const node = el("details", className, el("summary", "", summary));
  node.fill = () => node.children.length > 1 || node.append(el("div", "", content()));
  node.addEventListener("toggle", node.fill);
  return node;
}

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
    project.archived && badge(project.movedTo ? `moved to ${project.movedTo}` : "archived"),
  ];
}

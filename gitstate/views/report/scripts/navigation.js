// The address says what is shown, so Back, Forward and reload all work.
const placeNow = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function viewOf({ view, name, query = "", from, to }) {
  const project = view === "project" && projects.find((each) => each.label === name);
  if (project) return projectView(project, wordsOf(query));
  if (view === "project") return card("No such project", "This report does not hold it.");
  if (view === "search" && query.trim()) return searchView(query);
  const isADay = (text) => /^\d{4}-\d\d-\d\d$/.test(text);
  return isADay(from) && isADay(to) ? overviewView(from, to) : overviewView();
}

function targetIn(main, { view, at, from }) {
  const area = [...main.querySelectorAll("[data-place]")].find((node) => node.dataset.place === at);
  area?.classList.add("chosen");
  if (view === "project") return (area ?? main).querySelector("mark") ?? area;
  return from && innerWidth <= 1050 ? byId("changes") : null;
}

function show() {
  const [place, main, search] = [placeNow(), byId("view"), byId("search")];
  main.replaceChildren(el("div", "column", viewOf(place)));
  markMatches(main, wordsOf(place.query ?? ""));
  search.value = place.query ?? "";
  const current = address(place.view === "project" ? { view: "project", name: place.name } : {});
  for (const each of links) each.ariaCurrent = each.hash === current && place.view !== "search" ? "page" : null;
  document.title = place.view === "project" ? `${place.name} · gitstate` : "gitstate";
  byId("menu").open = innerWidth > 720;
  if (document.activeElement !== search || place.view !== "search") main.focus({ preventScroll: true });

  const target = targetIn(main, place);
  if (history.state?.scrolled) scrollTo(0, history.state.scrolled);
  else if (target) target.scrollIntoView({ block: target.tagName === "MARK" ? "center" : "start" });
  else scrollTo(0, 0);
}

// One search is one step in the browser's history, however many keys it took.
function onInput() {
  const target = address({ view: "search", query: byId("search").value });
  history[placeNow().view === "search" ? "replaceState" : "pushState"](null, "", target);
  show();
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const isInTheSearch = event.target === byId("search");
  const hits = [...document.querySelectorAll(".hits a")];
  const list = hits.includes(event.target) || (isInTheSearch && hits.length) ? hits : links;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "/" && !isInTheSearch) byId("search").select();
  else if (event.key === "Escape" && isInTheSearch) byId("view").focus({ preventScroll: true });
  else if (event.key === "Enter" && isInTheSearch) hits[0]?.click();
  else if (step && (isInTheSearch || list.includes(event.target))) {
    if (list === links) byId("menu").open = true;
    (list[list.indexOf(event.target) + step] ?? (step < 0 ? byId("search") : event.target)).focus();
  } else return;
  event.preventDefault();
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
}

function menuLink(project) {
  const node = link({ view: "project", name: project.label },
    el("div", "row", saved("b", "", project.label), badges(project), el("span", "soft end", age(project.updated))),
    saved("div", "soft focus", project.focus));
  // Tab passes over the list, which can be long; the arrow keys move within it.
  return Object.assign(node, { tabIndex: -1 });
}

function showTotals() {
  const sum = (count) => projects.reduce((total, project) => total + count(project), 0);
  const versions = sum((project) => project.totalVersions);
  const older = versions - sum((project) => project.versions.length);
  byId("totals").textContent =
    `${counted(projects.length, "project")} · ${counted(versions, "version")} · written ${when(data.written)}`;
  byId("left-out").textContent =
    `Left out: deleted projects${older ? ` and ${counted(older, "older version")}` : ""}. gitstate search finds those too.`;
}

const links = [link({}, el("b", "", "Overview")), ...projects.map(menuLink)];
byId("projects").replaceChildren(el("ul", "", links.map((each) => el("li", "", each))));
showTotals();
setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
history.scrollRestoration = "manual";
const rememberScroll = () => history.replaceState({ scrolled: scrollY }, "");
addEventListener("click", rememberScroll);
addEventListener("scrollend", rememberScroll);
addEventListener("keydown", onKey);
addEventListener("hashchange", show);
matchMedia("(min-width: 721px)").addEventListener("change", (event) => (byId("menu").open = event.matches));
byId("search").addEventListener("input", onInput);
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
show();

// The first view: what needs attention, what changed lately, and the stores.
const STALE_DAYS = 14;
const CHART_BARS = 60;
const MOST_RECENT = 12;
const MOST_OF_A_PERIOD = 300;
const MOST_STALE_AT_FIRST = 3;

const concern = (title, ...children) => el("li", "concern", el("div", "row", title), children);
const ofStore = (store) => (hasSeveralStores ? ` of the store ${store.name}` : "");

function syncConcern(store) {
  const { error, unpushed, remote, automatic, last_sync: lastSync } = store.status;
  if (store.problem) {
    return concern([badge("unreadable", "warning"), el("b", "", `The store ${store.name}`)],
      saved("p", "text", store.problem), copyable("Find the cause", storeCommand(store, "doctor")));
  }
  if (!remote || !(error || unpushed)) return null;
  const waiting = unpushed
    ? `${counted(unpushed, "save")} ${unpushed === 1 ? "is" : "are"} only on ${store.machine}.`
    : "Every save from here is pushed, but other machines' work may be missing.";
  if (!error) {
    return concern([badge("not pushed", "warning"), el("b", "", `Sync${ofStore(store)}`)],
      el("p", "", waiting, !automatic && " Automatic sync is off."), copyable("Push now", storeCommand(store, "sync")));
  }
  // Only these: the message may quote a server, whose words must not become a command.
  const advised = ["sync --rejoin", "doctor --repair"].filter((name) => error.includes(`\`gitstate ${name}\``));
  return concern(
    [badge("sync failed", "warning"), el("b", "", `Sync${ofStore(store)} on ${store.machine}`),
      el("span", "soft end", when(store.lastAttempt))],
    saved("p", "text", error),
    el("p", "soft", `${waiting} Last good sync with ${remote}: ${lastSync ? when(lastSync) : "never"}.`),
    advised.map((name) => copyable("As it advises", storeCommand(store, name))),
    copyable("Try again", storeCommand(store, "sync")), copyable("Find the cause", storeCommand(store, "doctor")));
}

function projectConcerns(project) {
  return [
    project.conflicts.map((each) => concern([badge("conflict", "warning"), projectLink(project)], conflictDetails(project, each))),
    project.warnings.map((each) => concern([badge("warning", "warning"), projectLink(project)], saved("p", "text", each))),
  ];
}

function stalePlans(project) {
  const isStale = (track) => track.actions > 0 && Date.now() - new Date(track.planSaved) > STALE_DAYS * DAY;
  return project.tracks.filter(isStale).map((track) => concern(
    [badge("stale plan"), projectLink(project), track.name && saved("span", "", `track ${track.name}`),
      el("span", "soft end", `${counted(track.actions, "action")}, planned ${age(track.planSaved)}`)],
    track.name
      ? copyable("If it is over", commandLine("tracks", [fullName(project)], [option("--close", track.name)]))
      : copyable("If it is over", commandLine("archive", [fullName(project)]))));
}

function attention() {
  const active = projects.filter((project) => !project.archived);
  const stale = active.flatMap(stalePlans);
  const concerns = [data.stores.map(syncConcern), active.map(projectConcerns), stale.slice(0, MOST_STALE_AT_FIRST)];
  const list = el("ul", "", concerns);
  const rest = stale.slice(MOST_STALE_AT_FIRST);
  const node = card("Needs attention",
    list.children.length ? list : el("p", "", "Nothing: no conflict, no failed sync and no stale plan."),
    rest.length > 0 && folding(counted(rest.length, "more stale plan"), () => el("ul", "", rest)));
  return Object.assign(node, { id: "attention" });
}

function chart(chosenDay) {
  const noon = (day) => new Date(`${day}T12:00`).getTime();
  const days = data.stores.flatMap((store) => Object.entries(store.savesByDay)).map(([day, count]) => [noon(day), count]);
  const last = days.reduce((latest, [time]) => Math.max(latest, time), noon(dayOf(data.written)));
  const daysBack = (time) => Math.round((last - time) / DAY);
  const step = Math.ceil((days.reduce((most, [time]) => Math.max(most, daysBack(time)), 0) + 1) / CHART_BARS);
  const counts = Array(CHART_BARS).fill(0);
  for (const [time, count] of days) counts[CHART_BARS - 1 - Math.floor(daysBack(time) / step)] += count;
  const most = Math.max(...counts);
  const lastDay = (bar) => dayOf(last - (CHART_BARS - 1 - bar) * step * DAY);
  const firstDay = (bar) => dayOf(noon(lastDay(bar)) - (step - 1) * DAY);
  const bars = counts.map((count, bar) => {
    if (!count) return el("span", "idle", el("i"));
    const node = link({ from: firstDay(bar), to: lastDay(bar) }, el("i"));
    node.title = node.ariaLabel = `${firstDay(bar)}: ${counted(count, "save")}`;
    node.firstChild.style.height = `${(100 * count) / most}%`;
    if (firstDay(bar) === chosenDay) node.ariaCurrent = "true";
    return node;
  });
  return card(`Saves per ${step === 1 ? "day" : counted(step, "day")} · choose a bar to see them`,
    el("div", "chart", bars),
    el("div", "row soft", firstDay(0), el("span", "end", `at most ${most} · ${lastDay(CHART_BARS - 1)}`)));
}

function changesBetween(from, to) {
  const all = projects.flatMap((project) => project.versions).sort(latestFirst("time"));
  const isWork = (version) => version.changes.some(([noun]) => noun !== "file");
  const versions = all.filter(from ? ({ time }) => dayOf(time) >= from && dayOf(time) <= to : isWork);
  const shown = versions.slice(0, from ? MOST_OF_A_PERIOD : MOST_RECENT);
  const entry = (version) =>
    el("li", "", el("div", "row", projectLink(version.project, { at: version.id }), versionHead(version)), changeRows(version));
  const node = card(from ? `Changes ${from === to ? `on ${from}` : `from ${from} to ${to}`}` : "Changed lately",
    shown.length ? el("ol", "timeline", shown.map(entry)) : el("p", "", from ? "This page holds none of them." : "Nothing yet."),
    from && copyable("All since then, deleted projects too", commandLine("log", [], [`--since ${from}`])));
  return Object.assign(node, { id: "changes" });
}

function storeEntry({ name, problem, folders, status, projects: own }) {
  const lastSync = status.last_sync ? `last synced ${age(status.last_sync)}` : "never synced";
  return el("li", "",
    el("div", "row", el("b", "", name), el("span", "soft end", problem ? "unreadable" : counted(own.length, "project"))),
    !problem && el("p", "soft", status.remote ? `${status.remote}, ${lastSync}` : "No remote: it never leaves this machine."),
    folders.map((folder) => el("p", "soft", `For ${folder}`)),
    status.notes?.map((note) => saved("p", "text soft", `From a sync: ${note}`)));
}

function overviewView(from, to) {
  const changes = el("div", "column", chart(from), changesBetween(from, to));
  const stores = card("Stores", el("ul", "items", data.stores.map(storeEntry)));
  return [el("h2", "", "Overview"), el("div", "columns", el("div", "column", attention(), stores), changes)];
}

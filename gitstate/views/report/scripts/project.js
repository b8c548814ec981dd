// One project: its conflicts, its tracks and its timeline.
const ITEM_COMMANDS = {
  action: [["It is done", "--done"], ["Give it up", "--retire"]],
  issue: [["It is resolved", "--done"]],
  rule: [["It no longer holds", "--retire"]],
  decision: [["It no longer holds", "--retire"], ["Make it a rule", "--rule"]],
  fact: [["It no longer holds", "--retire"]],
  "backlog action": [["Plan it again", "--next"], ["It is done", "--done"], ["Give it up", "--retire"]],
};
const placeOfCard = (track, { noun }) => `${noun} ${track.name}`;

function fieldCard(project, track, field) {
  const { title, noun, items, total, isProse } = field;
  const commandsFor = (text) =>
    ITEM_COMMANDS[noun].map(([purpose, flag]) => copyable(purpose, saveCommand(project, track.name, flag, text)));
  const entry = (text) =>
    ITEM_COMMANDS[noun]
      ? el("li", "", folding(saved("span", "text", text), () => commandsFor(text), "with-commands"))
      : saved("li", "text", text);
  const node = isProse
    ? card(title, saved("p", `text ${noun}`, items[0]))
    : card(`${title} · ${total}`, el("ul", `items ${noun}`, items.map(entry)),
      total > items.length && copyable(`${total - items.length} left out`, commandLine("export", [fullName(project)])));
  node.dataset.place = placeOfCard(track, field);
  return node;
}

function conflictDetails(project, { noun, flag, track, sides }) {
  const origin = ({ time, machine }) => [machine && ` on ${machine}`, time && `, ${when(time)}`];
  return [
    el("p", "", `The ${noun}${track && ` of the track ${track}`} was changed in two places. `,
      flag ? "Save the one to keep." : "Edit the project's current_state.json to settle it."),
    sides.map((side, position) => el("div", "side",
      el("p", "soft", flag && position === 0 ? "Shown now, saved" : "Set aside, saved", origin(side)),
      saved("p", "text", side.text),
      flag && copyable("Keep this one", saveCommand(project, track, flag, side.text)))),
  ];
}

function trackSection(project, track) {
  const close = track.name && commandLine("tracks", [fullName(project)], [option("--close", track.name)]);
  return [
    project.tracks.length > 1 && el("div", "row track", saved("h3", "", track.name ? `Track ${track.name}` : "The whole project, and its main track"),
      el("span", "soft end", `saved ${age(track.planSaved)}`)),
    track.cards.map((field) => fieldCard(project, track, field)),
    close && copyable("Close this track", close),
  ];
}

function projectCommands(project) {
  const name = fullName(project);
  if (project.movedTo) return copyable("Erase its past from this store", `gitstate purge ${option("--project", name)}`);
  return [
    copyable("See its briefing", commandLine("load", [name])),
    project.totalVersions > 1 && copyable("Undo the last change", commandLine("restore", [name, "~1"])),
    copyable("Write it as Markdown", commandLine("export", [name])),
    project.archived
      ? copyable("Bring it back", commandLine("unarchive", [name]))
      : copyable("Archive it", commandLine("archive", [name])),
    data.stores.filter((store) => store !== project.store && !store.problem)
      .map((store) => copyable(`Move it to ${store.name}`, commandLine("move", [name, store.name]))),
  ];
}

function projectView(project, words) {
  const formerly = project.formerNames.length > 0 && saved("span", "soft", `formerly ${project.formerNames.join(", ")}`);
  const older = project.totalVersions - project.versions.length;
  const conflicts = project.conflicts.map((each) => card("Conflict", conflictDetails(project, each)));
  for (const node of conflicts) Object.assign(node, { className: "card warning" }).dataset.place = "conflict";
  return [
    el("div", "row", saved("h2", "", project.label), badges(project), formerly,
      el("span", "soft end", `saved ${age(project.updated)}`)),
    folding("Commands for this project. An item or a version opens to its own.", () => projectCommands(project), "soft"),
    project.warnings.map((warning) => el("section", "card warning", saved("p", "text", warning))),
    conflicts,
    el("div", "columns",
      el("div", "column", project.tracks.map((track) => trackSection(project, track))),
      card(`Timeline · ${counted(project.totalVersions, "version")}`,
        el("ol", "timeline", project.versions.map((version) => versionEntry(version, words))),
        older > 0 && copyable(`${counted(older, "older version")} left out`, commandLine("log", [fullName(project)])))),
  ];
}

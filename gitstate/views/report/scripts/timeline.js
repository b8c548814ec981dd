// One version: what it changed, and what can be done with it.
const CHANGES_AT_FIRST = 6;
const changeLabel = (noun, verb) => (verb === "set" ? noun : noun === "name" ? verb : `${noun} ${verb}`);

function changeRow([noun, verb, text, track]) {
  return el("div", `change ${verb}`,
    el("span", "", changeLabel(noun, verb), track && ` on ${track}`), saved("span", "text", text));
}

// A change that matches the query is never among those folded away.
function changeRows(version, words = []) {
  const isShown = (change, position) => position < CHANGES_AT_FIRST || holdsAll(change[2], words);
  const rest = version.changes.filter((change, position) => !isShown(change, position));
  const leftOut = version.totalChanges - version.changes.length;
  return [
    version.changes.filter(isShown).map(changeRow),
    rest.length > 0 && folding(counted(rest.length + leftOut, "more change"), () => [
      rest.map(changeRow),
      leftOut > 0 && copyable(`${counted(leftOut, "change")} left out`, commandLine("log", [fullName(version.project)])),
    ]),
  ];
}

function versionCommands(version) {
  const { project, id, wasMergedIn, nameThen } = version;
  const name = fullName(project, wasMergedIn ? nameThen : project.name);
  const removed = wasMergedIn ? [] : version.changes.filter(([, verb]) => ["done", "retired"].includes(verb));
  const look = copyable("See it as it was", commandLine("load", [name], [`--at ${id}`]));
  if (project.movedTo) return look;
  return [
    look,
    copyable(wasMergedIn ? "Make it a project of its own again" : "Go back to it", commandLine("restore", [name, id])),
    removed.map(([noun, , text, track]) =>
      copyable(`Bring back the ${noun}`, saveCommand(project, track, "--reopen", text))),
  ];
}

function versionHead(version) {
  return [
    el("span", "", when(version.time)), saved("span", "soft", version.machine),
    version.nameThen && badge(version.wasMergedIn ? `from ${version.nameThen}, merged in later` : `as ${version.nameThen}`),
    version.trigger !== "save" && badge(version.trigger),
    version.tags.map((tag) => saved("span", "badge", tag)),
    version.unpushed && badge("not pushed", "warning"),
  ];
}

function versionEntry(version, words) {
  const entry = el("li", "",
    folding(el("span", "row", versionHead(version), el("code", "soft end", version.id)), () => versionCommands(version), "with-commands"),
    changeRows(version, words));
  entry.dataset.place = version.id;
  return entry;
}

// Searching all that the page holds.
const MOST_HITS = 200;

// Each text of a project, with where it is.
function textsOf(project) {
  const inCards = (track) => track.cards.flatMap((field) => field.items.map((text) =>
    ({ text, label: field.noun + (track.name && ` on ${track.name}`), at: placeOfCard(track, field) })));
  const inVersion = (version) => [
    ...version.changes.map(([noun, verb, text]) => ({ text, label: changeLabel(noun, verb), verb, version })),
    ...version.tags.map((text) => ({ text, label: "tag", version })),
  ];
  project.texts ??= [
    ...[project.label, ...project.formerNames].map((text) => ({ text, label: "name" })),
    ...project.tracks.filter((track) => track.name).map((track) => ({ text: `Track ${track.name}`, label: "track" })),
    ...project.conflicts.flatMap(({ sides }) => sides.map(({ text }) => ({ text, label: "conflict", at: "conflict" }))),
    ...project.tracks.flatMap(inCards),
    ...project.versions.flatMap(inVersion),
  ].map((entry) => Object.assign(entry, { form: folded(entry.text) }));
  return project.texts;
}

// A text is listed where it is now, or else where it last changed, and not again where it was added.
function hitsIn(project, words) {
  const byText = new Map();
  for (const entry of textsOf(project)) {
    if (!byText.has(entry.text) && words.every((word) => entry.form.includes(word))) byText.set(entry.text, entry);
  }
  return [...byText.values()];
}

function hitEntry(project, query, { text, label, verb, version, at }) {
  const place = { view: "project", name: project.label, query, at: version?.id ?? at ?? "" };
  // No save gives a reason for a removal, but what it added at the same time usually is one.
  const isAReason = ([noun, verb]) => ["added", "set"].includes(verb) && noun !== "file";
  const alongside = ["retired", "dropped", "removed"].includes(verb) ? version.changes.filter(isAReason).slice(0, 4) : [];
  return el("li", "",
    link(place, el("div", "change", el("span", "", label), saved("span", "text", text))),
    version && el("p", "soft", `${when(version.time)} on ${version.machine}`, alongside.length > 0 && ". In the same save:"),
    alongside.map(changeRow));
}

function searchView(query) {
  const words = wordsOf(query);
  const found = projects.map((project) => [project, hitsIn(project, words)]).filter(([, hits]) => hits.length);
  const total = found.reduce((sum, [, hits]) => sum + hits.length, 0);
  const share = Math.max(3, Math.floor(MOST_HITS / found.length));
  return [
    el("h2", "", total ? `${total.toLocaleString("en")} found in ${counted(found.length, "project")}` : "Nothing on this page has all those words"),
    found.slice(0, MOST_HITS).map(([project, hits]) => el("section", "card",
      el("div", "row", projectLink(project, { query }), badges(project)),
      el("ul", "items hits", hits.slice(0, share).map((hit) => hitEntry(project, query, hit))),
      hits.length > share && link({ view: "project", name: project.label, query }, `${hits.length - share} more in this project`))),
    card("Beyond this page", copyable("Search older versions, deleted projects and other wordings", searchCommand(query))),
  ];
}

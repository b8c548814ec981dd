// Commands that are ready to paste. Saved text in one is always a single quoted word.
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const CUT_ENDING = /… \[[\d,]+ more characters left out\]$/;

function shellWord(text) {
  if (/^\w[\w./@-]*$/.test(text)) return text;
  const plain = text.replace(CONTROLS, " ");
  if (data.shell === "powershell") return `'${plain.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  // fish reads a backslash inside quotes as an escape, so that goes outside them too.
  return `'${plain.replace(/['\\]/g, "'\\$&'")}'`;
}

function option(flag, text) {
  const word = shellWord(text.replace(CUT_ENDING, ""));
  return text.startsWith("-") ? `${flag}=${word}` : `${flag} ${word}`;
}

function commandLine(name, words, options = []) {
  const quoted = words.map(shellWord);
  const looksLikeAnOption = words.some((word) => word.startsWith("-"));
  return ["gitstate", name, ...(looksLikeAnOption ? [...options, "--", ...quoted] : [...quoted, ...options])].join(" ");
}

// With its store, so that it means the same project from any folder.
const fullName = (project, name = project.name) => (hasSeveralStores ? `${name}@${project.store.name}` : name);
const trackOption = (project, track) => (project.tracks.length > 1 ? [option("--track", track || "main")] : []);
const storeCommand = (store, name) => `gitstate ${name}${hasSeveralStores ? ` --store ${store.name}` : ""}`;
const saveCommand = (project, track, flag, text) =>
  commandLine("save", [fullName(project)], [option(flag, text), ...trackOption(project, track)]);
const searchCommand = (query, project) =>
  commandLine("search", [query], project ? [option("--project", fullName(project))] : []);

function copyable(purpose, line) {
  const code = el("code", "", line);
  const button = Object.assign(el("button", "", "Copy"), { type: "button", ariaLabel: `Copy: ${purpose}` });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(line);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
  });
  return el("div", "command", el("span", "soft", purpose), code, button);
}

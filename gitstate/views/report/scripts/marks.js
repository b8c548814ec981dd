// Finding a query's words in a text, whatever their case and accents, and marking them.
const folded = (text) => text.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase().replaceAll("ς", "σ");
const wordsOf = (query) => folded(query).split(/\s+/).filter(Boolean);

function withMarks(text, words) {
  const characters = [...text];
  const forms = characters.map(folded);
  const origins = forms.flatMap((form, position) => Array(form.length).fill(position));
  const whole = forms.join("");
  const isMarked = characters.map(() => false);
  for (const word of words) {
    for (let start = whole.indexOf(word); start >= 0; start = whole.indexOf(word, start + word.length)) {
      isMarked.fill(true, origins[start], origins[start + word.length] ?? characters.length);
    }
  }
  const runs = [];
  characters.forEach((character, position) => {
    if (isMarked[position] === isMarked[position - 1]) runs.at(-1).text += character;
    else runs.push({ text: character, isMarked: isMarked[position] });
  });
  return runs.map((run) => (run.isMarked ? el("mark", "", run.text) : run.text));
}

const holdsAll = (text, words) => words.length > 0 && words.every((word) => folded(text).includes(word));

function markMatches(root, words) {
  for (const node of root.querySelectorAll(".saved")) {
    if (holdsAll(node.textContent, words)) node.replaceChildren(...withMarks(node.textContent, words));
  }
}

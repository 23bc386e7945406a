// Shows the program's files. An operator belongs to the line on which its expression starts.

const KEYWORDS = "as|const|else|fn|for|if|in|let|loop|mut|par|pub|type|unroll|use|while";
const COMMENT_OR_KEYWORD = new RegExp(String.raw`(//.*|\b(?:${KEYWORDS})\b)`);

/** Fills the pane, and has it follow the choice. Returns a mark for each line with operators. */
function drawSource() {
  const pane = byId("source");
  /** @type {Mark[]} */
  const marks = [];
  for (const [file, { name, text }] of data.files.entries()) {
    const operatorsOfLine = operatorsByLine(file);
    const elements = [];
    for (const [index, code] of text.trimEnd().split("\n").entries()) {
      const line = index + 1;
      const number = html("span", { class: "number" }, line);
      const codeElement = html("code", {}, highlight(code));
      const element = html("div", { class: "line", "data-line": line }, number, codeElement);
      elements.push(element);
      const members = operatorsOfLine[line];
      if (members) {
        const title = `Operators of ${placeName({ file, line })}`;
        element.classList.add("used");
        element.role = "button";
        onActivate(element, () => choose({ title, members, origin: pane }));
        marks.push({ element, shape: number, members });
      }
    }
    pane.append(html("h3", {}, name), html("div", {}, elements));
  }
  const lines = marks.map((mark) => mark.element);
  addListKeys(pane, lines);
  onChoice(() => lightInPane(pane, lines, (index) => marks[index].members.some(isChosen)));
  return marks;
}

/**
 * Returns a sparse list that has, at the number of each line with operators, those operators.
 * @param {number} file
 */
function operatorsByLine(file) {
  /** @type {Operator[][]} */
  const byLine = [];
  for (const operator of operators) {
    if (operator.at?.file !== file) continue;
    byLine[operator.at.line] ??= [];
    byLine[operator.at.line].push(operator);
  }
  return byLine;
}

/**
 * Returns the pieces of a line, with its comment and its keywords in elements of their own.
 * @param {string} code
 */
function highlight(code) {
  // The pattern has one group, so `split` puts the matches at the odd positions.
  return code.split(COMMENT_OR_KEYWORD).map((piece, position) => {
    if (position % 2 === 0) return piece;
    return html("span", { class: piece.startsWith("//") ? "comment" : "keyword" }, piece);
  });
}

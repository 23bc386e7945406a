// Shows the program's files. An operator belongs to the line on which its expression starts. A line
// whose operators are all in other phases leads to the one of those that has the most cycles.

const KEYWORDS = "as|const|else|fn|for|if|in|let|loop|mut|par|pub|type|unroll|use|while";
const COMMENT_OR_KEYWORD = new RegExp(String.raw`(//.*|\b(?:${KEYWORDS})\b)`);
const C_KEYWORDS =
  "break|case|const|continue|default|do|else|enum|extern|for|goto|if|inline|restrict|return|" +
  "sizeof|static|struct|switch|typedef|while";
const C_COMMENT_OR_KEYWORD = new RegExp(
  String.raw`(//.*|/\*.*?(?:\*/|$)|^\s*#\s*\w+|\b(?:${C_KEYWORDS})\b)`,
);

/** Fills the pane, and has it follow the choice. Returns a mark for each line with operators. */
function drawSource() {
  const pane = byId("source");
  const pattern = /\.c$/i.test(data.files[0]?.name) ? C_COMMENT_OR_KEYWORD : COMMENT_OR_KEYWORD;
  /** @type {Mark[]} */
  const marks = [];
  /** @type {HTMLElement[]} The lines that can be chosen. */
  const lines = [];
  /** @type {Operator[][]} */
  const membersOfLine = [];
  for (const [file, { name, text }] of data.files.entries()) {
    const operatorsOfLine = operatorsByLine(file);
    const phaseOfLine = phasesByLine(file);
    const elements = [];
    for (const [index, code] of text.trimEnd().split("\n").entries()) {
      const line = index + 1;
      const number = html("span", { class: "number" }, line);
      const codeElement = html("code", {}, highlight(code, pattern));
      const element = html("div", { class: "line", "data-line": line }, number, codeElement);
      elements.push(element);
      const members = operatorsOfLine[line];
      if (members) {
        const title = `Operators of ${placeName({ file, line })}`;
        element.classList.add("used");
        element.role = "button";
        onActivate(element, () => choose({ title, members, origin: pane }));
        marks.push({ element, shape: number, members });
        lines.push(element);
        membersOfLine.push(members);
      } else if (phaseOfLine[line] !== undefined) {
        element.role = "button";
        leadToPhase(
          element,
          phaseOfLine[line],
          pane,
          `[data-file="${file}"] [data-line="${line}"]`,
        );
        lines.push(element);
        membersOfLine.push([]);
      }
    }
    pane.append(html("h3", {}, name), html("div", { "data-file": file }, elements));
  }
  addListKeys(pane, lines);
  onChoice(() => lightInPane(pane, lines, (index) => membersOfLine[index].some(isChosen)));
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
 * Returns a sparse list that has, at the number of each line with operators in any phase, the
 * number of such a phase with the most cycles.
 * @param {number} file
 */
function phasesByLine(file) {
  /** @type {number[]} */
  const byLine = [];
  for (const [number, { operators, cycles }] of data.phases.entries()) {
    for (const at of operators.at ?? []) {
      if (at?.file !== file) continue;
      const other = data.phases[byLine[at.line]];
      if (!other || other.cycles < cycles) byLine[at.line] = number;
    }
  }
  return byLine;
}

/**
 * Returns the pieces of a line, with its comment and its keywords in elements of their own.
 * @param {string} code
 * @param {RegExp} pattern
 */
function highlight(code, pattern) {
  // The pattern has one group, so `split` puts the matches at the odd positions.
  return code.split(pattern).map((piece, position) => {
    if (position % 2 === 0) return piece;
    return html("span", { class: piece.startsWith("/") ? "comment" : "keyword" }, piece);
  });
}

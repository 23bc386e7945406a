// Shows the program's files. An operator belongs to the line on which its expression starts.

const KEYWORDS = "as|const|else|fn|for|if|in|let|loop|mut|par|pub|type|unroll|use|while";
const COMMENT_OR_KEYWORD = new RegExp(String.raw`(//.*|\b(?:${KEYWORDS})\b)`);

/** Returns a mark for each line that has operators. */
function drawSource() {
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
        makeLineChoosable(element, `Operators of ${placeName({ file, line })}`, members);
        marks.push({ element, shape: number, members });
      }
    }
    byId("source").append(html("h3", {}, name), html("div", {}, elements));
  }
  return marks;
}

/** Returns a sparse list that has, at the number of each line with operators, those operators. */
function operatorsByLine(file) {
  const byLine = [];
  for (const operator of operators) {
    if (operator.at?.file !== file) continue;
    byLine[operator.at.line] ??= [];
    byLine[operator.at.line].push(operator);
  }
  return byLine;
}

function makeLineChoosable(element, title, members) {
  const chooseLine = () => choose(title, members, byId("source"));
  element.classList.add("used");
  element.tabIndex = 0;
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter") chooseLine();
  });
  onClick(element, chooseLine);
}

/** Returns the pieces of a line, with its comment and its keywords in elements of their own. */
function highlight(code) {
  // The pattern has one group, so `split` puts the matches at the odd positions.
  return code.split(COMMENT_OR_KEYWORD).map((piece, position) => {
    if (position % 2 === 0) return piece;
    return html("span", { class: piece.startsWith("//") ? "comment" : "keyword" }, piece);
  });
}

/** Scrolls a line to near the top of the pane, unless it is in sight already. */
function revealLine(element) {
  const pane = byId("source");
  const belowTop = element.offsetTop - pane.scrollTop;
  if (belowTop < 0 || belowTop > pane.clientHeight - 20) pane.scrollTop += belowTop - 60;
}

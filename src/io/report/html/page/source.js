// Shows the program's files. An operator belongs to the line on which its expression starts.

const COMMENT_OR_KEYWORD = /(\/\/.*|\b(?:as|const|else|fn|for|if|in|let|loop|mut|par|pub|type|unroll|use|while)\b)/;

/** Gives a mark for each line that has operators. */
function drawSource() {
  const members = data.files.map(() => []);
  for (const operator of operators.filter((operator) => operator.at)) {
    (members[operator.at.file][operator.at.line] ??= []).push(operator);
  }
  const marks = [];
  data.files.forEach(({ name, text }, file) => {
    const lines = text.trimEnd().split("\n").map((code, index) => {
      const [line, shape] = [index + 1, html("span", { class: "number" }, index + 1)];
      const element = html("div", { class: "line", "data-line": line }, shape, html("code", {}, highlighted(code)));
      if (!members[file][line]) return element;
      const pick = () => choose(`Operators of ${placeOf({ file, line })}`, members[file][line], byId("source"));
      marks.push({ element, shape, members: members[file][line] });
      element.classList.add("used");
      element.tabIndex = 0;
      element.addEventListener("keydown", (event) => event.key === "Enter" && pick());
      return onClick(element, pick);
    });
    byId("source").append(html("h3", {}, name), html("div", {}, lines));
  });
  return marks;
}

function highlighted(code) {
  const kind = (piece) => (piece.startsWith("//") ? "comment" : "keyword");
  return code.split(COMMENT_OR_KEYWORD).map((piece, at) => (at % 2 ? html("span", { class: kind(piece) }, piece) : piece));
}

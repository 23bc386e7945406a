// Runs the TextMate grammar in the tokenizer that VS Code uses.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const manifest = require("../package.json");

const CHECKOUT = path.join(__dirname, "../../..");

/** @returns {Promise<textmate.IGrammar>} */
async function loadGrammar() {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const [contributed] = manifest.contributes.grammars;
  const file = path.join(__dirname, "..", contributed.path);
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(file, "utf8"), file),
  });
  const grammar = await registry.loadGrammar(contributed.scopeName);
  assert.ok(grammar);
  return grammar;
}

const loaded = loadGrammar();

/**
 * @param {string} source
 * @returns {Promise<{ text: string, scope: string }[]>} The tokens, each with its innermost scope.
 */
async function tokenize(source) {
  const grammar = await loaded;
  const tokens = [];
  let state = textmate.INITIAL;
  for (const line of source.split("\n")) {
    const result = grammar.tokenizeLine(line, state);
    for (const { startIndex, endIndex, scopes } of result.tokens) {
      tokens.push({ text: line.slice(startIndex, endIndex), scope: scopes[scopes.length - 1] });
    }
    state = result.ruleStack;
  }
  return tokens;
}

/** Each case is some source, a token of it, and that token's scope. */
const CASES = [
  ["/// größe", "/// größe", "comment.line.documentation"],
  ["x // fn", "// fn", "comment.line.double-slash"],
  ["/* /* */\nfn\n*/ x", "fn", "comment.block"],
  ["/* /* */ */ x", "x", "variable.other"],
  ["pub fn dot<T: Num>(", "dot", "entity.name.function"],
  ["pub fn dot<T: Num>(", "Num", "support.type.bound"],
  ["f: fn(u8) -> T", "fn", "storage.type"],
  ["a: mut [f64; n]", "f64", "support.type.primitive"],
  ["use std::math::PI;", "math", "entity.name.namespace"],
  ["use std::math::PI;", "PI", "variable.other.constant"],
  ["par(4) for", "par", "keyword.control"],
  ["for i in 0..n step 2 {", "step", "keyword.control"],
  ["for i in 0..n step 2 {", "0", "constant.numeric.integer"],
  ["for step in steps {", "step", "variable.other"],
  ["let step = 1;", "step", "variable.other"],
  ["1.5e-3f32", "1.5e-3f32", "constant.numeric.float"],
  ["0xff_u8", "0xff_u8", "constant.numeric.integer"],
  ["t.0.1", "1", "constant.numeric.integer"],
  ["'\"' + x", "x", "variable.other"],
  ['print("a \\" {:.3e}", x)', "{:.3e}", "constant.other.placeholder"],
  ['print("a \\" //", x)', "x", "variable.other"],
  ["let len = 1;", "len", "variable.other"],
  ["length(a)", "length", "entity.name.function.call"],
  ["return x;", "return", "invalid.illegal.reserved"],
];

for (const [source, text, scope] of CASES) {
  test(`${JSON.stringify(text)} in ${JSON.stringify(source)} is ${scope}`, async () => {
    const token = (await tokenize(source)).find((found) => found.text === text);
    assert.equal(token?.scope, `${scope}.csa`);
  });
}

test("every built-in of the checker is highlighted as one", async () => {
  const table = fs.readFileSync(path.join(CHECKOUT, "src/front/check/builtin.rs"), "utf8");
  const names = [...table.matchAll(/\("(\w+)", Builtin::/g)].map((match) => match[1]);
  assert.ok(names.includes("len"));
  for (const name of names) {
    const [token] = await tokenize(`${name}(x)`);
    assert.equal(token.scope, "support.function.builtin.csa", name);
  }
});

test("in the examples and the library, only punctuation has no scope", async () => {
  for (const folder of ["examples", "std"].map((name) => path.join(CHECKOUT, name))) {
    for (const name of fs.readdirSync(folder).filter((found) => found.endsWith(".csa"))) {
      const tokens = await tokenize(fs.readFileSync(path.join(folder, name), "utf8"));
      for (const { text } of tokens.filter(({ scope }) => scope === "source.csa")) {
        assert.match(text, /^[\s()[\]{},;:.]*$/, name);
      }
    }
  }
});

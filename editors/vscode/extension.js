// Starts `csa lsp` for the `.csa` documents of a window, and again when its path changes.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/**
 * @param {vscode.FileSystemWatcher} watcher Tells the server when an imported file changes on disk.
 * @returns {Promise<void>}
 */
async function restart(watcher) {
  await stop();
  const command = vscode.workspace.getConfiguration("csa").get("path", "csa");
  const documentSelector = [
    { language: "csa", scheme: "file" },
    { language: "csa", scheme: "untitled" },
  ];
  const options = { documentSelector, synchronize: { fileEvents: watcher } };
  client = new LanguageClient("csa", "CSA", { command, args: ["lsp"] }, options);
  try {
    await client.start();
  } catch {
    const advice = "Install csa, or give its path in the setting csa.path.";
    void vscode.window.showErrorMessage(`"${command} lsp" did not start. ${advice}`);
  }
}

/** @returns {Promise<void>} */
async function stop() {
  if (client?.isRunning()) {
    await client.dispose();
  }
  client = undefined;
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
async function activate(context) {
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.csa");
  context.subscriptions.push(
    watcher,
    vscode.commands.registerCommand("csa.restart", () => restart(watcher)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("csa.path")) {
        await restart(watcher);
      }
    }),
  );
  await restart(watcher);
}

module.exports = { activate, deactivate: stop };

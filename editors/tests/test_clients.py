"""Runs `csa lsp` under pytest-lsp, with the capabilities that real editors announce.

pytest-lsp parses each message by the protocol's schema, and warns of any that uses a capability
which the client lacks. `pytest.ini` makes those warnings errors. `csa` must be on the PATH.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

pytestmark = pytest.mark.asyncio

UTIL = """\
/// Verdoppelt die Größe 😀.
/* é€😀 */ pub fn twice(x: i64) -> i64 { 2 * x }
"""
MAIN = """\
use util::twice;

fn main(k: i64) -> i64 { /* é€😀 */ twice(k) + missing }
"""

# For each of the protocol's encodings, Python's codec and the bytes in one unit.
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass
class Editor:
    """A client that has `main.csa` open. `util.csa` is only on disk."""

    client: LanguageClient
    encoding: str
    main: types.TextDocumentIdentifier
    util: types.TextDocumentIdentifier

    def find(self, text: str, line: int, word: str) -> types.Range:
        """Returns the range of the first `word` on a line."""
        codec, unit = CODECS[self.encoding]
        before = text.splitlines()[line].partition(word)[0]
        start = len(before.encode(codec)) // unit
        return types.Range(types.Position(line, start), types.Position(line, start + len(word)))

    async def diagnostics(self, codes: list[str]) -> Sequence[types.Diagnostic]:
        """Waits until the diagnostics of `main.csa` have these codes."""
        async with asyncio.timeout(60):
            while [it.code for it in self.client.diagnostics.get(self.main.uri, [])] != codes:
                await self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return self.client.diagnostics[self.main.uri]

    def open(self, document: types.TextDocumentIdentifier, text: str) -> None:
        item = types.TextDocumentItem(document.uri, "csa", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))


@pytest_asyncio.fixture(params=["visual-studio-code", "neovim", "emacs"])
async def editor(request: pytest.FixtureRequest, tmp_path: Path) -> AsyncIterator[Editor]:
    folder = tmp_path / "größe 1"
    folder.mkdir()
    (folder / "util.csa").write_text(UTIL, encoding="utf-8")

    client = await ClientServerConfig(server_command=["csa", "lsp"]).start()
    assert isinstance(client, LanguageClient)
    capabilities = client_capabilities(request.param)
    params = types.InitializeParams(capabilities, root_uri=folder.as_uri())
    result = await client.initialize_session(params)
    editor = Editor(
        client,
        encoding=result.capabilities.position_encoding or "utf-16",
        main=types.TextDocumentIdentifier((folder / "main.csa").as_uri()),
        util=types.TextDocumentIdentifier((folder / "util.csa").as_uri()),
    )
    editor.open(editor.main, MAIN)
    yield editor
    await client.shutdown_session()
    await client.stop()  # type: ignore[no-untyped-call]


async def test_diagnostics_follow_an_imported_buffer(editor: Editor) -> None:
    [unknown] = await editor.diagnostics(["unknown-name"])
    assert unknown.range == editor.find(MAIN, 2, "missing")
    assert unknown.severity == types.DiagnosticSeverity.Error

    editor.open(editor.util, UTIL.replace("x: i64", "x: u8").replace("2 * x", "x as i64"))
    mismatch, _ = await editor.diagnostics(["type-mismatch", "unknown-name"])
    assert mismatch.range.end == editor.find(MAIN, 2, "twice(k").end


async def test_hover(editor: Editor) -> None:
    call = editor.find(MAIN, 2, "twice")
    params = types.HoverParams(editor.main, call.start)
    hover = await editor.client.text_document_hover_async(params)
    assert hover is not None
    assert hover.range == call
    assert isinstance(hover.contents, types.MarkupContent)
    assert "fn twice(x: i64) -> i64" in hover.contents.value
    assert "Verdoppelt die Größe 😀." in hover.contents.value


async def test_definition(editor: Editor) -> None:
    params = types.DefinitionParams(editor.main, editor.find(MAIN, 2, "twice").end)
    definition = await editor.client.text_document_definition_async(params)
    assert definition == types.Location(editor.util.uri, editor.find(UTIL, 1, "twice"))


async def test_rename(editor: Editor) -> None:
    call = editor.find(MAIN, 2, "twice")
    with pytest.raises(JsonRpcException, match="keyword"):
        await editor.client.text_document_rename_async(
            types.RenameParams(editor.main, call.start, "loop")
        )

    params = types.RenameParams(editor.main, call.start, "double")
    edit = await editor.client.text_document_rename_async(params)
    assert edit is not None
    assert edit.changes is not None
    assert {uri: list(edits) for uri, edits in edit.changes.items()} == {
        editor.main.uri: [
            types.TextEdit(editor.find(MAIN, 0, "twice"), "double"),
            types.TextEdit(call, "double"),
        ],
        editor.util.uri: [types.TextEdit(editor.find(UTIL, 1, "twice"), "double")],
    }


async def test_completion(editor: Editor) -> None:
    params = types.CompletionParams(editor.main, editor.find(MAIN, 2, "missing").end)
    items = await editor.client.text_document_completion_async(params)
    assert isinstance(items, Sequence)
    assert [item.label for item in items[:3]] == ["k", "main", "twice"]


async def test_symbols(editor: Editor) -> None:
    params = types.DocumentSymbolParams(editor.main)
    symbols = await editor.client.text_document_document_symbol_async(params)
    assert symbols is not None
    assert [(it.name, it.kind) for it in symbols] == [("main", types.SymbolKind.Function)]

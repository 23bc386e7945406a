-- Uses the server from a headless Neovim that has loaded csa.lua. `.ci/editors` runs it.

local TIMEOUT_MS = 30000

---@param what string
---@param has_happened fun(): boolean
local function wait_for(what, has_happened)
    assert(vim.wait(TIMEOUT_MS, has_happened), "there was no " .. what)
end

---@param found any
---@param expected any
local function assert_equal(found, expected)
    assert(vim.deep_equal(found, expected), vim.inspect({ found = found, expected = expected }))
end

local folder = vim.fn.tempname()
vim.fn.mkdir(folder)
local util = { "/// Verdoppelt die Größe.", "/* 𝛑 */ pub fn twice(x: i64) -> i64 { 2 * x }" }
local main = { "use util::twice;", "fn main() -> i64 { /* é𝛑 */ twice(y) }" }
vim.fn.writefile(util, folder .. "/util.csa")
vim.fn.writefile(main, folder .. "/main.csa")
vim.cmd.edit(folder .. "/main.csa")
local main_buffer = vim.api.nvim_get_current_buf()

-- Neovim's columns count bytes from 0.
wait_for("diagnostic", function()
    return #vim.diagnostic.get(main_buffer) > 0
end)
local diagnostic = vim.diagnostic.get(main_buffer)[1]
assert_equal({ diagnostic.code, diagnostic.col }, { "unknown-name", main[2]:find("y") - 1 })
assert_equal({ vim.bo.syntax, vim.bo.commentstring }, { "rust", "// %s" })

vim.api.nvim_buf_set_text(main_buffer, 1, diagnostic.col, 1, diagnostic.end_col, { "3" })
wait_for("end to the diagnostic", function()
    return #vim.diagnostic.get(main_buffer) == 0
end)

vim.api.nvim_win_set_cursor(0, { 2, main[2]:find("twice") - 1 })
vim.lsp.buf.hover()
wait_for("hover", function()
    return vim.b.lsp_floating_preview ~= nil
end)
local hover_buffer = vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)
local hover = table.concat(vim.api.nvim_buf_get_lines(hover_buffer, 0, -1, true), "\n")
assert(hover:find("fn twice(x: i64) -> i64", 1, true) and hover:find("Größe", 1, true), hover)

vim.lsp.buf.definition()
wait_for("jump", function()
    return vim.fn.expand("%:t") == "util.csa"
end)
assert_equal(vim.api.nvim_win_get_cursor(0), { 2, util[2]:find("twice") - 1 })

wait_for("client in util.csa", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) > 0
end)
vim.lsp.buf.rename("double")
wait_for("rename", function()
    return vim.api.nvim_get_current_line() == "/* 𝛑 */ pub fn double(x: i64) -> i64 { 2 * x }"
end)
local renamed = { "use util::double;", "fn main() -> i64 { /* é𝛑 */ double(3) }" }
assert_equal(vim.api.nvim_buf_get_lines(main_buffer, 0, -1, true), renamed)
print("Neovim got diagnostics, a hover, a definition and a rename.\n")

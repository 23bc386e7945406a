-- For Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/, or its lines to init.lua.

vim.filetype.add({ extension = { csa = "csa" } })
vim.lsp.config("csa", { cmd = { "csa", "lsp" }, filetypes = { "csa" }, root_markers = { ".git" } })
vim.lsp.enable("csa")

-- Rust's highlighting is near enough. Neovim sets its own after this event, so this one waits.
vim.api.nvim_create_autocmd("FileType", {
    pattern = "csa",
    ---@param event { buf: integer }
    callback = vim.schedule_wrap(function(event)
        if vim.api.nvim_buf_is_valid(event.buf) then
            vim.bo[event.buf].syntax = "rust"
            vim.bo[event.buf].commentstring = "// %s"
        end
    end),
})

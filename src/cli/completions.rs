//! `csa completions`: prints a shell's completion script, which `clap` derives from the flags.

use clap::Args;
use clap_complete::Shell;

use super::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  csa completions bash > ~/.local/share/bash-completion/completions/csa
  csa completions zsh > ~/.zfunc/_csa
  csa completions fish > ~/.config/fish/completions/csa.fish";

/// Print a script with which a shell completes commands and flags
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(&self, mut command_line: clap::Command, outcome: &mut Outcome) {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command_line, "csa", &mut script);
        outcome.set_text(&String::from_utf8_lossy(&script));
    }
}

//! `chessmarro completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use crate::console::Console;

#[derive(Args)]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut crate::Arguments::command(),
            "chessmarro",
            &mut script,
        );
        let script = String::from_utf8(script)?;
        console.result(&json!({ "script": script }), &script)
    }
}

//! Opening a result in the user's own programs.

use std::process::Stdio;

use convene_platform::process::{TERMINALS, set_apart};
use convene_process::{find_program, has_program, user_env};
use convene_protocol::{
    AppError, Opener, Result,
    command::{GetOpeners, RunCheckout, RunOpen},
};
use tokio::process::Command;

use crate::{Engine, driver::RunProject};

/// Each by its name and its command, which takes a folder.
const EDITORS: [(&str, &str); 11] = [
    ("Visual Studio Code", "code"),
    ("Cursor", "cursor"),
    ("Windsurf", "windsurf"),
    ("VSCodium", "codium"),
    ("Zed", "zed"),
    ("Sublime Text", "subl"),
    ("IntelliJ IDEA", "idea"),
    ("PyCharm", "pycharm"),
    ("WebStorm", "webstorm"),
    ("GoLand", "goland"),
    ("RustRover", "rustrover"),
];

impl Engine {
    pub async fn run_checkout(&self, RunCheckout { run }: RunCheckout) -> Result<String> {
        let driver = self.runs.driver(&run)?;
        let result = driver.standing_result()?;
        let project = RunProject::open(&driver).await?.project;
        let folder = project
            .checkout(&driver.name_of_checkout(), &result.head)
            .await?;
        Ok(folder.display().to_string())
    }

    pub async fn openers(&self, _: GetOpeners) -> Result<Vec<Opener>> {
        let mut openers = Vec::new();
        for (name, program) in EDITORS {
            if has_program(program).await {
                openers.push(Opener::Editor { name: name.into() });
            }
        }
        openers.push(Opener::Terminal);
        Ok(openers)
    }

    pub async fn run_open(&self, RunOpen { run, opener }: RunOpen) -> Result<()> {
        let folder = self.run_checkout(RunCheckout { run }).await?;
        user_env::load().await;
        let own = user_env::var("TERMINAL");
        let (commands, missing): (Vec<Vec<&str>>, _) = match &opener {
            Opener::Editor { name } => {
                let known = EDITORS.iter().filter(|it| it.0 == name);
                let (known, program) = (known.map(|it| vec![it.1, &folder]), name.clone());
                (known.collect(), AppError::ProgramMissing { program })
            }
            Opener::Terminal => {
                let own = own.iter().map(|it| vec![it.as_str()]);
                let known = TERMINALS.iter().map(|it| it.to_vec());
                (own.chain(known).collect(), AppError::NoTerminal)
            }
        };
        for words in commands {
            let Some(program) = find_program(words[0]).await else {
                continue;
            };
            let mut command = Command::new(program);
            command.args(&words[1..]).current_dir(&folder);
            command.envs(user_env::vars_os()).env("PWD", &folder);
            command.stdin(Stdio::null()).stdout(Stdio::null());
            // It is the user's, and outlives the app.
            set_apart(command.stderr(Stdio::null()));
            let failed = |error: std::io::Error| AppError::OpenFailed {
                target: words[0].to_owned(),
                cause: error.to_string(),
            };
            return Ok(command.spawn().map(drop).map_err(failed)?);
        }
        Err(missing.into())
    }
}

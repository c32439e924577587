//! `read_file`: a file of the project, as text.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_workspace::{Excerpt, Range};

use crate::{prelude::*, project};

pub struct ReadFile;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: String,
    first_line: Option<usize>,
    lines: Option<usize>,
    column: Option<usize>,
}

#[async_trait]
impl Tool for ReadFile {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["path"];

    fn name(&self) -> &str {
        "read_file"
    }

    fn description(&self) -> &str {
        "Read a file as numbered lines: also PDF, DOCX, PPTX, XLSX, and pictures. Paths start at the project root."
    }

    fn access(&self, turn: &Turn) -> Access {
        project::access(turn, turn.permissions.read)
    }

    fn action(&self, input: &Input) -> Option<Action> {
        let path = input.path.clone();
        Some(Action::Read { path })
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        match context.worktree()?.read_picture(&input.path).await {
            Ok(None) => {}
            Ok(Some((kind, bytes))) => {
                let (media_type, base64) = (kind.to_owned(), BASE64_STANDARD.encode(bytes));
                let parts = vec![Part::Image { media_type, base64 }];
                return Ok(Output {
                    parts,
                    ..Output::default()
                });
            }
            Err(error) => return project::output(Err(error)),
        }
        let range = Range {
            first_line: input.first_line,
            lines: input.lines,
            column: input.column,
        };
        let read = context.worktree()?.read_file(&input.path, range).await;
        project::output(read.map(numbered))
    }

    fn shorten(&self, input: &Input, text: &str, room: usize) -> Option<String> {
        let start = &text[..text.floor_char_boundary(room)];
        let (shown, what) = match start.rsplit_once('\n') {
            Some((lines, _)) => (lines, "Cut"),
            None => (start, "This line was cut"),
        };
        let first = input.first_line.unwrap_or(1).max(1);
        let next = first.saturating_add(shown.split('\n').count());
        Some(format!(
            "{shown}\n[{what} to fit your context. To read on, call read_file with first_line {next}.]"
        ))
    }
}

fn numbered(Excerpt { lines, notes }: Excerpt) -> String {
    let mut text = String::from_iter(lines.iter().map(|(number, it)| format!("{number}\t{it}")));
    if !(notes.is_empty() || text.is_empty() || text.ends_with('\n')) {
        text += "\n";
    }
    text + &notes.join("\n")
}

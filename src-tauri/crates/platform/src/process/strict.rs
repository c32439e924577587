//! Makes a script fail if any of its commands does, unless the script itself deals with that.
//!
//! `set -eo pipefail` would not do. It lets `a && b` and `! a` fail unseen, stops before the later
//! tests have run, fails `yes | head -1`, and turns `if a | grep -q x` around. So calls that keep
//! each block's first failure are put between the commands. Conditions, functions and command
//! substitutions are left as they are.

mod tokens;

use self::tokens::{MAX_DEPTH, Token, tokens};

const PRELUDE: &str = include_str!("strict/prelude.bash");
/// For another shell, and for a script that is not understood here.
const FALLBACK: &str = "set -e; if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi";
const CLOSERS: [&str; 12] = [
    "then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;", ";&", ";;&",
];

pub fn strict(script: &str) -> String {
    let fallback = format!("{FALLBACK}; eval {}", quoted(script));
    match instrumented(script) {
        None => fallback,
        Some(text) if text == script => text,
        // It begins on the first line, so that the shell's messages count lines as the user does.
        Some(text) => format!(
            r#"_convene_script={}; if [ -n "${{BASH_VERSION-}}" ] && "$BASH" -n -c "$_convene_script" 2>/dev/null; then eval {}; eval "$_convene_script"; else {fallback}; fi"#,
            quoted(&text),
            quoted(PRELUDE),
        ),
    }
}

/// Quotes a text for the shell, on one line.
fn quoted(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('\n', r"\n");
    format!(r#""$(printf %b '{}')""#, text.replace('\'', r"'\''"))
}

fn instrumented(script: &str) -> Option<String> {
    let mut parser = Parser {
        tokens: tokens(script)?,
        ..Parser::default()
    };
    parser.block(0)?;
    (parser.at == parser.tokens.len()).then_some(())?;
    parser.insertions.sort_by_key(|insertion| insertion.0);
    let (mut text, mut done) = (String::new(), 0);
    for (at, insertion) in &parser.insertions {
        text.extend([&script[done..*at], insertion]);
        done = *at;
    }
    Some(text + &script[done..])
}

#[derive(Default)]
struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    /// Those for one place are in their order.
    insertions: Vec<(usize, String)>,
    blocks: usize,
    depth: usize,
    /// The last simple command was a `break`, a `continue` or an `exit` that fails.
    has_left: bool,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |it| it.text)
    }

    fn take(&mut self, texts: &[&str]) -> bool {
        let is_next = texts.contains(&self.peek(0));
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.take(&[text]).then_some(())
    }

    fn newlines(&mut self) {
        while self.take(&["\n"]) {}
    }

    fn is_at_end(&self) -> bool {
        self.peek(0).is_empty() || CLOSERS.contains(&self.peek(0))
    }

    /// The offset at which the last token ended.
    fn end(&self) -> usize {
        self.tokens[..self.at].last().map_or(0, Token::end)
    }

    fn wrap(&mut self, first: usize, mark: usize, last_command: &str) {
        let start = self.tokens[first].start;
        self.insertions.insert(mark, (start, "{ ".into()));
        (self.insertions).push((self.end(), format!("; {last_command}; }}")));
    }

    fn untouched(&mut self, parse: impl FnOnce(&mut Self) -> Option<usize>) -> Option<usize> {
        let mark = self.insertions.len();
        let parsed = parse(self);
        self.insertions.truncate(mark);
        parsed
    }

    /// Statements whose status is that of the first to fail.
    fn block(&mut self, number: usize) -> Option<usize> {
        let mark = self.insertions.len();
        let (count, end) = self.statements(number)?;
        let note = (end, note(number));
        if count == 1 && self.insertions[mark..].last() == Some(&note) {
            self.insertions.pop();
        } else if count > 1 {
            let separator = if self
                .tokens
                .iter()
                .any(|it| it.end() == end && it.text == "&")
            {
                ""
            } else {
                ";"
            };
            (self.insertions).push((end, format!("{separator} _convene_end {number}")));
        }
        Some(count)
    }

    /// Gives their count, and where the last one ends.
    fn statements(&mut self, number: usize) -> Option<(usize, usize)> {
        let (mut count, mut end) = (0, 0);
        self.newlines();
        while !self.is_at_end() {
            let mark = self.insertions.len();
            let is_guard = self.list()?;
            end = self.end();
            let is_background = self.take(&["&"]);
            if is_background {
                end = self.end();
            } else if !self.take(&[";", "\n"]) && !self.is_at_end() {
                return None;
            }
            self.newlines();
            if self.next_reads("PIPESTATUS") {
                self.insertions.truncate(mark);
            } else if !(is_guard || is_background || self.next_reads("$?")) {
                self.insertions.push((end, note(number)));
            }
            count += 1;
        }
        Some((count, end))
    }

    /// Whether the next command tests or keeps a variable. Printing it is not dealing with it.
    fn next_reads(&self, variable: &str) -> bool {
        let first = self.peek(0);
        let mut words = (self.tokens[self.at..].iter()).take_while(|it| !it.is_operator());
        let decides = ["test", "[", "[[", "if", "case", "exit"].contains(&first)
            || first.starts_with("((")
            || first.contains('=');
        decides && words.any(|word| word.text.contains(variable))
    }

    /// Says whether it is an `if` in other words, as `ready && break` is.
    fn list(&mut self) -> Option<bool> {
        let mark = self.insertions.len();
        let (mut last_operator, mut before_last) = ("", mark);
        self.pipeline()?;
        while let operator @ ("&&" | "||") = self.peek(0) {
            self.at += 1;
            self.newlines();
            (last_operator, before_last) = (operator, self.insertions.len());
            self.pipeline()?;
        }
        let is_guard = last_operator == "&&" && self.has_left;
        if is_guard {
            self.insertions.drain(mark..before_last);
        }
        Some(is_guard)
    }

    fn pipeline(&mut self) -> Option<usize> {
        let (first, mark) = (self.at, self.insertions.len());
        if self.take(&["time"]) {
            self.take(&["-p"]);
        }
        let is_negated = self.take(&["!"]);
        let mut count = 1;
        self.command()?;
        while self.take(&["|", "|&"]) {
            self.newlines();
            self.command()?;
            count += 1;
        }
        if is_negated {
            self.insertions.truncate(mark);
        } else if count > 1 {
            self.wrap(first, mark, r#"_convene_piped "${PIPESTATUS[@]}""#);
        }
        Some(count)
    }

    fn command(&mut self) -> Option<usize> {
        self.depth += 1;
        (self.depth < MAX_DEPTH && !self.is_at_end()).then_some(())?;
        self.blocks += 1;
        let (first, mark, number) = (self.at, self.insertions.len(), self.blocks);
        let (word, next) = (self.peek(0), self.peek(1));
        self.at += 1;
        self.has_left = matches!(word, "break" | "continue")
            || (word == "exit" && next.parse().is_ok_and(|status: u8| status != 0));
        match word {
            "(" | "{" => {
                self.block(number)?;
                self.expect(if word == "(" { ")" } else { "}" })?;
            }
            "if" | "while" | "until" | "for" | "select" | "case" => {
                match word {
                    "if" => self.branches(number)?,
                    "case" => self.cases(number)?,
                    _ => self.repetition(word, number)?,
                }
                self.words();
                self.wrap(first, mark, &format!("_convene_end {number}"));
                self.has_left = false;
            }
            "[[" => self.skip_to("]]")?,
            "exit" => (self.insertions).push((self.tokens[first].start, "_convene_".into())),
            _ if self.tokens[first].is_operator() => return None,
            _ if word == "function" || next == "(" => {
                self.at += usize::from(word == "function" && !next.is_empty());
                if self.take(&["("]) {
                    self.expect(")")?;
                }
                self.newlines();
                self.untouched(Self::command)?;
            }
            _ => {}
        }
        self.words();
        self.depth -= 1;
        Some(number)
    }

    /// Arguments and redirections.
    fn words(&mut self) {
        let is_word = |token: &Token| !token.is_operator();
        // `{ (a) }` needs no semicolon.
        let follows_block = matches!(
            self.tokens[self.at - 1].text,
            ")" | "}" | "fi" | "done" | "esac"
        );
        if !(follows_block && self.is_at_end()) {
            while self.tokens.get(self.at).is_some_and(is_word) {
                self.at += 1;
            }
        }
    }

    fn skip_to(&mut self, text: &str) -> Option<()> {
        self.at += (self.tokens[self.at..].iter()).position(|it| it.text == text)? + 1;
        Some(())
    }

    fn condition(&mut self) -> Option<usize> {
        self.untouched(|parser| parser.block(0))
    }

    fn branches(&mut self, number: usize) -> Option<()> {
        loop {
            self.condition()?;
            self.expect("then")?;
            self.statements(number)?;
            if !self.take(&["elif"]) {
                break;
            }
        }
        if self.take(&["else"]) {
            self.statements(number)?;
        }
        self.expect("fi")
    }

    fn repetition(&mut self, word: &str, number: usize) -> Option<()> {
        if matches!(word, "while" | "until") {
            self.condition()?;
            self.expect("do")?;
        } else {
            self.skip_to("do")?;
        }
        self.statements(number)?;
        self.expect("done")
    }

    fn cases(&mut self, number: usize) -> Option<()> {
        self.skip_to("in")?;
        self.newlines();
        while !self.take(&["esac"]) {
            self.skip_to(")")?;
            self.statements(number)?;
            self.take(&[";;", ";&", ";;&"]);
            self.newlines();
        }
        Some(())
    }
}

/// The code that notes a part's status. With `&&`, passing a failure on does not set off the script's own `set -e`.
fn note(number: usize) -> String {
    format!("; _convene_note {number} && :")
}

//! Splits a bash script into words and operators. Comments and here-documents are passed over.

/// Longer ones come before those that they begin with.
const OPERATORS: [&str; 12] = [
    ";;&", ";;", ";&", "&&", "||", "|&", ";", "&", "|", "(", ")", "\n",
];
const REDIRECTIONS: [&str; 10] = ["<<<", "&>>", "&>", ">>", ">&", "<&", ">|", "<>", "<", ">"];
pub const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// With its quotes, so that no word looks like an operator.
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_operator(&self) -> bool {
        OPERATORS.contains(&self.text)
    }
}

/// `None` if something is left open.
pub fn tokens(script: &str) -> Option<Vec<Token<'_>>> {
    let mut reader = Reader {
        script,
        at: 0,
        depth: 0,
    };
    reader.tokens(false)
}

struct Reader<'a> {
    script: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [u8] {
        self.script.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn take(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text.as_bytes());
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn line(&mut self) -> &'a [u8] {
        let line = self.rest().split(|byte| *byte == b'\n').next();
        let line = line.unwrap_or_default();
        self.at += line.len();
        line
    }

    fn blanks(&mut self) {
        while self.take(" ") || self.take("\t") || self.take("\\\n") {}
    }

    /// A nested script ends with its closing bracket.
    fn tokens(&mut self, is_nested: bool) -> Option<Vec<Token<'a>>> {
        let (mut tokens, mut documents, mut open) = (Vec::new(), Vec::new(), 0);
        loop {
            self.blanks();
            let start = self.at;
            match self.rest() {
                [] => return (!is_nested && documents.is_empty()).then_some(tokens),
                [b'#', ..] => {
                    self.line();
                    continue;
                }
                [b'(', b'(', ..] => {
                    self.at += 1;
                    self.until(b')', Some(b'('))?;
                }
                [b'<' | b'>', b'(', ..] => self.word()?,
                [b'<', b'<', next, ..] if *next != b'<' => {
                    self.at += 2;
                    let is_indented = self.take("-");
                    self.blanks();
                    let from = self.at;
                    self.word()?;
                    let end = self.script.get(from..self.at)?;
                    documents.push((end.replace(['\'', '"', '\\'], ""), is_indented));
                }
                _ if REDIRECTIONS
                    .iter()
                    .chain(&OPERATORS)
                    .any(|it| self.take(it)) => {}
                _ => self.word()?,
            }
            let text = self.script.get(start..self.at)?;
            match text {
                "(" => open += 1,
                ")" if is_nested && open == 0 => return Some(tokens),
                ")" => open -= 1,
                "\n" => (documents.drain(..)).try_for_each(|it| self.document(&it.0, it.1))?,
                _ => {}
            }
            tokens.push(Token { text, start });
        }
    }

    fn document(&mut self, end: &str, is_indented: bool) -> Option<()> {
        loop {
            let line = self.line();
            let tabs = line.iter().take_while(|it| is_indented && **it == b'\t');
            let has_more = self.take("\n");
            if &line[tabs.count()..] == end.as_bytes() {
                return Some(());
            }
            has_more.then_some(())?;
        }
    }

    fn word(&mut self) -> Option<()> {
        loop {
            match self.rest() {
                // Process substitutions, arrays and extended patterns.
                [b'<' | b'>' | b'=' | b'@' | b'?' | b'*' | b'+', b'(', ..] => {
                    self.at += 2;
                    self.nested(|reader| reader.tokens(true).map(drop))?;
                }
                []
                | [
                    b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>',
                    ..,
                ] => {
                    return Some(());
                }
                _ => self.piece(false)?,
            }
        }
    }

    /// One byte, or all of a quotation or an expansion.
    fn piece(&mut self, is_quoted: bool) -> Option<()> {
        if self.take("$((") {
            self.at -= 1;
            self.until(b')', Some(b'('))
        } else if self.take("$(") {
            self.nested(|reader| reader.tokens(true).map(drop))
        } else if self.take("${") {
            self.until(b'}', None)
        } else if self.take("`") {
            self.literal(b'`', true)
        } else if !is_quoted && self.take("$'") {
            self.literal(b'\'', true)
        } else if !is_quoted && self.take("'") {
            self.literal(b'\'', false)
        } else if self.take("\"") {
            self.until(b'"', None)
        } else {
            self.take("\\");
            self.rest().first()?;
            self.at += 1;
            Some(())
        }
    }

    fn until(&mut self, close: u8, open: Option<u8>) -> Option<()> {
        self.nested(|reader| {
            loop {
                let next = *reader.rest().first()?;
                if next == close {
                    reader.at += 1;
                    return Some(());
                } else if Some(next) == open {
                    reader.at += 1;
                    reader.until(close, open)?;
                } else {
                    reader.piece(close == b'"')?;
                }
            }
        })
    }

    fn literal(&mut self, close: u8, has_escapes: bool) -> Option<()> {
        loop {
            let next = *self.rest().first()?;
            self.at += if has_escapes && next == b'\\' { 2 } else { 1 };
            if next == close {
                return Some(());
            }
        }
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())?;
        read(self)?;
        self.depth -= 1;
        Some(())
    }
}

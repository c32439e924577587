//! Which tools fit what a blocked agent has said.

use std::cmp::Reverse;

use convene_protocol::{ServerSettings, TeamReport, ToolSuggestion, Transport};

pub const MOST_SUGGESTIONS: usize = 3;
/// One word of a name is enough, or two of a description. Pairs of Chinese and Japanese characters
/// overlap, and match by chance more often.
const IN_NAME: usize = 6;
const IN_DESCRIPTION: usize = 2;
const PAIR_IN_DESCRIPTION: usize = 1;
const ENOUGH: usize = 4;

/// These tell no tool from another. A plural counts as its singular.
const COMMON: &str = "\
    about access add after agent all also and any api app are ask available because been before \
    bin blocked both but call can cannot check cli code com command complete could create current \
    data did dist does doesn don done due each enable error exe fail failed file finish for from get \
    give grant granted had has have here how http https index install into isn its lack latest like \
    list localhost main make may mcp missing modelcontextprotocol more must need needed new node \
    not now npm npx once one only org other our out permission please proceed project provide \
    python reach read remote report require required result run server set should skill some src \
    stdio such task than that the their them then there these they this through tool try unable \
    until update use used user using uvx via want was way were what when where which while will \
    with without work would write www you your \
    工具 服务 务器 需要 无法 没有 使用 任务 文件 可以 访问 权限 完成 \
    必要 ツー ール サー ーバ バー タス スク ファ ァイ イル アク クセ セス";

/// The words of a report, with those that it says most often first.
pub struct Need(Vec<String>);

impl Need {
    pub fn of(report: &TeamReport) -> Self {
        let said = [&report.result, &report.next_steps, &report.risks].map(|it| it.join(" "));
        let all = words(&said.join(" "));
        let mut counted: Vec<(String, usize)> = Vec::new();
        for word in all {
            match counted.iter_mut().find(|(known, _)| *known == word) {
                Some((_, count)) => *count += 1,
                None => counted.push((word, 1)),
            }
        }
        counted.sort_by_key(|(_, count)| Reverse(*count));
        Self(counted.into_iter().map(|(word, _)| word).collect())
    }

    /// Those that fit, best first. Each comes with the names of its tools, as far as they are known.
    pub fn rank(&self, candidates: Vec<(ToolSuggestion, Vec<String>)>) -> Vec<ToolSuggestion> {
        let scored = candidates.into_iter().map(|(candidate, tools)| {
            let (name, description) = match &candidate {
                ToolSuggestion::Server { server } => (label(&server.settings), tools.join(" ")),
                ToolSuggestion::Found { settings } => (label(settings), String::new()),
                ToolSuggestion::Skill { skill } => (skill.name.clone(), skill.description.clone()),
                ToolSuggestion::Listed {
                    settings,
                    description,
                } => (settings.name.clone(), description.clone()),
            };
            (self.score(&name, &description), candidate)
        });
        let mut fitting: Vec<_> = scored.filter(|(score, _)| *score >= ENOUGH).collect();
        fitting.sort_by_key(|(score, _)| Reverse(*score));
        let best = fitting.into_iter().take(MOST_SUGGESTIONS);
        best.map(|(_, candidate)| candidate).collect()
    }

    /// Plain words only: one with a digit in it may be an id or a token.
    pub(crate) fn search_words(&self) -> impl Iterator<Item = &str> {
        let is_plain =
            |word: &&str| word.len() <= 16 && word.chars().all(|c| c.is_ascii_lowercase());
        self.0.iter().map(String::as_str).filter(is_plain)
    }

    fn score(&self, name: &str, description: &str) -> usize {
        let (name, description) = (words(name), words(description));
        let score = |word: &String| {
            let is_in = |words: &[String]| words.iter().any(|other| are_alike(word, other));
            match (is_in(&name), is_in(&description)) {
                (true, _) => IN_NAME,
                (_, true) if word.starts_with(is_unspaced) => PAIR_IN_DESCRIPTION,
                (_, true) => IN_DESCRIPTION,
                _ => 0,
            }
        };
        self.0.iter().map(score).sum()
    }
}

/// A server called `db` is better known by its package or its host.
fn label(settings: &ServerSettings) -> String {
    let mut label = settings.name.clone();
    match &settings.transport {
        Transport::Http { url, .. } => {
            let url = url::Url::parse(url).ok();
            label.extend([" ", url.as_ref().and_then(|it| it.host_str()).unwrap_or("")]);
        }
        Transport::Stdio { command, .. } => {
            for argument in command.iter().filter(|it| !it.starts_with('-')) {
                let package = match argument.starts_with('@') {
                    true => argument,
                    false => argument.rsplit(['/', '\\']).next().unwrap_or(argument),
                };
                if package.contains("mcp") || package.contains("server") {
                    label.extend([" ", package]);
                }
            }
        }
    }
    label
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let spaced = text.split(|c: char| !c.is_alphanumeric() || is_unspaced(c) || is_hiragana(c));
    let spaced = spaced.filter(|word| word.len() >= 3 && word.contains(char::is_alphabetic));
    let mut words: Vec<_> = spaced.map(str::to_owned).collect();
    for run in text.split(|c| !is_unspaced(c)) {
        let run: Vec<_> = run.chars().collect();
        words.extend(run.windows(2).map(String::from_iter));
    }
    let is_common = |word: &str| {
        COMMON
            .split(' ')
            .any(|it| it == word || it == singular(word))
    };
    words.retain(|word| !is_common(word));
    words
}

/// Whether it is hiragana, which is mostly grammar and so only parts words.
fn is_hiragana(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{309f}')
}

/// Han and katakana.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{30a1}'..='\u{30fa}' | 'ー' | '\u{4e00}'..='\u{9fff}')
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').unwrap_or(word)
}

/// `postgres` and `postgresql` are, and `git` and `github` are not.
fn are_alike(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    singular(a) == singular(b) || short.chars().count() >= 6 && long.starts_with(short)
}

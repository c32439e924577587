//! What each member of the sample team does and says. The words are in `sample.json`.

use convene_agent::Message;
use convene_i18n::Words;
use serde_json::{Value, json};

use super::OFF_LIMITS;

const APP: &str = "src/app.js";
const BUCKET: &str = "src/limit/bucket.js";
/// The slip that T-2 makes and its check catches: HTTP wants whole seconds.
const WRONG: &str = "const seconds = waitMs / 1000;";
const RIGHT: &str = "const seconds = Math.ceil(waitMs / 1000);";

struct Task {
    id: &'static str,
    agent: &'static str,
    after: &'static [&'static str],
    writes: &'static [&'static str],
    check: &'static str,
    reads: &'static [&'static str],
    files: &'static [(&'static str, &'static str)],
}

macro_rules! work {
    ($($path:literal),*) => {
        &[$(($path, include_str!(concat!("../../sample/work/", $path)))),*]
    };
}

const TASKS: [Task; 3] = [
    Task {
        id: "T-1",
        agent: "implementer",
        after: &[],
        writes: &["src/limit/**", "test/bucket.test.js"],
        check: "node --test test/bucket.test.js",
        reads: &["src/http.js"],
        files: work!["src/limit/bucket.js", "test/bucket.test.js"],
    },
    Task {
        id: "T-2",
        agent: "implementer",
        after: &["T-1"],
        writes: &[APP, "test/limit.test.js"],
        check: "node --test test/limit.test.js",
        reads: &[APP, BUCKET],
        files: work!["src/app.js", "test/limit.test.js"],
    },
    Task {
        id: "T-3",
        agent: "tester",
        after: &["T-1"],
        writes: &["test/refill.test.js"],
        check: "node --test test/refill.test.js",
        reads: &[BUCKET, "test/bucket.test.js"],
        files: work!["test/refill.test.js"],
    },
];

pub type Use = (&'static str, Value);

pub enum Line {
    Use(Vec<Use>),
    Say {
        text: String,
        /// With its marker.
        object: Option<(&'static str, Value)>,
    },
}

pub struct ScriptContext<'a> {
    pub words: &'a Words,
    pub topics: &'a [String],
    pub agent: &'a str,
    pub brief: &'a str,
    pub messages: &'a [Message<'a>],
    /// Node.js is installed.
    pub node: bool,
}

impl ScriptContext<'_> {
    /// The script keeps no state: its place is the number of answers since the brief.
    pub fn line(&self) -> Line {
        let step = self.since_brief().iter().filter(|it| it.is_answer());
        let mut lines = self.lines().unwrap_or(vec![self.say("only_a_script")]);
        lines.swap_remove(step.count().min(lines.len() - 1))
    }

    /// `None` where the script has nothing for this turn.
    fn lines(&self) -> Option<Vec<Line>> {
        let heading = self.brief.strip_prefix("[turn: ")?.split_once(']')?.0;
        let (kind, task) = heading.split_once(' ').unwrap_or((heading, ""));
        let task = TASKS.iter().find(|known| known.id == task);
        match kind {
            "discuss" if self.is_on_topic() => self.discuss(),
            "steer" if self.is_on_topic() => Some(self.steer()),
            "plan" => self.plan(),
            "merge" => Some(vec![self.merge()]),
            "execute" => Some(self.execute(task?)),
            "fix" if task?.id == "T-2" => Some(self.fix()),
            "review" => Some(self.review(task?)),
            "summary" => Some(vec![self.say(match self.node {
                true => "summary",
                false => "summary_without_node",
            })]),
            _ => None,
        }
    }

    fn is_on_topic(&self) -> bool {
        let brief = self.brief.to_lowercase();
        self.topics.iter().any(|topic| brief.contains(topic))
            && !self.brief.contains("This is a follow-up.")
    }

    fn discuss(&self) -> Option<Vec<Line>> {
        let paths: &[&str] = match self.agent {
            "architect" => &["README.md", APP, "src/server.js"],
            "implementer" => &[APP, "src/http.js"],
            "reviewer" => &["src/server.js"],
            "tester" => &["test/app.test.js"],
            _ => return None,
        };
        let opinion = self.say(&format!("{}_opinion", self.agent));
        Some(vec![read(paths), opinion])
    }

    fn steer(&self) -> Vec<Line> {
        let look = Line::Use(vec![("list_files", json!({"path": "src"}))]);
        let shows_bucket = |message: &Message| matches!(message, Message::Result { text, .. } if text.contains("bucket.js"));
        if self.since_brief().iter().any(shows_bucket) {
            return vec![look, self.say("already_done")];
        }
        let next = json!({
            "step": "converge",
            "decisions": self.list("decisions"),
            "offLimits": [OFF_LIMITS],
        });
        vec![look, self.say_with("steer", "NEXT", next)]
    }

    fn plan(&self) -> Option<Vec<Line>> {
        let key = format!("{}_plan", self.agent);
        self.words.get(&format!("sample.{key}"))?;
        let plan = json!({
            "steps": self.list(&format!("{key}_steps")),
            "risks": self.list(&format!("{key}_risks")),
        });
        Some(vec![self.say_with(&key, "PLAN", plan)])
    }

    fn merge(&self) -> Line {
        let tasks = TASKS.map(|task| {
            json!({
                "id": task.id,
                "title": self.text(&task.key("title")),
                "agent": task.agent,
                "brief": self.text(&task.key("brief")),
                "writes": task.writes,
                "after": task.after,
                "checks": Vec::from_iter(self.node.then_some(task.check)),
            })
        });
        let is_merge = |message: &&Message| matches!(message, Message::User(text) if text.starts_with("[turn: merge]"));
        let key = match self.messages.iter().filter(is_merge).count() {
            2.. => "merge_again",
            _ if self.node => "merge",
            _ => "merge_without_node",
        };
        let list = json!({"tasks": tasks, "offLimits": [OFF_LIMITS]});
        self.say_with(key, "TASKS", list)
    }

    fn execute(&self, task: &Task) -> Vec<Line> {
        // It slips only where a check is there to catch it. The user may have edited that away.
        let checked = self.node && self.brief.contains(task.check);
        let write = |(path, content): &(&str, &str)| {
            let content = content.replace(RIGHT, if checked { WRONG } else { RIGHT });
            ("write_file", json!({"path": path, "content": content}))
        };
        let writes = Line::Use(task.files.iter().map(write).collect());
        vec![read(task.reads), writes, self.report(&task.key("done"))]
    }

    fn fix(&self) -> Vec<Line> {
        let edit = json!({"path": APP, "old": WRONG, "new": RIGHT});
        let edit = Line::Use(vec![("edit_file", edit)]);
        vec![edit, self.report("t2_fixed")]
    }

    fn report(&self, key: &str) -> Line {
        let report = json!({"status": "done", "result": self.list(&format!("{key}_result"))});
        self.say_with(key, "REPORT", report)
    }

    fn review(&self, task: &Task) -> Vec<Line> {
        let finding = json!({"severity": "minor", "file": BUCKET, "line": 12, "text": self.text("t1_finding")});
        let review = json!({"findings": Vec::from_iter((task.id == "T-1").then_some(finding))});
        vec![self.say_with(&task.key("review"), "REVIEW", review)]
    }

    fn since_brief(&self) -> &[Message<'_>] {
        let is_brief = |it: &Message| matches!(it, Message::User(text) if *text == self.brief);
        &self.messages[self.messages.iter().rposition(is_brief).unwrap_or(0)..]
    }

    fn text(&self, key: &str) -> String {
        self.words.text(&format!("sample.{key}"))
    }

    /// A text that has one item on each line.
    fn list(&self, key: &str) -> Vec<String> {
        self.text(key).lines().map(str::to_owned).collect()
    }

    fn say(&self, key: &str) -> Line {
        let text = self.text(key);
        Line::Say { text, object: None }
    }

    fn say_with(&self, key: &str, marker: &'static str, object: Value) -> Line {
        Line::Say {
            text: self.text(key),
            object: Some((marker, object)),
        }
    }
}

impl Task {
    fn key(&self, name: &str) -> String {
        format!("{}_{name}", self.id.replace("T-", "t"))
    }
}

fn read(paths: &[&str]) -> Line {
    let read = |path| ("read_file", json!({"path": path}));
    Line::Use(paths.iter().map(read).collect())
}

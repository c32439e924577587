//! What must be in words before agents are briefed: the user's files and images, and rules that are
//! too long to send whole.

use convene_protocol::{Handle, Notice, Role, text::stable_hash};

use super::Rules;
use crate::{
    Attached, Event, Member, Purpose, brief,
    event::Stage,
    guide::Citation,
    setup::{Note, Picture},
};

const DESCRIPTION_CHARS: usize = 8_000;

impl Rules<'_> {
    pub(super) fn attach(&mut self, to: &[Handle], attachments: &[Attached]) {
        for attached in attachments {
            let note = if attached.attachment.image_type.is_some() {
                self.picture(attached)
            } else {
                let on_board = self.setup.team.is_some().then(|| {
                    self.keep_on_board(None, &attached.attachment.name, attached.text.clone())
                });
                Note::App {
                    text: brief::user::attached(attached, on_board.as_deref()),
                }
            };
            self.post(to.to_vec(), note);
        }
    }

    fn picture(&mut self, attached: &Attached) -> Note {
        let place = self.memory.pictures.len();
        let pending = self.setup.members.iter().any(|member| !member.sees_images);
        let image = attached.attachment.clone();
        self.emit(Event::ImageAttached {
            picture: Picture {
                image,
                pending,
                description: None,
            },
        });
        Note::Picture { place }
    }

    /// Whether other turns may begin.
    pub(super) fn prepare(&mut self) -> bool {
        self.cite_rules() && self.describe_pictures()
    }

    fn cite_rules(&mut self) -> bool {
        let is_needed = self.citation.is_none()
            && !matches!(self.stage, Stage::Compact { .. })
            && !self.is_at_rest();
        if !is_needed || self.guide.long().is_empty() {
            return true;
        }
        if let Some(Citation { occasion, lines }) = self
            .memory
            .cited
            .clone()
            .filter(|it| it.occasion == self.citation_key())
        {
            self.emit(Event::Cited { lines, occasion });
            return true;
        }
        match self
            .setup
            .in_role(Role::Steward)
            .map(|member| member.handle.clone())
        {
            Some(steward) => self.try_turn(&steward, Purpose::Cite),
            None => self.cited(""),
        }
        self.citation.is_some()
    }

    pub(super) fn cited(&mut self, answer: &str) {
        let lines = self.guide.verified(answer);
        if lines.is_empty() {
            let paths = self
                .guide
                .long()
                .iter()
                .map(|file| file.path.clone())
                .collect();
            self.notice(Notice::RulesCut { paths });
        }
        let occasion = self.citation_key();
        self.emit(Event::Cited { lines, occasion });
    }

    /// The key under which a citation is kept: the long rule files, and the goal without what the
    /// user has added to it since.
    fn citation_key(&self) -> String {
        let goal = self.memory.goal.split("\n\n").next();
        let text = serde_json::json!([self.guide.long(), goal]).to_string();
        format!("{:016x}", stable_hash(&text))
    }

    /// Whether none is left to describe.
    pub(super) fn describe_pictures(&mut self) -> bool {
        let interprets = |member: &&Member| member.role == Role::Interpreter && member.sees_images;
        let interpreter = self
            .setup
            .members
            .iter()
            .find(interprets)
            .map(|it| it.handle.clone());
        for place in 0..self.memory.pictures.len() {
            match &interpreter {
                _ if !self.memory.pictures[place].pending => {}
                Some(agent) => self.try_turn(agent, Purpose::Describe(place)),
                None => self.described(place, None),
            }
        }
        !self.memory.pictures.iter().any(|picture| picture.pending)
    }

    pub(super) fn described(&mut self, place: usize, words: Option<String>) {
        if let (None, Some(picture)) = (&words, self.memory.pictures.get(place)) {
            let blind = self
                .setup
                .members
                .iter()
                .filter(|member| !member.sees_images);
            self.notice(Notice::ImageUnseen {
                image: picture.image.name.clone(),
                agents: blind.map(|member| member.name.clone()).collect(),
            });
        }
        let description = words.map(|words| brief::clip(&words, DESCRIPTION_CHARS));
        self.emit(Event::Described { place, description });
    }
}

//! The user's files and images, which are put into words for agents who cannot see them.

use convene_protocol::{Attachment, Handle, Notice, Role, text::fenced};

use super::{Note, Picture};
use crate::{
    Attached, Event, Member, Purpose, Run,
    brief::{Brief, clip},
    rules::Rules,
    shipment::material::CAUTION,
    turn::OpenTurn,
};

const DESCRIPTION_CHARS: usize = 8_000;
/// How many of the user's latest images a fresh session is given.
const RECENT_PICTURES: usize = 4;

/// How much a brief quotes of a file that is whole on the board, or for an agent that has no board to read.
const EXCERPT_CHARS: usize = 6_000;

const WITHOUT_BOARD_CHARS: usize = 100_000;

pub(crate) const DESCRIBE: &str = "Describe the attached image for teammates who cannot see it, so that they can \
work on the goal from your words alone. Copy all text in it exactly.";

impl Run {
    /// The places of the user's images that a turn is shown, or told of.
    pub(crate) fn pictures_for(&self, purpose: &Purpose, notes: &[Note]) -> Vec<usize> {
        let count = self.conversation.pictures.len();
        let recent = count.saturating_sub(RECENT_PICTURES)..count;
        match purpose {
            Purpose::Describe(place) => vec![*place],
            Purpose::Execute(_) => recent.collect(),
            Purpose::Fix(task) if self.task_is(task, |it| it.attempt.is_fresh) => recent.collect(),
            Purpose::Roundtable if self.table.iter().all(|table| table.round() == 1) => {
                recent.collect()
            }
            _ => Vec::from_iter(notes.iter().filter_map(|note| match note {
                Note::Picture { place } => Some(*place),
                _ => None,
            })),
        }
    }

    pub(crate) fn images_for(&self, open: &OpenTurn, member: &Member) -> Vec<Attachment> {
        let purpose = &open.turn.purpose;
        if !member.sees_images || open.turn.repairs > 0 {
            return Vec::new();
        }
        let places = self.pictures_for(purpose, &open.notes).into_iter();
        let pictures = places.filter_map(|place| self.conversation.pictures.get(place));
        let reviewed = match purpose {
            Purpose::Review(task) if member.role == Role::Designer => self.task(task),
            _ => None,
        };
        let pages = reviewed.map_or(&[][..], |it| &it.attempt.candidate.screenshots);
        let pages = pages.iter().map(|it| &it.image);
        pictures.map(|it| &it.image).chain(pages).cloned().collect()
    }
}

impl Rules<'_> {
    pub fn attach(&mut self, to: &[Handle], attachments: &[Attached]) {
        for attached in attachments {
            let note = if attached.attachment.image_type.is_some() {
                self.picture(attached)
            } else {
                let on_board = self.setup.team.is_some().then(|| {
                    self.keep_on_board(None, &attached.attachment.name, attached.text.clone())
                });
                Note::App {
                    text: attachment_note(attached, on_board.as_deref()),
                }
            };
            self.post(to.to_vec(), note);
        }
    }

    fn picture(&mut self, attached: &Attached) -> Note {
        let place = self.conversation.pictures.len();
        let pending = self.setup.members.iter().any(|member| !member.sees_images);
        let picture = Picture {
            image: attached.attachment.clone(),
            pending,
            description: None,
        };
        self.emit(Event::ImageAttached { picture });
        Note::Picture { place }
    }

    /// Whether none is left to describe.
    pub fn describe_pictures(&mut self) -> bool {
        let interprets = |member: &Member| member.role == Role::Interpreter && member.sees_images;
        let interpreter = self.setup.find(interprets).map(|it| it.handle.clone());
        for place in 0..self.conversation.pictures.len() {
            match &interpreter {
                _ if !self.conversation.pictures[place].pending => {}
                Some(agent) => self.try_turn(agent, Purpose::Describe(place)),
                None => self.described(place, None),
            }
        }
        !self.conversation.pictures.iter().any(|it| it.pending)
    }

    pub fn described(&mut self, place: usize, words: Option<String>) {
        if let (None, Some(picture)) = (&words, self.conversation.pictures.get(place)) {
            let blind = self.setup.members.iter().filter(|it| !it.sees_images);
            self.notice(Notice::ImageUnseen {
                image: picture.image.name.clone(),
                agents: blind.map(|member| member.name.clone()).collect(),
            });
        }
        let description = words.map(|words| clip(&words, DESCRIPTION_CHARS));
        self.emit(Event::Described { place, description });
    }
}

pub(crate) fn attachment_note(attached: &Attached, on_board: Option<&str>) -> String {
    let limit = on_board.map_or(WITHOUT_BOARD_CHARS, |_| EXCERPT_CHARS);
    let place = on_board.map(|name| format!(", which is whole on the board as {name}"));
    let lead = match attached.is_foreign {
        true => format!("{CAUTION}\nThe user's message points to"),
        false => "The user attached".to_owned(),
    };
    let (name, text) = (&attached.attachment.name, clip(&attached.text, limit));
    let place = place.unwrap_or_default();
    format!("{lead} {name}{place}:\n{}", fenced(&text))
}

pub(crate) fn pictures(brief: &mut Brief, run: &Run, agent: &Handle, purpose: &Purpose) {
    let sees = run.setup.is(agent, |member| member.sees_images);
    let notes = if purpose.takes_inbox() {
        run.conversation.inbox(agent)
    } else {
        &[]
    };
    let places = run.pictures_for(purpose, notes).into_iter();
    for picture in places.filter_map(|at| run.conversation.pictures.get(at)) {
        let title = format!("The user's image {}", picture.image.name);
        match &picture.description {
            _ if sees => brief.section(&title, "It is attached."),
            Some(words) => {
                brief.section(&format!("{title}, as the interpreter describes it"), words)
            }
            None => brief.section(&title, "You cannot see it. Say so if that matters."),
        }
    }
}

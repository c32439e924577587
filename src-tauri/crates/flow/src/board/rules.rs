//! Putting files on the board.

use convene_protocol::{BoardFile, Handle, TurnId};

use super::{BoardEntry, Subject};
use crate::{BoardFileText, Event, Turn, board, rules::Rules};

impl Rules<'_> {
    /// The result is for the model to read.
    pub fn board_write(
        &mut self,
        turn: &Turn,
        topic: &str,
        text: String,
    ) -> Result<String, String> {
        board::check_length(&text)?;
        let name = self.write_for(turn, topic, text);
        Ok(format!(
            "Written to the board as {name}. It is frozen when your turn ends."
        ))
    }

    /// The turn can write it again for as long as it is open.
    pub fn write_for(&mut self, turn: &Turn, topic: &str, text: String) -> String {
        let subject = Subject {
            task: turn.purpose.task().cloned(),
            ..self.subject(Some(&turn.agent), topic)
        };
        let open = self.open_turn(&turn.id).map(|_| turn.id.clone());
        self.put_on_board(subject, Some(turn.agent.clone()), open, text)
    }

    /// Writes a file in an agent's name, or with none, in the user's. It is frozen at once.
    pub fn keep_on_board(&mut self, author: Option<&Handle>, topic: &str, text: String) -> String {
        self.put_on_board(self.subject(author, topic), author.cloned(), None, text)
    }

    pub fn keep_anonymously(&mut self, author: &Handle, topic: &str, text: String) {
        let subject = Subject {
            role: "participant".to_owned(),
            ..self.subject(Some(author), topic)
        };
        self.put_on_board(subject, None, None, text);
    }

    fn subject(&self, author: Option<&Handle>, topic: &str) -> Subject {
        let member = author.and_then(|author| self.setup.member(author));
        Subject {
            author: author.cloned(),
            task: None,
            role: member.map_or("user", |it| it.role.into()).to_owned(),
            topic: board::slug(topic),
        }
    }

    fn put_on_board(
        &mut self,
        subject: Subject,
        owner: Option<Handle>,
        turn: Option<TurnId>,
        text: String,
    ) -> String {
        let (name, number, revision) = self.conversation.board.place(&subject);
        let file = BoardFile {
            name: name.clone(),
            run: self.setup.id.clone(),
            owner,
            task: subject.task.clone(),
            frozen: turn.is_none(),
        };
        let entry = BoardEntry {
            file,
            subject,
            number,
            revision,
            turn,
        };
        self.emit(Event::BoardFileAdded { entry });
        self.commit.board_files.push(BoardFileText {
            name: name.clone(),
            text,
        });
        name
    }
}

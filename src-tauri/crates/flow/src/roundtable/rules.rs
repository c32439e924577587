//! A roundtable, from its first blind round to the controller's synthesis.

use convene_protocol::{
    AppError, Error, Handle, MessageBody, Notice, Result, RoundtableSettings, Usage, count,
};

use super::{Table, TableEvent, View};
use crate::{Event, Member, Purpose, Run, Turn, rules::Rules, stage::Stage};

impl Rules<'_> {
    /// Those that the topic names take the place of the settings' participants.
    pub fn lay_table(
        &self,
        topic: String,
        named: &[Handle],
        settings: &RoundtableSettings,
    ) -> Result<Table> {
        super::check(settings)?;
        let is_chosen = |member: &Member| match (named, &settings.participants[..]) {
            _ if member.handle == self.setup.controller => false,
            ([], []) => true,
            ([], chosen) => chosen.contains(&member.id),
            _ => named.contains(&member.handle),
        };
        let participants = self.setup.handles_of(is_chosen);
        if participants.is_empty() {
            return Err(AppError::NoParticipants.into());
        }
        Ok(Table {
            topic,
            material: Vec::new(),
            participants,
            settings: settings.clone(),
            rounds: Vec::new(),
            synthesis: None,
            by_controller: false,
        })
    }

    /// Begins a roundtable, which with no `topic` is about the goal.
    pub fn call_table(&mut self, topic: Option<String>) {
        let topic = topic.unwrap_or_else(|| self.conversation.goal.clone());
        match self.lay_table(topic, &[], &self.setup.settings.roundtable) {
            Ok(table) => self.open_table(Table {
                by_controller: true,
                ..table
            }),
            Err(error) => {
                self.show_failure(None, None, &error);
                self.enter(Stage::Resting { suggested: true });
            }
        }
    }

    pub fn open_table(&mut self, table: Table) {
        let due = table.participants.clone();
        self.emit(Event::TableSet {
            table: Box::new(table),
        });
        self.at_table(TableEvent::RoundBegun { due });
        self.enter(Stage::Roundtable);
    }

    pub fn advance_table(&mut self) {
        let Some(table) = self.table.clone() else {
            return;
        };
        let (Some(first), Some(latest)) = (table.rounds.first(), table.rounds.last()) else {
            return;
        };
        if !self.ask_each(&latest.due, Purpose::Roundtable) {
            return;
        }
        let (round, falls_short) = (table.round(), latest.views.len() < table.views_needed());
        if falls_short && round == 1 {
            let (views, needed) = (count(latest.views.len()), count(table.views_needed()));
            return self.halt_for(AppError::TooFewViews { views, needed }.into());
        }
        // Only now, so that nobody reads another's view before giving their own.
        for View { agent, text, .. } in latest.views.iter().cloned() {
            match table.settings.anonymous {
                true => self.keep_anonymously(&agent, &table.topic, text),
                false => drop(self.keep_on_board(Some(&agent), &table.topic, text)),
            }
        }
        if falls_short {
            self.notice(Notice::RoundFellShort { round });
        } else if round < table.settings.rounds {
            if !latest.views.iter().all(|view| view.changed == Some(false)) {
                let mut due = table.participants.clone();
                due.retain(|agent| {
                    !table.settings.survivors_only || first.view_of(agent).is_some()
                });
                return self.at_table(TableEvent::RoundBegun { due });
            }
            self.notice(Notice::PositionsUnchanged { round });
        }
        self.enter(Stage::Synthesis);
    }

    /// Asks again those whose failure left the first round short.
    pub fn recall_participants(&mut self) {
        if let (Some(table), Stage::Roundtable) = (&self.table, &self.stage)
            && !self.turns.any_for(&Purpose::Roundtable)
            && let [round] = &table.rounds[..]
        {
            let mut due = table.participants.clone();
            due.retain(|agent| round.view_of(agent).is_none());
            self.at_table(TableEvent::Recalled { due });
        }
    }

    pub fn give_view(&mut self, turn: &Turn, text: String, changed: Option<bool>, usage: Usage) {
        // In the first round there is no position yet that could have changed.
        let changed = changed.filter(|_| self.table.iter().any(|table| table.round() > 1));
        self.show_view(turn, Ok(text.clone()), changed, usage);
        let view = View {
            agent: turn.agent.clone(),
            text,
            changed,
        };
        self.at_table(TableEvent::ViewGiven { view });
    }

    pub fn miss_view(&mut self, turn: &Turn, error: Error) {
        self.show_view(turn, Err(error), None, Usage::default());
    }

    pub fn sum_up_table(&mut self, synthesis: String) {
        let controller = self.setup.controller.clone();
        self.keep_on_board(Some(&controller), "synthesis", synthesis.clone());
        self.at_table(TableEvent::SummedUp { synthesis });
        match self.table.as_ref().is_some_and(|it| it.by_controller) && !self.user_has_more() {
            true => self.enter(Stage::Resting { suggested: true }),
            false => self.rest(),
        }
    }

    fn show_view(
        &mut self,
        turn: &Turn,
        text: Result<String>,
        changed: Option<bool>,
        usage: Usage,
    ) {
        let (Some(table), Some(member)) = (&self.table, self.setup.member(&turn.agent)) else {
            return;
        };
        self.show(MessageBody::View {
            turn: turn.id.clone(),
            speaker: self.setup.speaker(&turn.agent),
            round: table.round(),
            session: self.session_of(member, &turn.purpose),
            error: text.as_ref().err().cloned(),
            text: text.unwrap_or_default(),
            changed,
            usage,
        });
    }

    fn at_table(&mut self, event: TableEvent) {
        self.emit(Event::Table { event });
    }
}

impl Run {
    /// The message with which the next run plans what the roundtable concluded.
    pub fn adoption(&self) -> Option<String> {
        let table = self.table.as_ref()?;
        let (topic, synthesis) = (&table.topic, table.synthesis.as_ref()?);
        let is_offered = !table.by_controller && self.is_at_rest() && self.tasks.is_empty();
        is_offered.then(|| format!("/plan {topic}\n\n{synthesis}"))
    }
}

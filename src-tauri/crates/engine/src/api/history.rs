//! Looking back: earlier runs, their turns, search and export.

use convene_flow::{Run, query::Query};
use convene_protocol::{
    AppError, BoardFile, ChatId, DocumentPlace, ExportFormat, Hit, Message, MessageBody, Result,
    RunCard, RunId, Timeline, TurnRecord,
    command::{
        ChatBoard, ChatExport, GetRunTimeline, GetRunTurn, RunDocument, RunExport, RunHistory,
        Search, TeamRuns,
    },
};
use convene_store::{Found, Page};
use std::iter::repeat;

use super::{conversations::title, write_file};
use crate::{
    Engine, blocking, internal,
    record::{ChatRecord, Deliverable, Record},
};

impl Engine {
    pub async fn team_runs(&self, TeamRuns { id, skip, limit }: TeamRuns) -> Result<Vec<RunCard>> {
        let runs = self.store().runs_of_team(&self.data.team(&id)?.id)?;
        let card = |run: RunId| {
            let view = self.runs.view(&*self.runs.driver(&run)?)?;
            Ok(RunCard {
                title: title(self.store().messages_of_run(&run, Page::After(0), 1)?.pop()),
                run,
                chat: view.chat,
                status: view.status,
                result: view.result,
                usage: view.usage,
                started_at: view.started_at,
            })
        };
        let page = runs.into_iter().skip(skip as usize).take(limit as usize);
        page.map(card).collect()
    }

    pub async fn run_history(&self, request: RunHistory) -> Result<Vec<Message>> {
        let (run, page) = (&request.run, Page::of(request.after, request.before));
        self.store().messages_of_run(run, page, request.limit)
    }

    pub async fn run_timeline(&self, GetRunTimeline { run }: GetRunTimeline) -> Result<Timeline> {
        self.runs.driver(&run)?.observe(Run::timeline)
    }

    pub async fn run_turn(&self, GetRunTurn { run, turn }: GetRunTurn) -> Result<TurnRecord> {
        let span = self.runs.read(&run, |run| run.span_of(&turn).cloned())?;
        let span = span.ok_or(AppError::MessageNotFound)?;
        let mut record = TurnRecord {
            speaker: span.speaker,
            kind: span.kind,
            task: span.task,
            session: self.store().session_of(&run, &turn)?,
            earlier_turns: 0,
            system: None,
            tools: Vec::new(),
            entries: Vec::new(),
            models: Vec::new(),
            usage: self.store().usage(&run, Some(&turn))?.unwrap_or_default(),
        };
        if let Some(session) = &record.session {
            let steps = self.store().steps(session)?.into_iter();
            let steps: Vec<_> = steps.map(|step| (step.turn, step.body)).collect();
            convene_agent::recount(&mut record, &turn, &steps, convene_tools::describe)?;
        }
        Ok(record)
    }

    pub async fn run_export(&self, request: RunExport) -> Result<()> {
        let record = self.record(&request.run)?;
        let text = match request.format {
            ExportFormat::Markdown => record.markdown((self.translations)(request.language)),
            ExportFormat::Json => serde_json::to_string_pretty(&record).map_err(internal)? + "\n",
        };
        write_file(self.data.typed_path(&request.path), text).await
    }

    fn record(&self, run: &RunId) -> Result<Record> {
        let driver = self.runs.driver(run)?;
        Ok(Record {
            run: self.runs.view(&driver)?,
            timeline: driver.observe(Run::timeline)?,
            messages: self.store().all_of_run(run)?,
        })
    }

    pub async fn chat_export(&self, request: ChatExport) -> Result<()> {
        let chat = request.chat;
        let runs = self.store().runs_of_chat(&chat)?;
        let runs = runs.iter().map(|run| self.record(run));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        runs.sort_by_key(|record| record.messages.first().map(|it| it.seq));
        let whole = ChatRecord {
            conversation: self.conversation_card(self.data.chat(&chat)?)?,
            deliverables: self.deliverables(&chat, &runs).await?,
            runs,
        };
        let text = match request.format {
            ExportFormat::Markdown => whole.markdown((self.translations)(request.language)),
            ExportFormat::Json => serde_json::to_string_pretty(&whole).map_err(internal)? + "\n",
        };
        write_file(self.data.typed_path(&request.path), text).await
    }

    /// The files on its boards, and the documents of its results.
    async fn deliverables(&self, chat: &ChatId, runs: &[Record]) -> Result<Vec<Deliverable>> {
        let mut found = Vec::new();
        let board = self.chat_board(ChatBoard { chat: chat.clone() }).await?;
        for BoardFile { run, name, .. } in board.files {
            let text = self.data.boards.read(&run, &name);
            found.push(Deliverable::new(DocumentPlace::Board, name, text));
        }
        // A run that has only just begun has no files yet.
        let mut latest = None;
        for run in self.store().runs_of_chat(chat)?.iter().rev() {
            if self.runs.read(run, |run| run.result().is_some())? {
                latest = runs.iter().map(|it| &it.run).find(|it| it.id == *run);
                break;
            }
        }
        for (run, name) in latest
            .iter()
            .flat_map(|it| repeat(&it.id).zip(&it.documents))
        {
            let (run, path) = (run.clone(), name.clone());
            let document = self.run_document(RunDocument { run, path }).await;
            let text = document.map(|it| it.text);
            found.push(Deliverable::new(DocumentPlace::Result, name.clone(), text));
        }
        Ok(found)
    }

    pub async fn search(&self, request: Search) -> Result<Vec<Hit>> {
        let Some(query) = Query::new(&request.query) else {
            return Ok(Vec::new());
        };
        let (data, before, limit) = (self.data.clone(), request.before, request.limit as usize);
        blocking(move || {
            let hit = |found: Found| {
                let Message { seq, run, at, body } = found.message;
                Some(Hit {
                    excerpt: query.excerpt(&body)?,
                    speaker: body.speaker().cloned(),
                    report: matches!(body, MessageBody::Report { .. }),
                    chat: found.chat,
                    place: found.place,
                    name: found.name,
                    seq,
                    run,
                    at,
                })
            };
            let may_match = |json: &str| query.may_match(json);
            data.store.search(may_match, before, limit, hit)
        })
        .await
    }
}

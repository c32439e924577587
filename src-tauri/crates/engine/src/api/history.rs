//! Looking back: earlier runs, their turns, search and export.

use convene_config::team_file::from_home;
use convene_flow::{Run, query::Query};
use convene_protocol::{
    AppError, BoardFile, ChatId, DocumentPlace, ExportFormat, Hit, Message, MessageBody, Result,
    RunCard, RunId, RunView, Timeline, TurnRecord, TurnSpan,
    command::{
        ChatBoard, ChatExport, GetRunTimeline, GetRunTurn, RunDocument, RunExport, RunHistory,
        Search, TeamRuns,
    },
};
use convene_store::{Found, Page};

use super::{conversations::title, write_file};
use crate::{
    Engine, blocking, internal,
    record::{ChatRecord, Deliverable, Record},
};

impl Engine {
    pub async fn team_runs(&self, TeamRuns { id, skip, limit }: TeamRuns) -> Result<Vec<RunCard>> {
        let runs = self
            .data
            .store
            .runs_of_team(&self.data.team(&id)?.id)?
            .into_iter();
        let card = |run: RunId| {
            let view = self.runs.view(&*self.runs.driver(&run)?)?;
            Ok(RunCard {
                title: self.title_of(&run)?,
                run,
                chat: view.chat,
                status: view.status,
                result: view.result,
                usage: view.usage,
                started_at: view.started_at,
            })
        };
        runs.skip(skip as usize)
            .take(limit as usize)
            .map(card)
            .collect()
    }

    pub(super) fn title_of(&self, run: &RunId) -> Result<String> {
        Ok(title(
            self.data
                .store
                .messages_of_run(run, Page::After(0), 1)?
                .pop(),
        ))
    }

    pub async fn run_history(&self, request: RunHistory) -> Result<Vec<Message>> {
        let RunHistory {
            run,
            after,
            before,
            limit,
        } = request;
        let page = after.map_or(Page::Before(before), Page::After);
        self.data.store.messages_of_run(&run, page, limit)
    }

    pub async fn run_timeline(&self, GetRunTimeline { run }: GetRunTimeline) -> Result<Timeline> {
        self.runs.driver(&run)?.observe(Run::timeline)
    }

    pub async fn run_turn(&self, GetRunTurn { run, turn }: GetRunTurn) -> Result<TurnRecord> {
        let span = self.runs.read(&run, |run| run.span_of(&turn).cloned())?;
        let TurnSpan {
            speaker,
            kind,
            task,
            ..
        } = span.ok_or(AppError::MessageNotFound)?;
        let mut record = TurnRecord {
            speaker,
            kind,
            task,
            session: self.data.store.session_of(&run, &turn)?,
            earlier_turns: 0,
            system: None,
            tools: Vec::new(),
            entries: Vec::new(),
            models: Vec::new(),
            usage: self
                .data
                .store
                .usage(&run, Some(&turn))?
                .unwrap_or_default(),
        };
        if let Some(session) = &record.session {
            let steps = self.data.store.steps(session)?.into_iter();
            let steps: Vec<_> = steps.map(|step| (step.turn, step.body)).collect();
            convene_agent::recount(&mut record, &turn, &steps, convene_tools::describe)?;
        }
        Ok(record)
    }

    pub async fn run_export(&self, request: RunExport) -> Result<()> {
        let RunExport {
            run,
            format,
            path,
            language,
        } = request;
        let record = self.record(&run)?;
        let text = match format {
            ExportFormat::Markdown => record.markdown((self.translations)(language)),
            ExportFormat::Json => serde_json::to_string_pretty(&record).map_err(internal)? + "\n",
        };
        write_file(from_home(&path, self.data.user_home()), text).await
    }

    fn record(&self, run: &RunId) -> Result<Record> {
        let driver = self.runs.driver(run)?;
        Ok(Record {
            run: self.runs.view(&driver)?,
            timeline: driver.observe(Run::timeline)?,
            messages: self
                .data
                .store
                .messages_of_run(run, Page::After(0), u32::MAX)?,
        })
    }

    pub async fn chat_export(&self, request: ChatExport) -> Result<()> {
        let ChatExport {
            chat,
            format,
            path,
            language,
        } = request;
        let runs = self.data.store.runs_of_chat(&chat)?;
        let mut runs = runs
            .iter()
            .map(|run| self.record(run))
            .collect::<Result<Vec<_>>>()?;
        runs.sort_by_key(|record| record.messages.first().map(|it| it.seq));
        let whole = ChatRecord {
            conversation: self.conversation_card(self.data.chat(&chat)?)?,
            deliverables: self.deliverables(&chat, &runs).await?,
            runs,
        };
        let text = match format {
            ExportFormat::Markdown => whole.markdown((self.translations)(language)),
            ExportFormat::Json => serde_json::to_string_pretty(&whole).map_err(internal)? + "\n",
        };
        write_file(from_home(&path, self.data.user_home()), text).await
    }

    /// The files on its boards, and the documents of its results.
    async fn deliverables(&self, chat: &ChatId, runs: &[Record]) -> Result<Vec<Deliverable>> {
        let mut found = Vec::new();
        for BoardFile { run, name, .. } in self
            .chat_board(ChatBoard { chat: chat.clone() })
            .await?
            .files
        {
            let text = self.data.boards.read(&run, &name);
            found.push(Deliverable::new(DocumentPlace::Board, name, text));
        }
        // A run that has only just begun has no files yet.
        let mut latest = None;
        for run in self.data.store.runs_of_chat(chat)?.iter().rev() {
            if self.runs.read(run, |run| run.result().is_some())? {
                latest = runs.iter().map(|it| &it.run).find(|it| it.id == *run);
                break;
            }
        }
        let Some(RunView {
            id: run, documents, ..
        }) = latest
        else {
            return Ok(found);
        };
        for path in documents {
            let document = self
                .run_document(RunDocument {
                    run: run.clone(),
                    path: path.clone(),
                })
                .await;
            found.push(Deliverable::new(
                DocumentPlace::Result,
                path.clone(),
                document.map(|it| it.text),
            ));
        }
        Ok(found)
    }

    pub async fn search(
        &self,
        Search {
            query,
            before,
            limit,
        }: Search,
    ) -> Result<Vec<Hit>> {
        let Some(query) = Query::new(&query) else {
            return Ok(Vec::new());
        };
        let engine = self.clone();
        blocking(move || {
            let hit = |Found {
                           message,
                           chat,
                           place,
                           name,
                       }| {
                Some(Hit {
                    excerpt: query.excerpt(&message.body)?,
                    speaker: message.body.speaker().cloned(),
                    report: matches!(message.body, MessageBody::Report { .. }),
                    seq: message.seq,
                    run: message.run,
                    at: message.at,
                    chat,
                    place,
                    name,
                })
            };
            engine
                .data
                .store
                .search(|json| query.may_match(json), before, limit as usize, hit)
        })
        .await
    }
}

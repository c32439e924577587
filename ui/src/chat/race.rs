//! A race: how each attempt does on the others' tests, their diffs side by side, and the user's pick.

use convene_protocol::{
    CrossResult, DiffFile, DiffLine, DiffScope, Race, RaceEntry, Remedy, RunId, TaskId, TaskState,
    command::{RunDiff, RunFiles, RunRemedy},
};
use leptos::prelude::*;

use super::{Chat, tools::diff_lines};
use crate::{
    bridge::call,
    components::{Button, Dialog, Fold, Problem, line_counts},
    format,
    operation::Operation,
    status::{self, Tone},
    words::{list, words},
};

/// How many files of each attempt are open at first.
const OPEN_FILES: usize = 5;

#[component]
pub fn RaceCard(chat: Chat, run: RunId, race: Race) -> impl IntoView {
    let Race {
        task,
        entries,
        winner,
    } = race;
    let (own_run, own_task, own_winner) = (run.clone(), task.clone(), winner.clone());
    // After a pick, the card that tells of it has the buttons.
    let can_pick = chat.part(move |latest| {
        let task = latest
            .tasks
            .iter()
            .find(|it| it.task.id == own_task && it.can_pick);
        let is_current = task
            .and_then(|it| it.race.as_ref())
            .is_some_and(|it| it.winner == own_winner);
        chat.can_act() && latest.id == own_run && !latest.driven_elsewhere && is_current
    });
    let name = winner.as_ref().map(|it| chat.name(&it.agent));
    let outcome = words().race_outcome(name.as_deref().zip(winner.as_ref().map(|it| it.by)));
    let (comparing, picking) = (RwSignal::new(false), Operation::default());
    let run = StoredValue::new(run);
    let winner = StoredValue::new(winner.map(|it| it.agent));

    let standing = move |entry: &RaceEntry| {
        let request = RunRemedy {
            run: run.get_value(),
            task: entry.id.planned(),
            remedy: Remedy::Pick {
                agent: entry.agent.clone(),
            },
        };
        let (request, has_succeeded) = (StoredValue::new(request), entry.state.succeeded());
        let pick = move || {
            comparing.set(false);
            picking.send(request.get_value());
        };
        match winner.read_value().as_ref() == Some(&entry.agent) {
            true => Tone::Neutral.says(t!("reports.winner")).tag().into_any(),
            false => view! {
                <Show when=move || has_succeeded && can_pick.get()>
                    <Button label=t!("reports.pick") test="pick" class="small" disabled=picking.busy on_press=pick />
                </Show>
            }
            .into_any(),
        }
    };
    let row = |entry: &RaceEntry| {
        let findings = entry
            .findings
            .map(|count| t!("reports.finding_count", count = count));
        let about = format::caption([
            Some(t!("reports.changed_lines", count = entry.lines)),
            findings,
        ]);
        view! {
            <tr data-test="entry" data-agent=entry.agent.to_string()>
                <th scope="row">
                    <div class="row wrap"><b>{chat.name(&entry.agent)}</b> {status::of_state(entry.state).tag()}</div>
                    <small>{about}</small>
                </th>
                {entry.tests.iter().map(cell).collect_view()}
                <td>{standing(entry)}</td>
            </tr>
        }
    };
    let heading = |entry: &RaceEntry| view! { <th scope="col">{t!("reports.tests_of", name = chat.name(&entry.agent))}</th> };
    let headings = entries.iter().map(heading).collect_view();
    let rows = entries.iter().map(row).collect_view();
    let column = move |entry: &RaceEntry| {
        view! {
            <section class="stack tight" data-test="attempt" data-agent=entry.agent.to_string()>
                <div class="row"><b class="grow">{chat.name(&entry.agent)}</b> {standing(entry)}</div>
                <Attempt run=run.get_value() task=entry.id.clone() />
            </section>
        }
    };
    view! {
        <article class="card stack tight indented" data-test="race" data-task=task.to_string()>
            <div class="row wrap">
                <b class="grow"><span class="muted">{task.to_string()}</span> " " {outcome}</b>
                <Button label=t!("reports.compare") test="compare" class="small" on_press=move || comparing.set(true) />
            </div>
            <div class="race-grid" tabindex="0" role="group" aria-label=t!("reports.race")>
                <table>
                    <thead>
                        <tr>
                            <th scope="col">{t!("reports.attempt")}</th>
                            {headings}
                            <th scope="col"><span class="visually-hidden">{t!("reports.winner")}</span></th>
                        </tr>
                    </thead>
                    <tbody>{rows}</tbody>
                </table>
            </div>
            <Problem error=picking.error />
            <Dialog open=comparing title=t!("reports.race") test="attempts" class="widest">
                <div class="attempts">{entries.iter().map(column).collect_view()}</div>
            </Dialog>
        </article>
    }
}

fn cell(cell: &Option<CrossResult>) -> impl IntoView + use<> {
    let text = cell
        .as_ref()
        .map_or_else(|| t!("reports.not_compared"), |it| words().cross_result(it));
    let failed = cell
        .as_ref()
        .map(|it| list(&it.failed))
        .filter(|it| !it.is_empty());
    let hint = cell
        .as_ref()
        .filter(|it| it.unfit > 0)
        .map(|_| t!("reports.unfit_hint"));
    view! {
        <td data-test="cell" title=hint>
            <span class:bad=failed.is_some()>{text}</span>
            {failed.map(|names| view! { <code class="clip" title=names.clone()>{names.clone()}</code> })}
        </td>
    }
}

#[component]
fn Attempt(run: RunId, task: TaskId) -> impl IntoView {
    let request = StoredValue::new(RunFiles {
        run,
        scope: DiffScope::Task { task },
    });
    let files = LocalResource::new(move || call(request.get_value()));
    let file = move |(place, DiffFile { change, from, .. }): (usize, DiffFile)| {
        let RunFiles { run, scope } = request.get_value();
        let request = RunDiff {
            run,
            scope,
            path: change.path.clone(),
            from,
        };
        let summary = move || view! { <code class="grow clip">{change.path.clone()}</code> {line_counts(std::slice::from_ref(&change))} };
        view! { <Fold test="show-file" summary open={place < OPEN_FILES}><Lines request=request.clone() /></Fold> }
    };
    move || {
        Some(match files.get()? {
            Ok(found) if found.files.is_empty() => {
                view! { <small>{t!("reports.no_files")}</small> }.into_any()
            }
            Ok(found) => found
                .files
                .into_iter()
                .enumerate()
                .map(file)
                .collect_view()
                .into_any(),
            Err(error) => view! { <Problem error=Some(error) /> }.into_any(),
        })
    }
}

#[component]
fn Lines(request: RunDiff) -> impl IntoView {
    let diff = LocalResource::new(move || call(request.clone()));
    let signed = |DiffLine { old, new, text }: &DiffLine| match (old, new) {
        (None, _) => format!("+{text}"),
        (_, None) => format!("-{text}"),
        _ => format!(" {text}"),
    };
    move || {
        Some(match diff.get()? {
            Ok(diff) => {
                let hunks = diff
                    .hunks
                    .iter()
                    .map(|hunk| Vec::from_iter(hunk.lines.iter().map(signed)).join("\n"));
                let text =
                    Vec::from_iter(hunks.chain(diff.clipped.then(|| "…".to_owned()))).join("\n…\n");
                diff_lines(&diff.file.path, &text).into_any()
            }
            Err(error) => view! { <Problem error=Some(error) /> }.into_any(),
        })
    }
}

/// A race that is under way, in which the user need not wait for every entry.
#[component]
pub fn Entries(chat: Chat, race: Race, can_steer: Memo<bool>) -> impl IntoView {
    let skipping = Operation::toasting();
    let entry = move |RaceEntry {
                          id, agent, state, ..
                      }| {
        let id = StoredValue::new(id);
        let skip = move || {
            skipping.send(RunRemedy {
                run: chat.run_id(),
                task: id.get_value(),
                remedy: Remedy::Skip,
            })
        };
        view! {
            <div class="row" data-test="racer" data-agent=agent.to_string()>
                <span class="grow clip">{chat.name(&agent)}</span>
                {status::of_state(state).tag()}
                <Show when=move || state == TaskState::Running && can_steer.get()>
                    <Button label=t!("chat.skip") test="skip-entry" class="small" disabled=skipping.busy on_press=skip />
                </Show>
            </div>
        }
    };
    race.entries.into_iter().map(entry).collect_view()
}

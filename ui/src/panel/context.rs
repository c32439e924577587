//! What every member is told, and the user's edit of it.

use convene_protocol::{ContextEdit, MemberView, TeamContext, command::RunEditContext};
use leptos::prelude::*;

use crate::{
    app::{App, role_name},
    bridge::call,
    chat::Chat,
    components::{Button, Form, Problem, Submit, TextArea, TextKind, codes, points},
    format,
    operation::Operation,
    status::{self, Status},
    words::named,
};

#[component]
pub fn Context(chat: Chat) -> impl IntoView {
    let shared = chat.part(|run| Some((run.context.clone(), run.off_limits.clone())));
    // The context holds these two as codes, for agents and scripts.
    let standing = chat.part(|run| Some(status::of_run(Some(&run.status))));
    let app = App::get();
    let roles = chat.part(move |run| {
        let role = |member: &MemberView| {
            let agent = app.agent(&member.id);
            let role = agent.map_or_else(
                || named("agents.role_", member.role),
                |it| role_name(&it.agent.settings),
            );
            format::caption([Some(format!("@{}", member.handle)), Some(role)])
        };
        run.members.iter().map(role).collect::<Vec<_>>()
    });
    let editing = RwSignal::new(false);
    let reading = move || {
        let Some((context, off_limits)) = shared.get() else {
            return view! { <p class="empty">{t!("teams.no_context")}</p> }.into_any();
        };
        let text = |heading: String, text: &str| {
            format::filled(text).map(|text| {
                view! {
                    <div class="points"><h3>{heading}</h3> <p class="typed">{text}</p></div>
                }
            })
        };
        let paths = |heading: String, paths: &[String]| {
            (!paths.is_empty())
                .then(|| view! { <div class="points"><h3>{heading}</h3> {codes(paths)}</div> })
        };
        view! {
            <div class="row">
                <small class="grow">{t!("teams.context_hint")}</small>
                <Button
                    label=t!("common.edit")
                    test="edit-context"
                    class="small"
                    on_press=move || editing.set(true)
                />
            </div>
            <div class="card stack" data-test="context">
                {text(t!("teams.goal"), &context.goal)}
                <div class="row">
                    <h3>{t!("teams.status")}</h3>
                    {move || standing.get().map(Status::tag)}
                </div>
                {points(t!("teams.decisions"), &context.decisions)}
                {points(t!("teams.open_questions"), &context.open_questions)}
                {paths(t!("plan.off_limits"), &off_limits)}
                {points(t!("teams.plan"), &context.plan)}
                {points(t!("teams.roles"), &roles.read())}
                {paths(t!("teams.artifacts"), &context.artifacts)}
            </div>
        }
        .into_any()
    };
    view! {
        <Show when=move || editing.get() fallback=move || reading>
            {shared.get_untracked().map(|(context, off_limits)| view! {
                <ContextForm chat context off_limits editing />
            })}
        </Show>
    }
}

#[component]
fn ContextForm(
    chat: Chat,
    context: TeamContext,
    off_limits: Vec<String>,
    editing: RwSignal<bool>,
) -> impl IntoView {
    let goal = RwSignal::new(context.goal);
    let [decisions, open_questions, off_limits] =
        [context.decisions, context.open_questions, off_limits]
            .map(|items| RwSignal::new(items.join("\n")));
    let saving = Operation::default();
    let save = move || {
        let edit = ContextEdit {
            goal: goal.read().trim().to_owned(),
            decisions: format::lines(&decisions.read()),
            open_questions: format::lines(&open_questions.read()),
            off_limits: format::lines(&off_limits.read()),
        };
        let request = RunEditContext {
            run: chat.run_id(),
            edit,
        };
        saving.run(async move {
            call(request).await?;
            editing.try_set(false);
            Ok(())
        });
    };
    view! {
        <Form test="context-form" operation=saving on_submit=save>
            <TextArea name="goal" label=t!("teams.goal") value=goal rows=4 />
            <TextArea
                name="decisions"
                label=t!("teams.decisions")
                hint=t!("common.one_per_line")
                value=decisions
                rows=5
            />
            <TextArea
                name="open_questions"
                label=t!("teams.open_questions")
                hint=t!("common.one_per_line")
                value=open_questions
                rows=3
            />
            <TextArea
                name="off_limits"
                label=t!("plan.off_limits")
                hint=t!("common.one_per_line")
                value=off_limits
                kind=TextKind::Code
            />
            <Problem error=saving.error />
            <div class="actions">
                <Button
                    label=t!("common.cancel")
                    test="cancel"
                    on_press=move || editing.set(false)
                />
                <Submit label=t!("common.save") test="save-context" disabled=saving.busy />
            </div>
        </Form>
    }
}

//! Which teams to evaluate, and on how many commits.

use convene_protocol::{EvalOrder, Team, command::EvalPrepare};
use leptos::prelude::*;

use crate::{
    app::{App, is_sample},
    bridge::call,
    components::{Button, Form, Problem, Submit, TextArea, TextField, TextKind, Tick},
    format,
    operation::Operation,
};

#[component]
pub fn OrderForm(folder: String, open: RwSignal<bool>) -> impl IntoView {
    let app = App::get();
    let cards = app.teams().into_iter().filter(|card| !card.archived);
    let teams = Vec::from_iter(cards.map(|card| card.team).filter(|it| !is_sample(it)));
    let usual = app
        .usual_team()
        .filter(|id| teams.iter().any(|it| it.id == *id));
    let chosen = RwSignal::new(Vec::from_iter(usual));
    let cases = RwSignal::new(EvalOrder::USUAL_CASES.to_string());
    let (checks, finding) = (RwSignal::new(String::new()), Operation::default());
    let find = move || {
        let (folder, teams) = (folder.clone(), chosen.get());
        let (cases, checks) = (format::limit(&cases.read()), format::lines(&checks.read()));
        finding.run(async move {
            let order = EvalOrder {
                folder,
                teams,
                cases: cases?.unwrap_or(EvalOrder::USUAL_CASES),
                checks,
                setup: None,
                fresh: true,
            };
            call(EvalPrepare { order }).await?;
            open.try_set(false);
            Ok(())
        });
    };
    let none = teams
        .is_empty()
        .then(|| view! { <p class="empty">{t!("eval.no_teams")}</p> });
    let tick = move |Team {
                         id,
                         name,
                         member_ids,
                         ..
                     }| {
        view! {
            <Tick name="team" item=id list=chosen>
                <b class="clip">{name}</b>
                <small>{t!("eval.members", count = member_ids.len())}</small>
            </Tick>
        }
    };
    view! {
        <Form test="eval-form" operation=finding on_submit=find>
            <p class="muted">{t!("eval.about")}</p>
            <div class="field" role="group" aria-label=t!("eval.teams")>
                <span class="label">{t!("eval.teams")}</span>
                <div class="stack roster long-list">{none} {teams.into_iter().map(tick).collect_view()}</div>
            </div>
            <TextField name="cases" label=t!("eval.cases") hint=t!("eval.cases_hint") value=cases kind=TextKind::Number />
            <TextArea name="checks" label=t!("eval.checks") hint=t!("eval.checks_hint") value=checks kind=TextKind::Code />
            <Problem error=finding.error />
            <small>{t!("eval.find_hint")}</small>
            <div class="actions">
                <Button label=t!("common.cancel") test="cancel" on_press=move || open.set(false) />
                <Submit label=t!("eval.find") test="find-cases" disabled=finding.busy />
            </div>
        </Form>
    }
}

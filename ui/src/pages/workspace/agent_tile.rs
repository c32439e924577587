//! An agent's card on the workspace page.

use convene_protocol::{
    AgentCard, AgentStatus, RunId,
    command::{AgentAbort, GetRunView},
};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Face, Problem},
    format,
    health::Why,
    operation::Operation,
    status,
};

#[component]
pub fn AgentTile(card: Memo<AgentCard>) -> impl IntoView {
    let app = App::get();
    let about = Memo::new(move |_| app.describe(&card.read().agent));
    let content = move || {
        let AgentCard {
            agent,
            status,
            last_active,
            ..
        } = card.get();
        let settings = agent.settings;
        let when = last_active.map(|at| format::ago(at, app.now.get()));
        view! {
            <Face agent=agent.id name=settings.name.clone() />
            <span class="grow lines">
                <b class="clip">{settings.name}</b>
                <small class="clip">{about}</small>
            </span>
            <span class="lines end">
                {status::of_agent(&status).tag()}
                <small class="whole">{when.unwrap_or_else(|| t!("agents.never_active"))}</small>
            </span>
        }
    };
    let standing = Memo::new(move |_| (card.get().status, card.get().run));
    let acting = Operation::default();
    let open = move |run: RunId| {
        acting.run(async move {
            app.go(Page::Chat(call(GetRunView { run }).await?.chat));
            Ok(())
        });
    };
    let health = move || {
        let (status, run) = standing.get();
        let at_work = !matches!(
            status,
            AgentStatus::WaitingForUser | AgentStatus::Failed { .. }
        );
        let stop = run.clone().filter(|_| at_work).map(|run| {
            view! {
                <Button
                    label=t!("agents.stop_run")
                    test="stop-run"
                    class="small"
                    disabled=acting.busy
                    on_press=move || acting.send(AgentAbort { run: run.clone() })
                />
            }
        });
        let open = run.map(|run| {
            view! {
                <Button
                    label=t!("agents.open_chat")
                    test="open-chat"
                    class="small"
                    on_press=move || open(run.clone())
                />
            }
        });
        (status != AgentStatus::Idle).then(|| {
            view! {
                <div class="under stack tight" data-test="health">
                    <div class="row wrap"><Why status /> {open} {stop}</div>
                    <Problem error=acting.error />
                </div>
            }
        })
    };
    view! {
        <div class="tiled">
            <button
                class="card tile row loose"
                data-test="agent-card"
                on:click=move |_| app.go(Page::Agent(card.get().agent.id))
            >
                {content}
            </button>
            {health}
        </div>
    }
}

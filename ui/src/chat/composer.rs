use convene_protocol::{
    BoundMember, Need, Outcome,
    command::{AgentAbort, AgentRun, RunConverge, TeamSend},
};
use leptos::{ev::KeyboardEvent, prelude::*};

use super::{Chat, Recipient};
use crate::{
    bridge::call,
    components::{Button, Ime, Problem},
    format,
    operation::Operation,
};

#[component]
pub fn Composer(chat: Chat) -> impl IntoView {
    let text = RwSignal::from(chat.unsent.get_value().message);
    let (sending, steering) = (Operation::default(), Operation::default());
    let send = move || {
        let Some(message) = format::filled(&text.read()) else {
            return;
        };
        let (recipient, unsent, sent) = (
            chat.recipient.get_value(),
            chat.unsent.get_value(),
            text.get(),
        );
        chat.following.set(true);
        sending.run(async move {
            match recipient {
                Recipient::Team(team) => {
                    let id = team.get_untracked().team.id;
                    call(TeamSend { id, message }).await?
                }
                Recipient::Agent(agent) => {
                    call(AgentRun {
                        agent,
                        message,
                        key: fresh_key(),
                    })
                    .await?
                }
            };
            // What was typed while it was on its way stays.
            unsent
                .message
                .update(|text| *text = text.strip_prefix(&sent).unwrap_or(text).to_owned());
            Ok(())
        });
    };

    let mentions = Memo::new(move |_| match &*chat.recipient.read_value() {
        Recipient::Team(team) => mentioned(&text.read(), &team.read().members),
        Recipient::Agent(_) => Vec::new(),
    });
    let mention = move |handle: &str| {
        let before = text
            .read()
            .rsplit_once('@')
            .map(|(before, _)| before.to_owned());
        text.set(format!("{}@{handle} ", before.unwrap_or_default()));
        chat.focus_input();
    };
    chat.input
        .on_load(move |_| request_animation_frame(move || chat.focus_input()));
    let ime = Ime::default();
    let on_key = move |key: KeyboardEvent| {
        if ime.owns(&key) || key.shift_key() {
            return;
        }
        match (key.key().as_str(), mentions.get().first()) {
            ("Tab", Some(handle)) => mention(handle),
            ("Enter", _) => send(),
            _ => return,
        }
        key.prevent_default();
    };

    let working = chat.part(|run| {
        let status = (run.status.outcome, &run.status.need);
        let can_stop = match status {
            (None, _) | (Some(Outcome::Waiting), Some(Need::Permission)) => true,
            // The controller's own question holds up no turn.
            (_, Some(Need::Answer)) => run.inquiries.iter().any(|it| it.turn.is_some()),
            _ => false,
        };
        can_stop && !run.driven_elsewhere
    });
    // When the controller suggests it, the log has the button.
    let can_converge = chat.part(|run| {
        run.can_converge && !run.driven_elsewhere && run.status.need != Some(Need::Converge)
    });
    let has_draft = chat.part(|run| run.draft.is_some());
    let placeholder = move || match *chat.recipient.read_value() {
        Recipient::Agent(_) => t!("chat.to_agent"),
        Recipient::Team(_) if has_draft.get() => t!("chat.to_plan"),
        Recipient::Team(_) => t!("chat.to_team"),
    };
    let empty = Memo::new(move |_| text.read().trim().is_empty());
    let chip = move |handle: String| {
        view! {
            <Button
                label=format!("@{handle}")
                test="mention"
                class="chip"
                on_press=move || mention(&handle)
            />
        }
    };

    view! {
        <Problem error=sending.error />
        <Problem error=steering.error />
        <Show when=move || !mentions.read().is_empty()>
            <div class="row wrap chips">
                {move || mentions.get().into_iter().map(chip).collect_view()}
            </div>
        </Show>
        <div class="card composer" data-test="composer">
            // An unseen copy of the text gives the box its height.
            <div class="grow growing" data-text=move || text.get()>
                <textarea
                    name="message"
                    rows="1"
                    node_ref=chat.input
                    aria-label=placeholder
                    placeholder=placeholder
                    bind:value=text
                    on:input=move |_| sending.error.set(None)
                    on:keydown=on_key
                    on:compositionend=move |_| ime.composition_ended()
                />
            </div>
            <Show when=move || can_converge.get()>
                <Button
                    label=t!("chat.converge")
                    test="converge-now"
                    disabled=steering.busy
                    on_press=move || steering.send(RunConverge { run: chat.run_id() })
                />
            </Show>
            <Show when=move || working.get()>
                <Button
                    label=t!("chat.stop")
                    test="stop"
                    disabled=steering.busy
                    on_press=move || steering.send(AgentAbort { run: chat.run_id() })
                />
            </Show>
            <button
                class:primary=move || !empty.get()
                data-test="send"
                disabled=move || empty.get() || sending.busy.get()
                on:click=move |_| send()
            >
                {t!("chat.send")}
            </button>
        </div>
    }
}

fn fresh_key() -> String {
    format!("{}-{}", format::now(), js_sys::Math::random().to_bits())
}

/// The handles that the `@` word at the end of `text` could become.
fn mentioned(text: &str, members: &[BoundMember]) -> Vec<String> {
    let last = text.rsplit(char::is_whitespace).next();
    let Some(begun) = last
        .and_then(|word| word.strip_prefix('@'))
        .map(str::to_lowercase)
    else {
        return Vec::new();
    };
    let present = members.iter().filter(|member| member.agent.is_some());
    let handles = present.map(|member| member.handle.to_string());
    handles
        .filter(|handle| handle.to_lowercase().starts_with(&begun))
        .collect()
}

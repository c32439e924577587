use convene_protocol::{
    Need, Outcome, RoundtableSettings, Ways,
    command::{AgentAbort, ChatSend, RunConverge},
};
use leptos::{ev::KeyboardEvent, prelude::*};

use super::{
    Chat,
    answering::Answering,
    attachments::Uploads,
    blind::BlindAgents,
    completion::{Completion, is_roundtable},
    model_switch::ModelSwitch,
    roundtable::TableOptions,
    thread::InThread,
};
use crate::{
    bridge::call,
    components::{Button, Ime, Problem},
    operation::Operation,
};

#[component]
pub fn Composer(chat: Chat) -> impl IntoView {
    let text = RwSignal::from(chat.unsent.get_value().message);
    let (completion, uploads) = (Completion::new(chat, text), Uploads::new(chat));
    let empty =
        Memo::new(move |_| text.read().trim().is_empty() && uploads.files.read().is_empty());

    let has_image = Memo::new(move |_| uploads.has_image());
    let team = chat.team();
    let lays_table = Memo::new(move |_| team.is_some() && is_roundtable(&text.read()));
    let table = RwSignal::new(RoundtableSettings::default());
    let options = move || {
        let team = team.filter(|_| lays_table.get())?;
        table.set(team.read_untracked().team.settings.roundtable.clone());
        Some(view! { <TableOptions team value=table /> })
    };

    let answering = Answering::new(chat);
    let (sending, steering) = (Operation::default(), Operation::default());
    let ways = super::ways::ways(chat, text);
    let send_as = move |command: &str| {
        if empty.get() || uploads.is_reading() {
            return;
        }
        if sending.busy.get() || answering.takes(sending) {
            return;
        }
        let (unsent, sent, files) = (chat.unsent.get_value(), text.get(), uploads.files.get());
        let thread = unsent.thread.get();
        let request = ChatSend {
            chat: chat.id(),
            message: format!("{command}{}", sent.trim()),
            thread,
            files: files.clone(),
            roundtable: lays_table.get().then(|| table.get()),
        };
        chat.following.set(true);
        chat.focus_input();
        completion.close();
        uploads.forget_refusals();
        sending.run(async move {
            call(request).await?;
            // What was added while it was on its way stays.
            unsent
                .message
                .update(|text| *text = text.strip_prefix(&sent).unwrap_or(text).to_owned());
            unsent.files.write().retain(|file| !files.contains(file));
            unsent
                .thread
                .update(|now| *now = now.filter(|seq| Some(*seq) != thread));
            Ok(())
        });
    };

    let send = move || send_as("");
    chat.input
        .on_load(move |_| request_animation_frame(move || chat.focus_input()));
    let ime = Ime::default();
    let on_key = move |key: KeyboardEvent| {
        if ime.owns(&key) || key.shift_key() {
            return;
        }
        match key.key().as_str() {
            _ if completion.takes(&key) => {}
            "Enter" => send(),
            "Escape" => chat.unsent.get_value().thread.set(None),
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
    let placeholder = move || match team {
        _ if answering.question.read().is_some() => t!("chat.your_answer"),
        None => t!("chat.to_agent"),
        Some(_) if has_draft.get() => t!("chat.to_plan"),
        Some(_) => t!("chat.to_team"),
    };

    view! {
        <Problem error=sending.error />
        <Problem error=steering.error />
        <InThread chat />
        {answering.view()}
        {options}
        <Show when=move || has_image.get()><BlindAgents chat /></Show>
        {uploads.chips()}
        <div class="card composer" data-test="composer">
            {completion.view()}
            // An unseen copy of the text gives the box its height.
            <div class="growing" data-text=move || text.get()>
                <textarea
                    name="message"
                    data-arrive
                    rows="1"
                    node_ref=chat.input
                    aria-label=placeholder
                    placeholder=placeholder
                    bind:value=text
                    aria-autocomplete="list"
                    aria-controls=move || completion.active().map(|_| "completions")
                    aria-activedescendant=move || completion.active()
                    on:input=move |_| {
                        sending.error.set(None);
                        completion.follow_caret();
                    }
                    on:click=move |_| completion.follow_caret()
                    on:blur=move |_| completion.close()
                    on:paste=move |paste| uploads.paste(&paste)
                    on:keydown=on_key
                    on:compositionend=move |_| ime.composition_ended()
                />
            </div>
            {uploads.button()}
            <ModelSwitch chat />
            <span class="grow" />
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
            {move || ways.get().map(|Ways { agent, agent_turns, .. }| view! {
                <Button
                    label=t!("chat.send_alone", name = agent, count = agent_turns)
                    test="send-alone"
                    disabled=Signal::derive(move || sending.busy.get() || uploads.is_reading())
                    on_press=move || send_as("/implement ")
                />
            })}
            <button
                class:primary=move || !empty.get()
                data-test="send"
                disabled=move || empty.get() || sending.busy.get() || uploads.is_reading()
                on:click=move |_| send()
            >
                {move || match ways.get() {
                    Some(ways) => t!("chat.send_to_team", count = ways.team_turns),
                    None => t!("chat.send"),
                }}
            </button>
        </div>
    }
}

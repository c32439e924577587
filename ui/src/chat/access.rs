//! Asks whether a project's commands may reach something outside the sandbox, or do without one.

use convene_protocol::{Reach, command::RunAccess};
use leptos::prelude::*;

use super::Chat;
use crate::{
    components::{Button, Problem},
    operation::Operation,
};

#[component]
pub fn AccessQuestion(chat: Chat, cause: String, wanted: Vec<Reach>) -> impl IntoView {
    let is_unconfined = wanted == [Reach::unconfined()];
    let (title, label) = match is_unconfined {
        true => (t!("chat.unconfined_title"), t!("chat.unconfined_allow")),
        false => (t!("chat.access_title"), t!("chat.access_allow")),
    };
    let named = wanted.iter().filter(|_| !is_unconfined);
    let named = named.map(|it| view! { <code class="typed">{it.to_string()}</code> });
    let named = named.collect_view();
    let (wanted, answering) = (StoredValue::new(wanted), Operation::default());
    let answer = move |allowed| {
        answering.send(RunAccess {
            run: chat.run_id(),
            wanted: wanted.get_value(),
            allowed,
        })
    };
    view! {
        <section class="card ask stack indented" data-test="access">
            <div class="lines" role="status">
                <b>{title}</b>
                {named}
                <span class="muted typed">{cause}</span>
                {(!is_unconfined).then(|| view! { <small>{t!("chat.access_text")}</small> })}
            </div>
            <div class="actions">
                {(!is_unconfined).then(|| view! {
                    <Button
                        label=t!("chat.access_refuse")
                        test="refuse-access"
                        disabled=answering.busy
                        on_press=move || answer(false)
                    />
                })}
                <Button
                    label
                    test="allow-access"
                    class="primary"
                    disabled=answering.busy
                    on_press=move || answer(true)
                />
            </div>
            <Problem error=answering.error />
        </section>
    }
}

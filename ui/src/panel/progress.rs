//! How far a run has got, and whose tokens that took.

use convene_protocol::{MemberView, TaskState, count};
use leptos::prelude::*;

use crate::{chat::Chat, components::Face, format};

/// A share to the nearest per cent, so that shares add up.
fn share_of(part: u64, whole: u64) -> f64 {
    (part as f64 * 100.0 / whole.max(1) as f64).round()
}

#[component]
pub fn Progress(chat: Chat) -> impl IntoView {
    let counts = chat.part(|run| (run.status.tasks_succeeded, run.status.tasks_total));
    let text = move || {
        let (done, total) = counts.get();
        t!("runs.progress", done = done, total = total)
    };
    let verified = chat.part(|run| {
        let tasks = run.tasks.iter();
        count(tasks.filter(|it| it.state == TaskState::Verified).count())
    });
    let parts = move || {
        let ((done, total), verified) = (counts.get(), verified.get());
        let parts = [("ok", verified), ("neutral", done.saturating_sub(verified))];
        parts.map(|(class, tasks)| {
            let width = format!("{}%", share_of(tasks.into(), total.into()));
            (tasks > 0).then(|| view! { <i class=class style:width=width /> })
        })
    };
    view! {
        <div class="row progress" data-test="progress">
            <small class="whole" role="status">{text}</small>
            <span class="meter grow" aria-hidden="true">{parts}</span>
        </div>
    }
}

#[component]
pub fn Shares(chat: Chat) -> impl IntoView {
    let spenders = chat.part(|run| {
        let mut members = run.members.clone();
        members.retain(|member| member.usage.total() > 0);
        members.sort_by_key(|member| std::cmp::Reverse(member.usage.total()));
        members
    });
    let rows = move || {
        let members = spenders.get();
        let all = members
            .iter()
            .map(|it| it.usage.total())
            .fold(0, u64::saturating_add);
        let row = |MemberView {
                       id,
                       handle,
                       name,
                       usage,
                       ..
                   }| {
            let share = format!("{}%", share_of(usage.total(), all));
            let figures =
                format::caption([Some(format::amount(usage.total())), Some(share.clone())]);
            view! {
                <li data-test="share" data-agent=handle.to_string() title=format::breakdown(usage)>
                    <small class="row">
                        <Face agent=id name=name.clone() small=true />
                        <span class="clip">{name}</span>
                    </small>
                    <span class="meter" aria-hidden="true"><i class="live" style:width=share /></span>
                    <small class="whole">{figures}</small>
                </li>
            }
        };
        members.into_iter().map(row).collect_view()
    };
    view! {
        <Show when=move || !spenders.read().is_empty()>
            <h2>{t!("runs.shares")}</h2>
            <ul class="card shares">{rows}</ul>
        </Show>
    }
}

use convene_protocol::{AgentId, Error, FileChange};
use leptos::prelude::*;

use super::{Fold, Icon};
use crate::{
    app::App,
    status::Tone,
    words::{id_of, words},
};

/// An error in the user's words, or nothing.
#[component]
pub fn Problem(#[prop(into)] error: Signal<Option<Error>>) -> impl IntoView {
    let text = Memo::new(move |_| error.read().as_ref().map(|error| words().error(error)));
    move || {
        text.get().map(|text| {
            view! {
                <div class="note bad" role="alert" data-test="error">
                    {Icon::Alert.view()}
                    <span class="grow typed">{text}</span>
                </div>
            }
        })
    }
}

/// Files or entries that could not be used, each by name.
#[component]
pub fn Refused(errors: Signal<Vec<Error>>) -> impl IntoView {
    move || {
        let causes: Vec<_> = errors.read().iter().map(|it| words().error(it)).collect();
        (!causes.is_empty()).then(|| {
            view! {
                <Note tone=Tone::Warn test="refused">
                    <b>{t!("common.refused")}</b>
                    <div class="typed">{bullets(&causes)}</div>
                </Note>
            }
        })
    }
}

#[component]
pub fn Note(tone: Tone, test: &'static str, children: Children) -> impl IntoView {
    let icon = match tone {
        Tone::Ok => Icon::Check,
        Tone::Warn | Tone::Bad => Icon::Alert,
        Tone::Neutral | Tone::Live | Tone::Well => Icon::Info,
    };
    view! {
        <div class=format!("note {}", tone.class()) data-test=test>
            {icon.view()}
            <div class="grow">{children()}</div>
        </div>
    }
}

/// A page with nothing on it yet, and what to do about that.
#[component]
pub fn Empty(
    icon: Icon,
    title: String,
    text: String,
    test: &'static str,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="blank stack tight" data-test=test>
            {icon.view()}
            <h2>{title}</h2>
            <p class="muted">{text}</p>
            {children.map(|children| children())}
        </div>
    }
}

/// An agent's initial on its role's colour; grey once the agent is gone.
#[component]
pub fn Face(agent: AgentId, name: String, #[prop(optional)] small: bool) -> impl IntoView {
    let app = App::get();
    let role = move || app.role(&agent).map(id_of);
    let initial = name
        .trim()
        .chars()
        .next()
        .unwrap_or('?')
        .to_uppercase()
        .to_string();
    view! {
        <span class="face" class:small=small data-role=role title=name aria-hidden="true">
            {initial}
        </span>
    }
}

pub fn codes(items: &[String]) -> impl IntoView + use<> {
    let items = items
        .iter()
        .map(|item| view! { <code>{item.clone()}</code> });
    view! { <span class="codes">{items.collect_view()}</span> }
}

/// A heading over its points, or nothing when there are none.
pub fn points(heading: String, items: &[String]) -> impl IntoView + use<> {
    (!items.is_empty()).then(|| {
        view! {
            <div class="points">
                <h3>{heading}</h3>
                {bullets(items)}
            </div>
        }
    })
}

pub fn bullets(items: &[String]) -> impl IntoView + use<> {
    let items = items.iter().map(|item| view! { <li>{item.clone()}</li> });
    view! { <ul class="bullets">{items.collect_view()}</ul> }
}

/// The first few items, and the rest behind a fold.
pub fn shortened<T, V>(
    mut items: Vec<T>,
    draw: impl Fn(T) -> V + Copy + Send + Sync + 'static,
) -> AnyView
where
    T: Clone + Send + Sync + 'static,
    V: IntoView + 'static,
{
    const SHOWN: usize = 3;
    // A fold for a single item would take the room that it saves.
    let rest = (items.len() > SHOWN + 1).then(|| items.split_off(SHOWN));
    let rest = rest.map(|rest| {
        let count = rest.len();
        view! {
            <Fold test="show-rest" summary=move || t!("common.more_items", count = count)>
                <div class="rest" tabindex="0">{rest.iter().cloned().map(draw).collect_view()}</div>
            </Fold>
        }
    });
    (items.into_iter().map(draw).collect_view(), rest).into_any()
}

pub fn line_counts(files: &[FileChange]) -> impl IntoView + use<> {
    let sum = |count: fn(&FileChange) -> u32| files.iter().map(count).map(u64::from).sum::<u64>();
    let (added, removed) = (sum(|file| file.added), sum(|file| file.removed));
    view! {
        <span class="counts">
            <span class="ok">{format!("+{added}")}</span>
            <span class="bad">{format!("−{removed}")}</span>
        </span>
    }
}

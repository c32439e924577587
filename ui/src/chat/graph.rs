//! A plan as a dependency graph. Its tasks are a list that says in words what the arrows show.

mod layers;

use std::collections::HashMap;

use convene_protocol::{Task, TaskId, TaskState};
use leptos::prelude::*;

use self::layers::{Arrow, NodePosition, layers};
use crate::{
    components::Icon,
    format,
    status::{self, Tone},
    words::{id_of, list},
};

/// A plan with more tasks than this shows their ids without their titles.
const MOST_TITLED: usize = 12;

/// The size of a task's box and of the gaps, in pixels.
#[derive(Clone, Copy)]
struct Size {
    width: f64,
    height: f64,
    between: f64,
}

impl Size {
    const TITLED: Self = Self {
        width: 164.0,
        height: 30.0,
        between: 36.0,
    };
    const SMALL: Self = Self {
        width: 64.0,
        height: 24.0,
        between: 28.0,
    };

    fn left(self, spot: NodePosition) -> f64 {
        spot.column as f64 * (self.width + self.between)
    }

    fn path(self, way: &[NodePosition]) -> String {
        let mut path = String::new();
        for (from, to) in way.iter().zip(way.iter().skip(1)) {
            let (start, end) = (self.left(*from) + self.width, self.left(*to));
            let (bend, y, next) = ((start + end) / 2.0 - 2.0, from.y, to.y);
            let verb = if path.is_empty() { 'M' } else { 'L' };
            path += &format!(
                "{verb}{start} {y}C{bend} {y} {bend} {next} {} {next}",
                end - 4.0
            );
        }
        path + "h3m-4 -3l4 3l-4 3"
    }
}

fn icon(state: TaskState) -> Icon {
    match state {
        TaskState::Pending => Icon::Clock,
        TaskState::Running => Icon::Spinner,
        TaskState::Verified => Icon::Shield,
        TaskState::Unproven => Icon::Check,
        TaskState::Unchecked | TaskState::Taken => Icon::Info,
        TaskState::Partial | TaskState::Blocked => Icon::Alert,
        TaskState::Failed => Icon::Close,
        TaskState::Stopped => Icon::Pause,
        TaskState::Skipped => Icon::Skip,
    }
}

/// Nothing for a single task. With `states` it is small, for the panel.
#[component]
pub fn Graph(
    tasks: Vec<Task>,
    #[prop(optional)] states: Option<Memo<HashMap<TaskId, TaskState>>>,
) -> impl IntoView {
    if tasks.len() < 2 {
        return None;
    }
    let titled = states.is_none() && tasks.len() <= MOST_TITLED;
    let size = if titled { Size::TITLED } else { Size::SMALL };
    let place = |id: &TaskId| tasks.iter().position(|task| task.id == *id);
    let after: Vec<_> = (tasks.iter())
        .map(|task| task.after.iter().filter_map(place).collect())
        .collect();
    let layers = layers(&after, size.height);
    let width = (layers.columns as f64 * (size.width + size.between) - size.between).max(0.0);
    let px = |length: f64| format!("{length}px");

    let pointed = RwSignal::new(None);
    let arrow = |Arrow { from, to, way }| {
        let lit = move || pointed.get().is_some_and(|task| task == from || task == to);
        let (from, to) = (tasks[from].id.to_string(), tasks[to].id.to_string());
        view! { <path class:lit=lit d=size.path(&way) data-from=from data-to=to /> }
    };
    let node = |(at, spot): (usize, Option<NodePosition>)| {
        let Task {
            id, title, after, ..
        } = tasks[at].clone();
        let name = id.to_string();
        let state = Memo::new(move |_| states?.read().get(&id).copied());
        let status = move || state.get().map(status::of_state);
        let waits = (!after.is_empty()).then(|| t!("plan.after_tasks", tasks = list(after)));
        let whole = format!("{name} {title}");
        let words = Memo::new(move |_| {
            format::caption([
                Some(whole.clone()),
                waits.clone(),
                status().map(|it| it.text),
            ])
        });
        view! {
            <li
                class=move || status().map_or(Tone::Neutral, |it| it.tone).class()
                data-test="node"
                data-task=name.clone()
                data-state=move || state.get().map(id_of)
                title=move || words.get()
                style:left=px(spot.map_or(0.0, |spot| size.left(spot)))
                style:top=px(spot.map_or(0.0, |spot| spot.y - size.height / 2.0))
                style:width=px(size.width)
                style:height=px(size.height)
                on:mouseenter=move |_| pointed.set(Some(at))
                on:mouseleave=move |_| pointed.set(None)
            >
                {move || state.get().map(|state| icon(state).view())}
                <span class="clip" aria-hidden="true">
                    <b>{name.clone()}</b>
                    {titled.then(|| format!(" {title}"))}
                </span>
                <span class="visually-hidden">{move || words.get()}</span>
            </li>
        }
    };
    let (tied, free): (Vec<_>, Vec<_>) =
        (layers.spots.into_iter().enumerate()).partition(|(_, spot)| spot.is_some());
    let tied = (!tied.is_empty()).then(|| {
        view! {
            <div class="layers" style:width=px(width) style:height=px(layers.height)>
                <svg width=width height=layers.height aria-hidden="true">
                    {layers.arrows.into_iter().map(arrow).collect_view()}
                </svg>
                <ol>{tied.into_iter().map(node).collect_view()}</ol>
            </div>
        }
    });
    let free = (!free.is_empty()).then(|| {
        view! {
            <small>{t!("runs.independent")}</small>
            <ul class="row wrap">{free.into_iter().map(node).collect_view()}</ul>
        }
    });
    Some(view! {
        <div class="graph" role="group" aria-label=t!("runs.graph") tabindex="0" data-test="graph">
            {tied}
            {free}
        </div>
    })
}

//! The settings of a roundtable, for a team or for one message.

use convene_protocol::{AgentId, CarryOver, MAX_TABLE_ROUNDS, RoundtableSettings, TeamSession};
use leptos::prelude::*;

use super::{Field, Note, Select};
use crate::status::Tone;

type Settings = RwSignal<RoundtableSettings>;
type Members = Signal<Vec<(AgentId, String)>>;

#[component]
pub fn RoundtableFields(value: Settings, #[prop(into)] members: Members) -> impl IntoView {
    view! {
        <div class="form" data-test="roundtable-fields">
            <div class="field">
                <span class="label">{t!("teams.table_participants")}</span>
                {ticks("participants", value, members, |it| Some(&mut it.participants))}
                <small>{t!("teams.table_participants_hint")}</small>
            </div>
            <div class="pair">
                <Field label=t!("teams.table_rounds")>
                    {count("rounds", value, |it| Some(&mut it.rounds))}
                </Field>
                <Field label=t!("teams.table_seconds")>
                    {count("round_seconds", value, |it| Some(&mut it.round_seconds))}
                </Field>
            </div>
            <Field label=t!("teams.table_min_views")>
                {count("min_views", value, |it| Some(&mut it.min_views))}
            </Field>
            <Sessions value members />
            <Carried value />
            {flag("survivors_only", t!("teams.table_survivors"), value, |it| &mut it.survivors_only)}
            {flag("anonymous", t!("teams.table_anonymous"), value, |it| &mut it.anonymous)}
            <Show when=move || !value.read().is_valid()>
                <Note tone=Tone::Neutral test="table-invalid">
                    {t!("teams.table_invalid", most = MAX_TABLE_ROUNDS)}
                </Note>
            </Show>
        </div>
    }
}

#[component]
fn Sessions(value: Settings, members: Members) -> impl IntoView {
    let chosen = move || match value.read().team_session {
        TeamSession::Nobody => "nobody",
        TeamSession::Everybody => "everybody",
        TeamSession::Only { .. } => "only",
    };
    let choose = move |id: String| {
        value.write().team_session = match id.as_str() {
            "everybody" => TeamSession::Everybody,
            "only" => TeamSession::Only { agents: Vec::new() },
            _ => TeamSession::Nobody,
        };
    };
    let choices = || {
        vec![
            ("nobody".to_owned(), t!("teams.table_nobody")),
            ("everybody".to_owned(), t!("teams.table_everybody")),
            ("only".to_owned(), t!("teams.table_only")),
        ]
    };
    view! {
        <Field label=t!("teams.table_session")>
            <Select name="team_session" choices chosen=move || chosen().to_owned() on_choose=choose />
        </Field>
        <Show when=move || chosen() == "only">
            {ticks("team_session_agents", value, members, |it| match &mut it.team_session {
                TeamSession::Only { agents } => Some(agents),
                _ => None,
            })}
        </Show>
    }
}

#[component]
fn Carried(value: Settings) -> impl IntoView {
    let chosen = move || match value.read().carry_over {
        CarryOver::Compact => "compact",
        CarryOver::Balanced => "balanced",
        CarryOver::Rich => "rich",
        CarryOver::Custom { .. } => "custom",
    };
    let choose = move |id: String| {
        let (each, all) = value.read_untracked().carry_over.limits();
        value.write().carry_over = match id.as_str() {
            "compact" => CarryOver::Compact,
            "rich" => CarryOver::Rich,
            "custom" => CarryOver::Custom { each, all },
            _ => CarryOver::Balanced,
        };
    };
    let choices = || {
        vec![
            ("compact".to_owned(), t!("teams.table_compact")),
            ("balanced".to_owned(), t!("teams.table_balanced")),
            ("rich".to_owned(), t!("teams.table_rich")),
            ("custom".to_owned(), t!("teams.table_custom")),
        ]
    };
    view! {
        <Field label=t!("teams.table_carry")>
            <Select name="carry_over" choices chosen=move || chosen().to_owned() on_choose=choose />
        </Field>
        <Show when=move || chosen() == "custom">
            <div class="pair">
                <Field label=t!("teams.table_each")>
                    {count("carry_each", value, |it| match &mut it.carry_over {
                        CarryOver::Custom { each, .. } => Some(each),
                        _ => None,
                    })}
                </Field>
                <Field label=t!("teams.table_all")>
                    {count("carry_all", value, |it| match &mut it.carry_over {
                        CarryOver::Custom { all, .. } => Some(all),
                        _ => None,
                    })}
                </Field>
            </div>
        </Show>
    }
}

/// What is no whole number counts as 0, which no setting allows.
fn count(
    name: &'static str,
    value: Settings,
    part: fn(&mut RoundtableSettings) -> Option<&mut u32>,
) -> impl IntoView {
    let first = part(&mut value.get_untracked()).map(|number| number.to_string());
    let typed = move |event| {
        if let Some(number) = part(&mut value.write()) {
            *number = event_target_value(&event).trim().parse().unwrap_or(0);
        }
    };
    view! { <input type="text" inputmode="numeric" name=name value=first on:input=typed /> }
}

fn flag(
    name: &'static str,
    label: String,
    value: Settings,
    part: fn(&mut RoundtableSettings) -> &mut bool,
) -> impl IntoView {
    let is_on = move || *part(&mut value.get());
    let toggle = move |event| *part(&mut value.write()) = event_target_checked(&event);
    view! {
        <label class="switch">
            <input type="checkbox" name=name prop:checked=is_on on:change=toggle />
            <span>{label}</span>
        </label>
    }
}

fn ticks(
    name: &'static str,
    value: Settings,
    members: Members,
    part: fn(&mut RoundtableSettings) -> Option<&mut Vec<AgentId>>,
) -> impl IntoView {
    let tick = move |(id, label): (AgentId, String)| {
        let own = id.clone();
        let is_on = move || part(&mut value.get()).is_some_and(|list| list.contains(&own));
        let toggle = move |event| {
            if let Some(list) = part(&mut value.write()) {
                list.retain(|other| *other != id);
                list.extend(event_target_checked(&event).then(|| id.clone()));
            }
        };
        view! {
            <label class="switch">
                <input type="checkbox" name=name prop:checked=is_on on:change=toggle />
                <span>{label}</span>
            </label>
        }
    };
    view! {
        <div class="row wrap">{move || members.get().into_iter().map(tick).collect_view()}</div>
    }
}

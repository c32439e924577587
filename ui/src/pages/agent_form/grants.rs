//! The MCP servers and skills that a built-in agent may use.

use convene_protocol::ServerId;
use leptos::prelude::*;

use crate::{
    app::App,
    components::{Problem, Section, Tick, each, server},
    pages::tools,
};

#[component]
pub fn Grants(servers: RwSignal<Vec<ServerId>>, skills: RwSignal<Vec<String>>) -> impl IntoView {
    let app = App::get();
    let accepted = Memo::new(move |_| app.servers.get());
    let search = tools::find(app);
    let granted = skills.get_untracked();
    // A grant is by name, and one whose file has gone can still be taken back.
    let named = Memo::new(move |_| {
        let Some(Ok(found)) = search.get() else {
            return Vec::new();
        };
        let found = found.skills.into_iter();
        let gone = granted.iter().cloned();
        let all = found
            .map(|skill| (skill.name, skill.description))
            .chain(gone.map(|name| (name, t!("agents.skill_gone"))));
        let mut named: Vec<(String, String)> = all.collect();
        named.sort_by(|one, other| one.0.cmp(&other.0));
        named.dedup_by(|one, other| one.0 == other.0);
        named
    });
    view! {
        <Section title=t!("agents.tools") hint=t!("agents.tools_hint")>
            <Show when=move || !accepted.read().is_empty()>
                <span class="label">{t!("settings.servers")}</span>
                <div class="stack tight roster">
                    {each(accepted, |card| card.server.id.clone(), move |card| view! {
                        <Tick name="server" item=card.get().server.id list=servers>
                            <b class="clip">{move || card.get().server.settings.name}</b>
                            <small class="clip">
                                {move || server::target(&card.read().server.settings.transport)}
                            </small>
                        </Tick>
                    })}
                </div>
            </Show>
            <Show when=move || !named.read().is_empty()>
                <span class="label">{t!("settings.skills")}</span>
                <div class="stack tight roster long-list">
                    {each(named, |skill| skill.0.clone(), move |skill| view! {
                        <Tick name="skill" item=skill.get().0 list=skills>
                            <b class="clip">{skill.get().0}</b>
                            <small class="clip">{move || skill.get().1}</small>
                        </Tick>
                    })}
                </div>
            </Show>
            <Problem error=Signal::derive(move || search.get()?.err()) />
        </Section>
    }
}

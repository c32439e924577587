use convene_protocol::{
    Language, Machine, Provider, Sandbox, Theme,
    command::{FolderOpen, ProviderDelete},
};
use leptos::prelude::*;
use strum::IntoEnumIterator;
use wasm_bindgen::JsCast;

use super::{
    connection::ConnectionRow, gateways::Gateways, key_fields, provider_form::ProviderDialog,
    tools::Tools, web_search::WebSearch,
};
use crate::{
    app::App,
    bridge::call,
    components::{
        Button, Choice, Confirm, Field, Icon, Note, Section, Select, choice, each, focus, variant,
    },
    format,
    status::Tone,
    words::{named, words},
};

#[component]
fn DefaultTeam() -> impl IntoView {
    let app = App::get();
    let choices = move || {
        let teams = app
            .teams()
            .into_iter()
            .map(|card| (card.team.id.to_string(), card.team.name));
        std::iter::once((String::new(), t!("settings.no_default_team")))
            .chain(teams)
            .collect()
    };
    let chosen = move || {
        app.preferences
            .get()
            .default_team
            .unwrap_or_default()
            .to_string()
    };
    let on_choose = move |id: String| {
        app.prefer(|preferences| preferences.default_team = format::filled(&id).map(Into::into));
    };
    view! {
        <Section title=t!("settings.default_team") hint=t!("settings.default_team_hint")>
            <Select name="default_team" label=t!("settings.default_team") choices chosen on_choose />
        </Section>
    }
}

#[component]
pub fn SettingsPage() -> impl IntoView {
    let app = App::get();
    let adding = RwSignal::new(false);
    let providers = Memo::new(move |_| app.providers.get());
    let choose_language = move |id: String| {
        app.prefer(|preferences| preferences.language = variant(&id));
        // The window is drawn again, and the focus would be lost with the old one.
        request_animation_frame(|| {
            if let Ok(Some(select)) = document().query_selector("select[name=language]") {
                focus(select.unchecked_ref());
            }
        });
    };
    view! {
        <header><h1>{t!("settings.title")}</h1></header>
        <div class="scroll" data-test="settings">
            <div class="sheet form">
                <Section title=t!("settings.models") hint=t!("settings.models_hint")>
                    {each(providers, |provider| provider.id.clone(), |provider| view! {
                        <ProviderRow provider />
                    })}
                    <Show when=move || providers.read().is_empty()>
                        <p class="empty">{t!("settings.no_models")}</p>
                    </Show>
                    <div>
                        <Button
                            label=t!("settings.connect")
                            test="add-provider"
                            icon=Icon::Plus
                            on_press=move || adding.set(true)
                        />
                    </div>
                </Section>
                <Gateways />
                <Tools />
                <WebSearch />
                <super::roles::Roles />
                <DefaultTeam />
                <Section title=t!("settings.appearance")>
                    <div class="pair">
                        <Field label=t!("settings.language")>
                            <Select
                                name="language"
                                choices=|| or_system("settings.language_", Language::iter())
                                chosen=move || id(app.preferences.read().language)
                                on_choose=choose_language
                            />
                        </Field>
                        <Field label=t!("settings.theme")>
                            <Select
                                name="theme"
                                choices=|| or_system("settings.theme_", Theme::iter())
                                chosen=move || id(app.preferences.read().theme)
                                on_choose=move |id| {
                                    app.prefer(|preferences| preferences.theme = variant(&id))
                                }
                            />
                        </Field>
                    </div>
                </Section>
                <Section title=t!("settings.keyboard")>
                    <div>
                        <Button
                            label=t!("palette.shortcuts")
                            test="show-shortcuts"
                            on_press=move || app.shortcuts.set(true)
                        />
                    </div>
                </Section>
                {move || app.machine.get().map(|machine| view! { <ThisMachine machine /> })}
            </div>
        </div>
        <ProviderDialog open=adding />
    }
}

const SYSTEM: &str = "system";

fn or_system(prefix: &str, variants: impl Iterator<Item: Into<&'static str>>) -> Vec<Choice> {
    let system = (SYSTEM.to_owned(), t!("settings.system"));
    let variants = variants.map(|variant| choice(prefix, variant));
    std::iter::once(system).chain(variants).collect()
}

fn id(chosen: Option<impl Into<&'static str>>) -> String {
    chosen.map_or(SYSTEM, Into::into).to_owned()
}

#[component]
fn ProviderRow(provider: Memo<Provider>) -> impl IntoView {
    let app = App::get();
    let (editing, deleting) = (RwSignal::new(false), RwSignal::new(false));
    let lacks_key = key_fields::is_missing(provider.get_untracked().id);
    let about = move || {
        let settings = provider.get().settings;
        let key = key_fields::describe(settings.key);
        format::caption([Some(settings.base_url), Some(key)])
    };
    view! {
        <div class="card" data-test="provider">
            <ConnectionRow
                name=Signal::derive(move || provider.get().settings.name)
                about=Signal::derive(about)
                editing
                deleting
                tests=["edit-provider", "delete-provider"]
            >
                <Show when=move || lacks_key.get()>
                    <span class="tag bad" data-test="key-missing">{t!("settings.key_missing")}</span>
                </Show>
            </ConnectionRow>
        </div>
        <ProviderDialog open=editing provider />
        <Confirm
            open=deleting
            title=t!("settings.delete_title")
            text=t!("settings.delete_text")
            action=t!("common.delete")
            work=move || app.change(ProviderDelete { id: provider.get().id })
        />
    }
}

#[component]
fn ThisMachine(machine: Machine) -> impl IntoView {
    let app = App::get();
    let (tone, meaning) = match machine.sandbox {
        Sandbox::Bubblewrap | Sandbox::Seatbelt => (Tone::Ok, t!("settings.confined")),
        Sandbox::Landlock => (Tone::Warn, t!("settings.partly_confined")),
        Sandbox::RestrictedToken => (Tone::Warn, t!("settings.writes_confined")),
        Sandbox::None => (Tone::Warn, t!("settings.unconfined")),
    };
    let folder = move |folder: String, test: &'static str| {
        let request = FolderOpen {
            folder: folder.clone(),
        };
        let open = move || app.in_background(call(request.clone()));
        view! {
            <div class="card row">
                <code class="grow">{folder}</code>
                <Button label=t!("common.open_folder") test on_press=open />
            </div>
        }
    };
    view! {
        <Section title=t!("settings.safety")>
            <Note tone test="sandbox">
                <b>{named("settings.sandbox_", machine.sandbox)}</b>
                {machine.sandbox_problem.map(|it| view! { <p>{words().error(&it)}</p> })}
                <p>{meaning}</p>
            </Note>
        </Section>
        <Section title=t!("settings.data") hint=t!("settings.data_hint")>
            {folder(machine.data_folder, "open-data")}
            <super::data_size::DataSize />
        </Section>
        <Section title=t!("settings.logs") hint=t!("settings.logs_hint")>
            {folder(machine.log_folder, "open-logs")}
        </Section>
    }
}

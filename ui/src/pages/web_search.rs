//! The service behind `web_search`.

use convene_protocol::{
    KeySource, SearchService, SearchSettings,
    command::{GetWebSearch, WebSearchSave, WebSearchTest},
};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use super::key_fields::{KeyFields, KeyInputs, safest};
use crate::{
    app::App,
    bridge::call,
    components::{
        Button, Field, Form, Note, Problem, Section, Select, Submit, TextField, TextKind, choice,
        variant,
    },
    operation::Operation,
    status::Tone,
    words::id_of,
};

#[component]
pub fn WebSearch() -> impl IntoView {
    let app = App::get();
    let (service, url) = (RwSignal::new(None), RwSignal::new(String::new()));
    let (key, working) = (KeyFields::default(), Operation::default());
    let (stored, outcome) = (RwSignal::new(None), RwSignal::new(None::<String>));
    working.run(async move {
        if let Some(settings) = call(GetWebSearch {}).await? {
            stored.try_set(Some(settings.service));
            service.try_set(Some(settings.service));
            url.try_set(settings.url);
            key.load(settings.key);
        }
        Ok(())
    });
    let on_choose = move |id: String| {
        let chosen = variant(&id);
        let (address, source) = match chosen {
            Some(SearchService::Brave) => ("https://api.search.brave.com", safest(app)),
            Some(SearchService::Tavily) => ("https://api.tavily.com", safest(app)),
            Some(SearchService::Searxng) | None => ("", KeySource::None),
        };
        service.set(chosen);
        url.set(address.to_owned());
        key.load(source);
    };
    let read = move || {
        let ((source, key), url) = (key.read(), url.read().trim().to_owned());
        (
            service.get().map(|service| SearchSettings {
                service,
                url,
                key: source,
            }),
            key,
        )
    };
    let save = move || {
        let ((settings, key), chosen) = (read(), service.get());
        outcome.set(None);
        working.run(async move {
            call(WebSearchSave { settings, key }).await?;
            stored.try_set(chosen);
            outcome.try_set(Some(t!("settings.search_saved")));
            Ok(())
        });
    };
    let test = move || {
        let (Some(settings), key) = read() else {
            return;
        };
        outcome.set(None);
        working.run(async move {
            let titles = call(WebSearchTest { settings, key }).await?;
            outcome.try_set(Some(t!("settings.search_found", found = titles.len())));
            Ok(())
        });
    };
    let choices = || {
        let services = SearchService::iter().map(|it| choice("settings.service_", it));
        std::iter::once((String::new(), t!("settings.search_none")))
            .chain(services)
            .collect()
    };
    let chosen = move || service.get().map(id_of).unwrap_or_default().to_owned();
    view! {
        <Section title=t!("settings.search") hint=t!("settings.search_hint")>
            <div on:input:capture=move |_| outcome.set(None)>
                <Form test="search-form" operation=working on_submit=save>
                    <Field label=t!("settings.search_service")>
                        <Select name="search_service" choices chosen on_choose />
                    </Field>
                    <Show when=move || service.read().is_some()>
                        <TextField name="search_url" label=t!("settings.search_url") value=url kind=TextKind::Code />
                        {move || {
                            let is_new = stored.get() != service.get();
                            view! { <KeyInputs fields=key label=t!("settings.search_key") is_new /> }
                        }}
                    </Show>
                    <Problem error=working.error />
                    {move || outcome.get().map(|text| view! {
                        <Note tone=Tone::Ok test="search-outcome">{text}</Note>
                    })}
                    <Show when=move || service.read().is_some() || stored.read().is_some()>
                        <div class="actions">
                            <Button
                                label=t!("settings.search_test")
                                test="test-search"
                                disabled=Signal::derive(move || working.busy.get() || service.read().is_none())
                                on_press=test
                            />
                            <Submit label=t!("common.save") test="save-search" disabled=working.busy />
                        </div>
                    </Show>
                </Form>
            </div>
        </Section>
    }
}

//! A project's settings in a form: its own page's, or that of a team whose usual project it is.

use convene_protocol::{
    ProjectCard, ProjectSettings, Result, Suggestions, TeamSettings,
    command::{GetProject, ProjectSave},
};
use leptos::prelude::*;

use super::setting_field::SettingField;
use crate::{
    app::App,
    bridge::call,
    components::{Button, Icon, Unsaved},
    format,
};

#[derive(Clone, Copy)]
pub struct ProjectFields {
    /// Each with the text that it was loaded with.
    fields: StoredValue<Vec<(SettingField, String)>>,
}

impl Default for ProjectFields {
    fn default() -> Self {
        let fields = SettingField::all(true)
            .into_iter()
            .map(|it| (it, String::new()));
        Self {
            fields: StoredValue::new(fields.collect()),
        }
    }
}

impl ProjectFields {
    /// A field that the user has edited stays as it is.
    pub fn load(self, project: ProjectSettings) {
        let mut settings = TeamSettings::default().with(project);
        for (field, loaded) in self
            .fields
            .try_write_value()
            .iter_mut()
            .flat_map(|it| it.iter_mut())
        {
            if *field.text.read_untracked() == *loaded {
                field.load(&mut settings);
                *loaded = field.text.get_untracked();
            }
        }
    }

    /// Saves only what the user has edited, since other teams rely on the rest.
    pub fn save(
        self,
        app: App,
        folder: String,
        name: Option<String>,
    ) -> impl Future<Output = Result<ProjectCard>> {
        let mut edited = self.fields.get_value();
        edited.retain(|(field, loaded)| *field.text.read_untracked() != *loaded);
        let mut typed = TeamSettings::default();
        let read = untrack(|| {
            edited
                .iter()
                .try_for_each(|(field, _)| field.read(&mut typed))
        });
        async move {
            read?;
            let project = call(GetProject {
                folder: folder.clone(),
            })
            .await?;
            let mut settings = TeamSettings::default().with(project.settings);
            edited
                .iter()
                .for_each(|(field, _)| field.copy(&mut typed, &mut settings));
            let saved = app
                .change(ProjectSave {
                    folder,
                    name,
                    settings: settings.of_project(),
                })
                .await?;
            for (field, loaded) in self
                .fields
                .try_write_value()
                .iter_mut()
                .flat_map(|it| it.iter_mut())
            {
                *loaded = field.text.get_untracked();
            }
            Ok(saved)
        }
    }

    pub fn view(self, suggestions: RwSignal<Suggestions>) -> impl IntoView {
        let field = move |(field, _): (SettingField, String)| {
            let list = field.text;
            let offers = move || {
                let Suggestions {
                    checks,
                    copy_files,
                    setup,
                    ..
                } = suggestions.get();
                match field.key {
                    "checks" => checks,
                    "copy_files" => copy_files,
                    "setup" => Vec::from_iter(setup.filter(|_| list.read().trim().is_empty())),
                    _ => Vec::new(),
                }
            };
            view! { {field.view()} <Offers label=t!("teams.suggested_checks") list offers /> }
        };
        self.fields
            .get_value()
            .into_iter()
            .map(field)
            .collect_view()
    }
}

/// What the project suggests for a list and the list lacks, each a click away.
#[component]
fn Offers(
    label: String,
    list: RwSignal<String>,
    offers: impl Fn() -> Vec<String> + Send + Sync + 'static,
) -> impl IntoView {
    let unsaved = Unsaved::get();
    let offer = move |offer: String| {
        let line = offer.clone();
        let add = move || {
            let mut lines = format::lines(&list.read());
            lines.push(line.clone());
            list.set(lines.join("\n"));
            unsaved.set(true);
        };
        view! {
            <Button label=offer test="suggestion" class="chip mono" icon=Icon::Plus on_press=add />
        }
    };
    move || {
        let (mut offers, listed) = (offers(), format::lines(&list.read()));
        offers.retain(|offer| !listed.contains(offer));
        (!offers.is_empty()).then(|| {
            view! {
                <div class="row wrap chips">
                    <small>{label.clone()}</small>
                    {offers.into_iter().map(offer).collect_view()}
                </div>
            }
        })
    }
}

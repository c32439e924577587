//! The roles that an agent can be given, and the permissions that come with one.

use convene_protocol::{Access, CustomRole, Permissions, Role, text::clip};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use crate::{
    app::App,
    components::{Field, Select, VariantSelect, choice, variant},
    words::{id_of, named},
};

#[derive(Clone, PartialEq)]
pub enum RoleChoice {
    BuiltIn(Role),
    Custom(CustomRole),
}

impl RoleChoice {
    pub fn all(app: App) -> Vec<Self> {
        let custom = app.custom_roles.get().into_iter().map(Self::Custom);
        Role::iter().map(Self::BuiltIn).chain(custom).collect()
    }

    pub fn id(&self) -> String {
        match self {
            Self::BuiltIn(role) => id_of(*role).to_owned(),
            Self::Custom(role) => format!("custom:{}", role.name),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::BuiltIn(role) => named("agents.role_", *role),
            Self::Custom(role) => role.name.clone(),
        }
    }

    pub fn duty(&self) -> String {
        match self {
            Self::BuiltIn(role) => named("agents.duty_", *role),
            Self::Custom(role) => clip(&role.prompt, 160),
        }
    }

    pub fn prompt(&self, app: App) -> String {
        match self {
            Self::BuiltIn(role) => app.defaults(*role).map(|it| it.prompt).unwrap_or_default(),
            Self::Custom(role) => role.prompt.clone(),
        }
    }
}

/// Read, write, commands, web and questions.
#[derive(Clone, Copy)]
pub struct PermissionFields([RwSignal<Access>; 5]);

fn listed(
    Permissions {
        read,
        write,
        commands,
        web,
        questions,
    }: Permissions,
) -> [Access; 5] {
    [read, write, commands, web, questions]
}

impl PermissionFields {
    pub fn new(permissions: Permissions) -> Self {
        Self(listed(permissions).map(RwSignal::new))
    }

    pub fn read(self) -> Permissions {
        let [read, write, commands, web, questions] = self.0.map(|field| field.get());
        Permissions {
            read,
            write,
            commands,
            web,
            questions,
        }
    }

    /// What the user has left as `old` has it follows `new`.
    pub fn follow(self, old: Permissions, new: Permissions) {
        for (field, (old, new)) in self
            .0
            .into_iter()
            .zip(listed(old).into_iter().zip(listed(new)))
        {
            if field.get() == old {
                field.set(new);
            }
        }
    }

    pub fn view(self) -> impl IntoView {
        let [read, write, commands, web, questions] = self.0;
        // To ask leave to ask is to ask.
        let may_ask = move || match questions.get() {
            Access::Allow | Access::Ask => Access::Allow,
            Access::Deny => Access::Deny,
        };
        let allow_or_deny = || {
            [Access::Allow, Access::Deny]
                .map(|access| choice("agents.access_", access))
                .into()
        };
        view! {
            <div class="pair">
                <Field label=t!("agents.read")>
                    <VariantSelect name="read" prefix="agents.access_" value=read />
                </Field>
                <Field label=t!("agents.write")>
                    <VariantSelect name="write" prefix="agents.access_" value=write />
                </Field>
                <Field label=t!("agents.commands")>
                    <VariantSelect name="commands" prefix="agents.access_" value=commands />
                </Field>
                <Field label=t!("agents.web")>
                    <VariantSelect name="web" prefix="agents.access_" value=web />
                </Field>
                <Field label=t!("agents.questions")>
                    <Select
                        name="questions"
                        choices=allow_or_deny
                        chosen=move || id_of(may_ask()).to_owned()
                        on_choose=move |id| questions.set(variant(&id).unwrap_or(Access::Allow))
                    />
                </Field>
            </div>
        }
    }
}

//! Writes a team file. What is as it would be by default is left out.

use convene_flow::role;
use convene_protocol::{
    AgentSettings, CarryOver, FileError, GatewayAgent, Handle, KeySource, ModelRef, Network,
    Permissions, ProviderSettings, RoundtableSettings, RunnerSettings, Secret, ServerSettings,
    TeamSession, TeamSettings, TokenSource, Transport, Tuning,
};
use toml::Value;

use super::{
    Location, Result, Services, TeamFile, UNLIMITED, provider, quote::holds_key,
    roundtable::CARRY_OVERS, service::GATEWAY,
};

/// Refuses a team in which one of `secrets`, or anything like a key, was pasted.
/// Of the places where a key can be, only a variable is written.
pub fn write(team: &TeamFile, location: &Location, secrets: &[Secret]) -> Result<String> {
    let mut file = Writer {
        text: String::new(),
        section: String::new(),
        secrets,
        leak: None,
    };
    file.put("name", team.name.as_str());
    file.put("controller", team.controller.as_str());
    file.settings(&team.settings, location);
    for (id, provider) in &team.services.providers {
        file.provider(id.as_str(), provider);
    }
    for (id, server) in &team.services.servers {
        file.server(id.as_str(), server, location);
    }
    for (id, agent) in &team.agents {
        file.agent(id, agent, &team.services);
    }
    match file.leak {
        Some(setting) => Err(FileError::HoldsKey { setting }),
        None => Ok(file.text),
    }
}

struct Writer<'a> {
    text: String,
    /// What comes before a key in the name of a setting.
    section: String,
    secrets: &'a [Secret],
    /// The first setting that holds a key.
    leak: Option<String>,
}

impl Writer<'_> {
    fn settings(&mut self, team: &TeamSettings, location: &Location) {
        let default = TeamSettings::default();
        let TeamSettings {
            folder,
            checks,
            off_limits,
            budget_tokens,
            max_parallel,
            parallel_checks,
            setup,
            copy_files,
            shared_secrets,
            checks_network,
            commands_network,
            local_only,
            allowed_hosts,
            // Nobody allows anything on another's behalf.
            grants: _,
            auto_approve,
            controller_works,
            rule_paths,
            board_days,
            roundtable,
        } = team;
        self.some("folder", folder.as_ref().map(|it| location.shorten(it)));
        self.list("checks", checks);
        self.list("off_limits", off_limits);
        let budget = limit(*budget_tokens);
        self.unless("budget_tokens", budget, limit(default.budget_tokens));
        self.unless("max_parallel", *max_parallel, default.max_parallel);
        self.unless("parallel_checks", *parallel_checks, default.parallel_checks);
        self.some("setup", setup.as_deref());
        self.list("copy_files", copy_files);
        self.list("shared_secrets", shared_secrets);
        let switch = |network| (network != Network::Proxy).then_some(network == Network::Open);
        self.some("checks_network", switch(*checks_network));
        self.some("commands_network", switch(*commands_network));
        self.unless("local_only", *local_only, default.local_only);
        self.list("allowed_hosts", allowed_hosts);
        self.unless("auto_approve", *auto_approve, default.auto_approve);
        self.unless(
            "controller_works",
            *controller_works,
            default.controller_works,
        );
        self.unless("rule_paths", rule_paths.clone(), default.rule_paths);
        self.unless("board_days", *board_days, default.board_days);
        if *roundtable != default.roundtable {
            self.roundtable(roundtable);
        }
    }

    fn roundtable(&mut self, table: &RoundtableSettings) {
        let default = RoundtableSettings::default();
        let RoundtableSettings {
            participants,
            rounds,
            team_session,
            survivors_only,
            round_seconds,
            min_views,
            anonymous,
            carry_over,
        } = table;
        self.begin("[roundtable]", "roundtable");
        self.list("participants", participants);
        self.unless("rounds", *rounds, default.rounds);
        match team_session {
            TeamSession::Nobody => {}
            TeamSession::Everybody => self.put("team_session", true),
            TeamSession::Only { agents } => self.put(
                "team_session",
                Vec::from_iter(agents.iter().map(|id| id.as_str())),
            ),
        }
        self.unless("survivors_only", *survivors_only, default.survivors_only);
        self.unless("round_seconds", *round_seconds, default.round_seconds);
        self.unless("min_views", *min_views, default.min_views);
        self.unless("anonymous", *anonymous, default.anonymous);
        if let CarryOver::Custom { each, all } = *carry_over {
            self.table("carry_over", [("each", Some(each)), ("all", Some(all))]);
        } else if *carry_over != default.carry_over {
            let named = CARRY_OVERS.iter().find(|(_, it)| it == carry_over);
            self.some("carry_over", named.map(|(name, _)| *name));
        }
    }

    fn tuning(&mut self, tuning: &Tuning, runner: &RunnerSettings) {
        let Tuning {
            temperature,
            effort,
            model_efforts,
            options,
            stronger,
            sees_images,
        } = tuning;
        if !runner.is_outside() {
            self.some("temperature", *temperature);
            self.some("effort", effort.map(<&str>::from));
            let efforts = Vec::from_iter(
                model_efforts
                    .iter()
                    .map(|(it, effort)| (model(it), <&str>::from(effort))),
            );
            self.table(
                "model_efforts",
                efforts
                    .iter()
                    .map(|(it, effort)| (it.as_str(), Some(*effort))),
            );
            self.some("options", options.as_deref());
            self.some("stronger", stronger.as_ref().map(model));
        }
        self.some("sees_images", *sees_images);
    }

    fn provider(&mut self, id: &str, settings: &ProviderSettings) {
        let section = format!("providers.{}", key(id));
        self.begin(&format!("[{section}]"), &section);
        self.unless("name", settings.name.as_str(), id);
        self.put("kind", <&str>::from(settings.kind));
        self.put("base_url", settings.base_url.as_str());
        self.some("api_key_env", variable(&settings.key));
        let usual = provider::preset(settings.kind).and_then(|preset| preset.max_parallel);
        let [own, usual] = [settings.max_parallel, usual].map(|most| limit(most.map(u64::from)));
        self.unless("max_parallel", own, usual);
        for facts in &settings.models {
            let section = format!("{section}.models.{}", key(&facts.model));
            self.begin(&format!("[{section}]"), &section);
            self.some("context_tokens", facts.context_tokens);
            if let Some(price) = facts.price {
                let (input, output) = (Some(price.input), Some(price.output));
                let rates = [
                    ("input", input),
                    ("cached", price.cached),
                    ("output", output),
                ];
                self.table("price", rates);
            }
        }
    }

    fn server(&mut self, id: &str, settings: &ServerSettings, location: &Location) {
        let section = format!("servers.{}", key(id));
        self.begin(&format!("[{section}]"), &section);
        self.unless("name", settings.name.as_str(), id);
        let (key, map) = match &settings.transport {
            Transport::Stdio {
                command,
                variables,
                folder,
                unconfined,
            } => {
                self.list("command", command);
                self.some("folder", folder.as_ref().map(|it| location.shorten(it)));
                self.unless("unconfined", *unconfined, false);
                ("env", variables)
            }
            Transport::Http { url, headers } => {
                self.put("url", url.as_str());
                ("headers", headers)
            }
        };
        let entries = map.iter().map(|(name, text)| (&**name, Some(&**text)));
        self.table(key, entries);
        self.some("key_env", variable(&settings.key));
    }

    fn agent(&mut self, id: &Handle, agent: &AgentSettings, services: &Services) {
        let AgentSettings {
            name,
            role,
            prompt,
            prompt_append,
            runner,
            models,
            permissions,
            servers,
            skills,
            tuning,
        } = agent;
        self.begin("[[agents]]", &format!("agents.{id}"));
        self.put("id", id.as_str());
        self.unless("name", name.as_str(), id.as_str());
        self.put("role", <&str>::from(role));
        match runner {
            RunnerSettings::BuiltIn => {
                self.list("models", models.iter().map(model));
                self.list("servers", servers);
                self.list("skills", skills);
            }
            RunnerSettings::Acp(acp) => {
                self.list("acp", &acp.command);
                self.some("acp_model", acp.model.as_deref());
                self.some("acp_mode", acp.mode.as_deref());
                self.list("acp_env", &acp.variables);
                self.unless("unconfined", acp.unconfined, false);
                self.unless("unconfined_commands", acp.unconfined_commands, false);
            }
            RunnerSettings::Openclaw(agent) => self.gateway_agent(agent, services),
        }
        self.tuning(tuning, runner);
        let usual = named(role::permissions(*role));
        let own = named(*permissions).into_iter().zip(usual);
        self.table(
            "permissions",
            own.map(|(own, usual)| (own.0, (own != usual).then_some(own.1))),
        );
        self.some("prompt", prompt.as_deref());
        self.some("prompt_append", prompt_append.as_deref());
    }

    fn gateway_agent(&mut self, agent: &GatewayAgent, services: &Services) {
        let mut gateways = services.gateways.iter();
        if let Some((_, gateway)) = gateways.find(|(id, _)| *id == agent.gateway) {
            let token = match &gateway.token {
                TokenSource::Key { key } => variable(key),
                TokenSource::Config { .. } => None,
            };
            let entries = [
                ("url", Some(gateway.url.as_str())),
                ("agent", Some(agent.agent.as_str())),
                ("token_env", token),
                ("fingerprint", gateway.fingerprint.as_deref()),
                ("name", Some(&*gateway.name).filter(|name| *name != GATEWAY)),
            ];
            self.table("openclaw", entries);
        }
        self.unless("unconfined_commands", agent.unconfined_commands, false);
    }

    fn begin(&mut self, header: &str, section: &str) {
        self.section = format!("{section}.");
        self.text += &format!("\n{header}\n");
    }

    fn put(&mut self, key: &str, value: impl Into<Value>) {
        self.line(key, &value.into().to_string());
    }

    fn some(&mut self, key: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.put(key, value);
        }
    }

    fn unless<T: Into<Value> + PartialEq>(&mut self, key: &str, value: T, default: T) {
        self.some(key, (value != default).then_some(value));
    }

    fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl ToString>) {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        self.unless(key, items, Vec::new());
    }

    /// A TOML table would sort its keys.
    fn table<'k, T: Into<Value>>(
        &mut self,
        name: &str,
        entries: impl IntoIterator<Item = (&'k str, Option<T>)>,
    ) {
        let entry =
            |(name, value): (&str, Option<T>)| Some(format!("{} = {}", key(name), value?.into()));
        let entries: Vec<_> = entries.into_iter().filter_map(entry).collect();
        if !entries.is_empty() {
            self.line(name, &format!("{{ {} }}", entries.join(", ")));
        }
    }

    fn line(&mut self, key: &str, value: &str) {
        if holds_key(value) || self.secrets.iter().any(|it| it.redact(value) != value) {
            self.leak.get_or_insert(format!("{}{key}", self.section));
        }
        self.text += &format!("{key} = {value}\n");
    }
}

/// In quotes where TOML needs them.
fn key(name: &str) -> String {
    let entry = toml::Table::from_iter([(name.to_owned(), Value::from(0))]).to_string();
    entry.trim_end().trim_end_matches(" = 0").to_owned()
}

fn model(model: &ModelRef) -> String {
    format!("{}/{}", model.provider, model.model)
}

fn limit(most: Option<u64>) -> Value {
    match most {
        Some(most) => i64::try_from(most).unwrap_or(i64::MAX).into(),
        None => UNLIMITED.into(),
    }
}

fn variable(key: &KeySource) -> Option<&str> {
    match key {
        KeySource::Environment { variable } => Some(variable),
        _ => None,
    }
}

fn named(permissions: Permissions) -> [(&'static str, &'static str); 5] {
    let Permissions {
        read,
        write,
        commands,
        web,
        questions,
    } = permissions;
    [
        ("read", read.into()),
        ("write", write.into()),
        ("commands", commands.into()),
        ("web", web.into()),
        ("questions", questions.into()),
    ]
}

//! What holds for the file of any team.

use convene_config::team_file::{self, Services, TeamFile};
use convene_protocol::*;
use proptest::{
    collection::{btree_map, vec},
    option::of,
    prelude::*,
    sample::select,
    test_runner::RngSeed,
};

use crate::{
    import::MIXED,
    team_file_properties::{keys, location, noise, read},
};

/// The reader trims, so it begins and ends with something.
fn text() -> impl Strategy<Value = String> {
    (noise(), "[\\x00-\\x0c\\x0e-\\x1f\\x7f]?\\PC{0,4}").prop_map(|(a, b)| format!("<{a}{b}>"))
}

fn key() -> impl Strategy<Value = KeySource> {
    of("[A-Z_]{1,9}").prop_map(|name| {
        name.map_or(KeySource::None, |variable| KeySource::Environment {
            variable,
        })
    })
}

prop_compose! {
    fn roundtable()(
        participants in vec(Just(AgentId::from("a1")), 0..2),
        team_session in prop_oneof![
            Just(TeamSession::Nobody),
            Just(TeamSession::Everybody),
            vec(Just(AgentId::from("a1")), 0..2).prop_map(|agents| TeamSession::Only { agents }),
        ],
        carry_over in prop_oneof![
            select(vec![CarryOver::Compact, CarryOver::Balanced, CarryOver::Rich]),
            (1..u32::MAX, 1..u32::MAX).prop_map(|(each, all)| CarryOver::Custom { each, all }),
        ],
        (rounds, round_seconds, min_views) in (1..=MAX_TABLE_ROUNDS, 599..602_u32, 1..4_u32),
        (survivors_only, anonymous) in any::<(bool, bool)>(),
    ) -> RoundtableSettings {
        RoundtableSettings {
            participants, rounds, team_session, survivors_only, round_seconds, min_views,
            anonymous, carry_over,
        }
    }
}

prop_compose! {
    fn tuning()(
        (temperature, sees_images) in (of(0.0..=2.0), of(any::<bool>())),
        (effort, efforts) in (of(effort()), btree_map(text(), effort(), 0..3)),
        (option, stronger) in (of(text()), of(text())),
    ) -> Tuning {
        let named = |model| ModelRef { provider: "本地".into(), model };
        Tuning {
            temperature, effort, sees_images,
            model_efforts: efforts.into_iter().map(|(model, it)| (named(model), it)).collect(),
            options: option.map(|text| serde_json::json!({ "stop": text }).to_string()),
            stronger: stronger.map(named),
        }
    }
}

fn effort() -> impl Strategy<Value = Effort> {
    select(vec![Effort::Low, Effort::Medium, Effort::High, Effort::Max])
}

prop_compose! {
    fn settings()(
        (checks, setup, allowed_hosts) in (vec(text(), 0..3), of(text()), vec(text(), 0..2)),
        (off_limits, copy_files) in (vec("[a-z好]{1,5}/\\*", 0..3), vec("[.a-z]{1,5}", 0..2)),
        (budget_tokens, max_parallel) in (of(1..1_u64 << 63), 1..10_u32),
        folder in of("/not there/[a-z好']{1,5}"),
        (flags, auto_approve, controller_works) in any::<([bool; 4], bool, bool)>(),
        (rule_paths, board_days) in (vec("[.a-z]{1,5}", 0..3), 1..=MAX_BOARD_DAYS),
        roundtable in roundtable(),
    ) -> TeamSettings {
        let [parallel_checks, is_chosen, is_open, local_only] = flags;
        let chosen = if is_open { Network::Open } else { Network::Off };
        let [checks_network, commands_network] = [is_chosen, !is_chosen].map(|it| if it { chosen } else { Network::Proxy });
        TeamSettings {
            folder, checks, shared_secrets: off_limits.clone(), off_limits, budget_tokens, max_parallel, parallel_checks, setup,
            copy_files, checks_network, commands_network, local_only, allowed_hosts,
            auto_approve, controller_works, rule_paths, board_days, roundtable,
            grants: Vec::new(),
        }
    }
}

prop_compose! {
    fn provider()(
        (name, key, max_parallel) in (text(), key(), of(1..3_u32)),
        kind in select(vec![ProviderKind::Openai, ProviderKind::Gemini, ProviderKind::Ollama]),
        facts in btree_map(text(), (of(1..u32::MAX), of((0.0..1e3, of(0.0..1.0), 0.0..1e20))), 0..3),
    ) -> ProviderSettings {
        let models = facts.into_iter().map(|(model, (context_tokens, price))| {
            let price = price.map(|(input, cached, output)| Price { input, cached, output });
            ModelFacts { model, context_tokens, price }
        });
        let base_url = "http://127.0.0.1:1".into();
        ProviderSettings { name, kind, base_url, key, max_parallel, models: models.collect() }
    }
}

fn server() -> impl Strategy<Value = ServerSettings> {
    let values = || btree_map("[A-Z][.A-Z]?", "[ a-z'\"\\\\]{0,5}", 0..3);
    let stdio = (
        vec(noise(), 0..3),
        values(),
        of("/not there/[a-z]"),
        any::<bool>(),
    )
        .prop_map(|(arguments, variables, folder, unconfined)| {
            let command = [vec!["a".into()], arguments].concat();
            (
                Transport::Stdio {
                    command,
                    variables,
                    folder,
                    unconfined,
                },
                KeySource::None,
            )
        });
    let http = (values(), key()).prop_map(|(headers, key)| {
        let url = "http://127.0.0.1:2/mcp".into();
        (Transport::Http { url, headers }, key)
    });
    (text(), prop_oneof![stdio, http]).prop_map(|(name, (transport, key))| ServerSettings {
        name,
        transport,
        key,
    })
}

prop_compose! {
    fn agent()(
        (name, prompt, prompt_append) in (text(), of(text()), of(text())),
        role in select(vec![Role::Lead, Role::Reviewer, Role::Oracle, Role::Steward]),
        tuning in tuning(),
        access in prop::array::uniform5(select(vec![Access::Allow, Access::Ask, Access::Deny])),
        (model, mode, words) in (text(), of(text()), vec(text(), 0..3)),
        (kind, [unconfined, unconfined_commands], variables) in (0..3, any::<[bool; 2]>(), vec("[A-Z]{3}", 0..3)),
    ) -> AgentSettings {
        let [read, write, commands, web, questions] = access;
        let permissions = Permissions { read, write, commands, web, questions };
        let mut agent = AgentSettings {
            prompt, prompt_append, ..AgentSettings::new(name, role, permissions)
        };
        agent.tuning.sees_images = tuning.sees_images;
        if kind == 0 {
            agent.tuning = tuning;
            agent.models = vec![ModelRef { provider: "本地".into(), model }];
            (agent.servers, agent.skills) = (vec!["docs".into()], words);
        } else if kind == 1 {
            let (command, model) = ([vec!["a".into()], words].concat(), Some(model));
            agent.runner = RunnerSettings::Acp(AcpAgent { command, model, mode, variables, unconfined, unconfined_commands });
        } else {
            let gateway = "gateway-1".into();
            agent.runner = RunnerSettings::Openclaw(GatewayAgent { gateway, agent: model, unconfined_commands });
        }
        agent
    }
}

prop_compose! {
    fn team()(
        (name, settings, provider, server) in (text(), settings(), provider(), server()),
        (gateway, key, fingerprint) in (text(), key(), of("[0-9a-f]{64}")),
        agents in vec(agent(), 1..4),
    ) -> TeamFile {
        let url = "wss://127.0.0.1:3".into();
        let gateway = GatewaySettings { name: gateway, url, token: TokenSource::Key { key }, fingerprint };
        let is_used = agents.iter().any(|it| matches!(it.runner, RunnerSettings::Openclaw(_)));
        let services = Services {
            providers: vec![("本地".into(), provider)],
            gateways: Vec::from_iter(is_used.then(|| ("gateway-1".into(), gateway))),
            servers: vec![("docs".into(), server)],
        };
        let controller = format!("a{}", agents.len()).into();
        let agents = (1..).map(|number| format!("a{number}").into()).zip(agents).collect();
        TeamFile { name, controller, settings, services, agents }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_team_reads_back_as_it_was_written(team in team()) {
        let text = team_file::write(&team, &location(), &[]).unwrap();
        prop_assert_eq!(read(&text), Ok(team), "{}", text);
    }

    #[test]
    fn a_key_that_was_pasted_anywhere_is_never_written(key in keys(), place in 0..4) {
        let mut team = read(MIXED).unwrap();
        match (place, &mut team.agents[1].1) {
            (0, _) => team.services.providers[0].1.base_url += &format!("?key={key}"),
            (1, _) => team.settings.setup = Some(format!("NPM_TOKEN={key} npm ci")),
            (2, AgentSettings { runner: RunnerSettings::Acp(acp), .. }) => {
                acp.command.extend(["--api-key".into(), key]);
            }
            (_, agent) => agent.prompt = Some(format!("Send\nAuthorization: Bearer {key}")),
        }
        let refused = team_file::write(&team, &location(), &[]);
        prop_assert!(matches!(refused, Err(FileError::HoldsKey { .. })), "{:?}", refused);
    }
}

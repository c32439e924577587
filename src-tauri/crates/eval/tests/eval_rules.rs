//! The rules of an evaluation, as data.

use convene_eval::{
    Case, CheckRun, Entrant, EvalProject, HiddenTests, Place, Record, entrants, serves,
    statistics::{share, sign_test},
};
use convene_protocol::{
    Access, Agent, AgentSettings, Eval, EvalAttempt, EvalSearch, ModelRef, Network, Permissions,
    Reach, Role, Team, TeamOrigin, TeamSettings, Usage,
};

fn agent(name: &str, role: Role, model: &str, write: Access) -> Agent {
    let permissions = Permissions {
        read: Access::Allow,
        write,
        commands: Access::Ask,
        web: Access::Allow,
        questions: Access::Allow,
    };
    let mut settings = AgentSettings::new(name.to_owned(), role, permissions);
    settings.servers = vec!["forge".into()];
    settings.models = vec![ModelRef {
        provider: "local".into(),
        model: model.to_owned(),
    }];
    Agent {
        id: name.into(),
        handle: name.into(),
        settings,
        created_at: 1,
        updated_at: 1,
    }
}

fn team(name: &str, agents: &[Agent]) -> (Team, Vec<Agent>) {
    let team = Team {
        id: name.into(),
        name: name.to_owned(),
        controller_id: agents[0].id.clone(),
        member_ids: agents.iter().map(|it| it.id.clone()).collect(),
        settings: TeamSettings {
            commands_network: Network::Open,
            checks_network: Network::Open,
            ..TeamSettings::default()
        },
        origin: TeamOrigin::Window,
        created_at: 1,
        updated_at: 1,
    };
    (team, agents.to_vec())
}

/// A team, its coder alone and its lead alone.
fn three() -> Vec<Entrant> {
    let lead = agent("lead", Role::Lead, "large", Access::Allow);
    let coder = agent("coder", Role::Implementer, "small", Access::Allow);
    entrants(vec![team("pair", &[lead, coder])]).expect("they can write")
}

/// Each case has a `+` or a `-` for each entrant that has attempted it.
fn record(cases: &[&str]) -> Record {
    let attempt = |mark| EvalAttempt {
        solved: mark == '+',
        usage: Usage {
            input: 100,
            ..Usage::default()
        },
        ..EvalAttempt::default()
    };
    let case = |marks: &&str| Case {
        commit: "b".to_owned(),
        parent: "a".to_owned(),
        message: "Mend it".to_owned(),
        tests: 1,
        limit: std::time::Duration::ZERO,
        attempts: marks.chars().map(attempt).collect(),
    };
    Record {
        id: "one".into(),
        created_at: 1,
        head: "c".to_owned(),
        bench: EvalProject {
            folder: "/project".to_owned(),
            checks: vec!["pytest".to_owned()],
            setup: None,
            copy_files: Vec::new(),
            network: Network::Proxy,
        },
        entrants: three(),
        search: EvalSearch {
            wanted: 10,
            is_over: true,
            ..EvalSearch::default()
        },
        cases: cases.iter().map(case).collect(),
        budget: Some(10_000),
        under_way: None,
        halts: Default::default(),
        wasted: Default::default(),
        error: None,
    }
}

fn view(cases: &[&str]) -> Eval {
    record(cases).view(false, &[], Vec::new())
}

fn run(tests: &[(&str, bool)], is_cut_short: bool) -> Vec<CheckRun> {
    let tests = tests.iter().map(|it| (it.0.to_owned(), it.1)).collect();
    vec![CheckRun {
        tests,
        is_cut_short,
    }]
}

#[test]
fn intervals_and_p_values_are_the_usual_ones() {
    let near = |found: f64, wanted: f64| assert!((found - wanted).abs() < 1e-4, "{found} {wanted}");
    for (count, of, low, high) in [
        (5, 10, 0.2366, 0.7634),
        (0, 10, 0.0, 0.2775),
        (9, 10, 0.5958, 0.9821),
        (0, 0, 0.0, 1.0),
    ] {
        near(share(count, of).low, low);
        near(share(count, of).high, high);
    }
    for (wins, losses, p) in [
        (0, 0, 1.0),
        (3, 3, 1.0),
        (5, 0, 0.0625),
        (1, 9, 0.0215),
        (60, 40, 0.0569),
    ] {
        near(sign_test(wins, losses), p);
    }
}

#[test]
fn members_who_can_write_are_tried_alone_once_for_each_model() {
    let members = [
        agent("lead", Role::Lead, "large", Access::Allow),
        agent("tester", Role::Tester, "small", Access::Allow),
        agent("coder", Role::Implementer, "small", Access::Allow),
        agent("oracle", Role::Oracle, "largest", Access::Deny),
        agent("asker", Role::Fixer, "medium", Access::Ask),
    ];
    let teams = vec![
        team("all", &members),
        team("two", &members[1..3]),
        team("one", &members[1..2]),
    ];

    let found = entrants(teams).unwrap();

    let places = found
        .iter()
        .map(|it| (it.name.as_str(), it.members_alone.as_slice()));
    let wanted: [(_, &[usize]); 5] = [
        ("all", &[1, 2]),
        ("coder", &[]),
        ("lead", &[]),
        ("two", &[1]),
        ("one", &[]),
    ];
    assert_eq!(Vec::from_iter(places), wanted);
}

#[test]
fn nobody_has_the_web_or_a_server_or_gains_a_permission() {
    for entrant in three() {
        assert_eq!(entrant.settings.commands_network, Network::Proxy);
        assert_eq!(entrant.settings.checks_network, Network::Proxy);
        assert!(
            entrant
                .agents
                .iter()
                .all(|it| it.settings.servers.is_empty())
        );
        for Permissions { web, commands, .. } in
            entrant.agents.iter().map(|it| it.settings.permissions)
        {
            assert_eq!((web, commands), (Access::Deny, Access::Ask));
        }
    }
}

#[test]
fn a_flaky_test_neither_makes_a_case_nor_fails_a_result() {
    let after = [
        run(&[("new", true), ("old", true), ("flaky", true)], false),
        run(&[("new", true), ("old", true), ("flaky", false)], false),
    ];
    let before = |new| run(&[("new", new), ("old", true), ("flaky", false)], false);
    assert!(HiddenTests::find(&after, &[before(false), before(true)]).is_none());

    let tests = HiddenTests::find(&after, &[before(false), before(false)]).unwrap();
    let broken = run(&[("new", true), ("old", false)], false);
    assert_eq!(tests.failing(std::slice::from_ref(&broken)), ["old"]);
    assert!(tests.failing(&[broken, before(true)]).is_empty());
    assert_eq!(tests.failing(&[run(&[], false)]), ["new", "old"]);
}

#[test]
fn a_test_that_is_missing_before_counts_only_where_tests_did_not_load() {
    let after = [run(&[("new", true)], false)];
    assert!(HiddenTests::find(&after, &[run(&[], true)]).is_some());
    assert!(HiddenTests::find(&after, &[run(&[], false)]).is_none());
}

#[test]
fn only_the_cases_that_all_have_attempted_are_scored_but_all_are_paid_for() {
    let cases = ["+-+", "+", ""];
    let (record, eval) = (record(&cases), view(&cases));
    let next = record.next().unwrap();
    assert_eq!(
        next,
        Place {
            case: 1,
            entrant: 1
        }
    );
    assert_eq!(record.allowance(next).tokens(), 9600);
    assert_eq!(
        (eval.entrants[0].score.solved.of, eval.cost.spent.total()),
        (1, 400)
    );
    assert_eq!(
        (eval.cost.attempts_left, eval.cost.forecast),
        (5, Some(500))
    );
    assert_eq!(view(&["+"]).cost.forecast, None);
}

#[test]
fn a_team_is_called_better_than_its_best_member_only_beyond_chance() {
    let compared = |wins| view(&[vec!["+-+"], vec!["+--"; wins]].concat()).comparisons[0];
    assert_eq!((compared(5).second, compared(5).better()), (2, None));
    assert_eq!((compared(6).only_first, compared(6).better()), (6, Some(0)));
}

#[test]
fn asking_again_finds_the_same_evaluation_until_a_team_changes_or_a_finished_one_is_outdated() {
    let mut asked = record(&[]);
    assert!(record(&["+++"]).answers(&asked) && !record(&[]).answers(&asked));
    asked.head = "later".to_owned();
    assert!(record(&["++"]).answers(&asked) && !record(&["+++"]).answers(&asked));
    asked.entrants[0].agents[0].settings.models.clear();
    assert!(!record(&["++"]).answers(&asked));
}

#[test]
fn the_search_gives_up_after_three_commits_in_vain_for_each_case_wanted() {
    let mut record = record(&[""]);
    record.search.rejected = 29;
    assert!(record.wants_more_cases());
    record.search.rejected = 30;
    assert!(!record.wants_more_cases());
}

#[test]
fn a_remote_is_served_by_its_host_and_those_beneath_it_but_on_this_machine_by_one_port() {
    for (host, remote, wanted) in [
        ("forge.test:8443", "forge.test", true),
        ("api.forge.test", "forge.test", true),
        ("myforge.test", "forge.test", false),
        ("127.0.0.1:3000", "localhost:3000", true),
        ("localhost:5432", "localhost:3000", false),
        ("/srv/forge.test", "forge.test", false),
    ] {
        let [host, remote] = [host, remote].map(|it| Reach::parse(it).unwrap());
        assert_eq!(serves(&host, &remote), wanted, "{host}");
    }
}

#[test]
fn an_example_in_the_commits_own_comments_is_not_asked_of_a_result() {
    let after = [run(&[("test_neg", true), ("doc of _flip", true)], false)];
    let tests = HiddenTests::find(&after, &[run(&[], true)]).unwrap();
    assert_eq!(tests.failing(&[run(&[("test_neg", true)], false)]), [""; 0]);
    assert_eq!(tests.failing(&[run(&[("other", true)], false)]).len(), 2);
}

#[test]
fn a_commits_message_addresses_nobody() {
    let mut record = record(&[""]);
    for (message, wanted) in [
        (
            "Use @teamwork, says @Team <me@team.org>",
            "Use @teamwork, says Team <me@team.org>",
        ),
        ("谢谢@coder的修复", "谢谢coder的修复"),
        ("＠lead さん, @@coder", "lead さん, coder"),
        ("Read @team.toml", "Read @team.toml"),
    ] {
        record.cases[0].message = message.to_owned();
        let goal = record.cases[0].goal(&record.entrants[0]);
        assert!(goal.ends_with(&format!("\n{wanted}")), "{goal}");
    }
}

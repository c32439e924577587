//! What holds for any team file.

use convene_config::team_file::{self, Location, TeamFile};
use convene_protocol::{Language, Price};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::json;

use crate::team_file::SMALL;

pub fn location() -> Location<'static> {
    Location {
        file: "team.toml".as_ref(),
        home: None,
    }
}

pub fn read(bytes: impl AsRef<[u8]>) -> Result<TeamFile, String> {
    team_file::parse(&location(), bytes.as_ref())
        .map_err(|error| convene_translations::words(Language::En).error(&error.into()))
}

/// Text that is rich in TOML's syntax.
pub fn noise() -> impl Strategy<Value = String> {
    let tokens = vec![
        "[",
        "]",
        "{",
        "}",
        ".",
        ",",
        "=",
        "\"",
        "'",
        "\"\"\"",
        "\\",
        "#",
        "\n",
        " ",
        "0",
        "-1",
        "nan",
        "true",
        "id",
        "models",
        "price",
        "[[agents]]",
        "好",
        "\u{feff}",
    ];
    prop::collection::vec(select(tokens), 0..6).prop_map(|tokens| tokens.concat())
}

/// The shapes of real keys.
pub fn keys() -> impl Strategy<Value = String> {
    "(sk-|sk-ant-api03-|gsk_|hf_|AIza|)[A-Za-z0-9]{30,48}[0-9]|[0-9a-f]{31}[0-9]"
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_mangled_file_is_a_whole_team_or_is_refused_at_one_of_its_lines(
        at: Index,
        cut in 0..12_usize,
        noise in noise(),
    ) {
        let mut bytes = SMALL.as_bytes().to_vec();
        let at = at.index(bytes.len());
        bytes.splice(at..(at + cut).min(SMALL.len()), noise.bytes());
        match read(&bytes) {
            Ok(team) => {
                prop_assert!(team.agents.iter().any(|(id, _)| *id == team.controller));
                for model in team.agents.iter().flat_map(|(_, agent)| &agent.models) {
                    prop_assert!(team.services.providers.iter().any(|(id, _)| *id == model.provider));
                }
            }
            Err(error) => {
                let line: usize = error.split(':').nth(1).unwrap().parse()?;
                let lines = bytes.split(|byte| *byte == b'\n').count();
                prop_assert!((1..=lines).contains(&line), "{error}");
            }
        }
    }

    #[test]
    fn any_text_reads_back_in_any_encoding_and_is_never_taken_for_nesting(
        noise in noise(),
        encoding in 0..4,
        literal: bool,
    ) {
        let prompt = format!("<{noise}{}>", "[{.".repeat(40));
        let written = match literal && !prompt.contains("'''") {
            true => format!("'''{prompt}'''"),
            false => json!(prompt).to_string(),
        };
        let text = format!("{SMALL}prompt_append = {written} # it's {}\n", "[".repeat(40));
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => windows.into_bytes(),
            2 => windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        prop_assert_eq!(&read(bytes).unwrap().agents[1].1.prompt_append, &Some(prompt));
    }

    #[test]
    fn a_price_reads_back_or_is_refused(input in prop::num::f64::ANY, output: u16) {
        let price = Price { input, cached: None, output: output.into() };
        let facts = format!("price = {{ input = {input:?}, output = {output} }}").to_lowercase();
        match read(format!("{SMALL}[providers.local.models.'org/a.b:7']\n{facts}")) {
            Ok(team) => {
                let facts = team.services.providers[0].1.facts("org/a.b:7").unwrap();
                prop_assert_eq!(facts.price, Some(price).filter(|price| price.is_valid()));
            }
            Err(error) => prop_assert!(!price.is_valid() && error.contains(":24: “input”"), "{error}"),
        }
    }

    #[test]
    fn a_misspelt_key_is_named_with_its_line(line: Index, typo in "[x-z]{1,3}") {
        let mut lines: Vec<_> = SMALL.lines().map(str::to_owned).collect();
        let keyed: Vec<_> = (0..lines.len()).filter(|at| lines[*at].contains(" = ")).collect();
        let at = *line.get(&keyed);
        lines[at].insert_str(1, &typo);
        let (key, _) = lines[at].split_once(' ').unwrap();
        let error = read(lines.join("\n")).unwrap_err();
        let expected = format!("team.toml:{}: Unknown key “{key}”", at + 1);
        prop_assert!(error.starts_with(&expected), "{error}");
    }

    #[test]
    fn a_key_that_is_pasted_anywhere_shows_in_no_error(
        key in keys(),
        (sound, pasted) in select(vec![
            ("name = ", "KEY\nname = "),
            ("name = ", "KEY = 1\nname = "),
            ("name = ", "api_key = 'KEY'\nname = "),
            ("name = ", "providers.KEY = 1\nname = "),
            ("\"团队\"", "KEY"),
            ("\"lead\"", "'KEY'"),
            ("src/legacy/**", "../KEY"),
            ("openai", "KEY"),
            ("http://127.0.0.1:1/v1", "KEY"),
            ("kind = ", "api_key_env = 'KEY'\nkind = "),
            ("kind = ", "models.KEY = 1\nkind = "),
            ("coder", "Bearer KEY"),
            ("implementer", "KEY"),
            ("local/small", "KEY"),
            ("local/small", "KEY/small"),
        ]),
    ) {
        let error = read(SMALL.replacen(sound, &pasted.replace("KEY", &key), 1)).unwrap_err();
        prop_assert!(!error.contains(&key[key.len() - 12..]), "{error}");
    }
}

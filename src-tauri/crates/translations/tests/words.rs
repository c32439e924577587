use std::collections::{BTreeMap, BTreeSet};

use convene_protocol::{
    AcpError, AppError, DocumentError, FileError, FolderError, ForgeError, GatewayError, Language,
    ModelError, Notice, PlanError, ToolError,
};
use strum::VariantNames;

/// Each key with the arguments that its text names. Only English has singular forms.
fn shape(language: Language) -> BTreeMap<&'static str, BTreeSet<&'static str>> {
    let arguments = |text: &'static str| {
        let parts = text.split('{').skip(1);
        parts
            .filter_map(|part| Some(part.split_once('}')?.0))
            .collect()
    };
    let entries = convene_translations::words(language)
        .entries()
        .filter(|(key, _)| !key.ends_with("_one"));
    entries.map(|(key, text)| (key, arguments(text))).collect()
}

#[test]
fn the_three_languages_have_the_same_keys_and_arguments() {
    let english = shape(Language::En);
    for language in [Language::Zh, Language::Ja] {
        let other = shape(language);
        let keys = english.keys().chain(other.keys());
        let differing: BTreeSet<_> = keys
            .filter(|key| english.get(*key) != other.get(*key))
            .collect();
        assert!(
            differing.is_empty(),
            "{language:?} differs from English in {differing:?}"
        );
    }
}

#[test]
fn every_code_has_words_and_no_words_are_left_over() {
    for (namespace, codes) in [
        ("acp-errors.", AcpError::VARIANTS),
        ("eval-errors.", convene_protocol::EvalError::VARIANTS),
        ("forge-errors.", ForgeError::VARIANTS),
        ("gateway-errors.", GatewayError::VARIANTS),
        ("tool-errors.", ToolError::VARIANTS),
        ("app-errors.", AppError::VARIANTS),
        ("document-errors.", DocumentError::VARIANTS),
        ("file-errors.", FileError::VARIANTS),
        ("folder-errors.", FolderError::VARIANTS),
        ("model-errors.", ModelError::VARIANTS),
        ("plan-errors.", PlanError::VARIANTS),
        ("notices.", Notice::VARIANTS),
    ] {
        let keys = shape(Language::En).into_keys();
        let worded: BTreeSet<_> = keys.filter_map(|key| key.strip_prefix(namespace)).collect();
        assert_eq!(worded, codes.iter().copied().collect(), "{namespace}");
    }
}

#[test]
fn an_argument_is_never_read_as_a_template() {
    let error = PlanError::UnknownAgent {
        task: "{agent}".into(),
        agent: "{task}".into(),
    };
    assert_eq!(
        convene_translations::words(Language::En).error(&error.into()),
        "Task {agent} is given to “{task}”, who is not on this team."
    );
}

#[test]
fn a_count_of_one_takes_the_singular_where_there_is_one() {
    let applied =
        |language, count| convene_translations::words(language).notice(&Notice::Applied { count });
    assert_eq!(applied(Language::En, 1), "Applied 1 file to your folder");
    assert_eq!(applied(Language::En, 2), "Applied 2 files to your folder");
    assert_eq!(applied(Language::Zh, 1), "已将 1 个文件应用到你的文件夹");
}

#[test]
fn a_locale_picks_its_language() {
    let locales = ["zh-Hans-CN", "ja_JP.UTF-8", "de-DE", "C", ""];
    let languages = [
        Language::Zh,
        Language::Ja,
        Language::En,
        Language::En,
        Language::En,
    ];
    assert_eq!(locales.map(Language::of_locale), languages);
}

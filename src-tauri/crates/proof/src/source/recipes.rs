//! Grafts the recipes that test, in a Makefile or a justfile.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use super::{apply, commands};

struct Rule<'a> {
    head: Range<usize>,
    needs: Vec<&'a str>,
    /// What follows a semicolon in the head.
    inline: &'a str,
    recipe: Range<usize>,
}

pub fn graft(product: &str, tests: &str, checks: &[String]) -> Option<String> {
    let (ours, theirs) = (rules(product), rules(tests));
    let versions = |target| {
        let [own, other] = [(&ours, product), (&theirs, tests)].map(|(rules, text)| {
            rules
                .get(target)
                .into_iter()
                .flatten()
                .map(move |rule: &Rule| (rule, &text[rule.recipe.clone()]))
        });
        own.chain(other)
    };
    let tests_something = |target| {
        versions(target).next().is_some()
            && commands::sounds_like_test(target)
            && !target.contains(['.', '_', '/'])
            || versions(target).any(|(_, recipe)| commands::runs_tests(recipe))
    };
    let mut targets = BTreeSet::from(["test", "check"]);
    targets.extend(
        checks
            .iter()
            .flat_map(|check| commands::arguments(check, "make gmake just")),
    );
    let mut pending: Vec<_> = targets.iter().copied().collect();
    while let Some(target) = pending.pop() {
        for (rule, recipe) in versions(target) {
            let called = commands::arguments(recipe, "make MAKE just");
            for next in rule.needs.iter().copied().chain(called) {
                if !targets.contains(next) && tests_something(next) {
                    targets.insert(next);
                    pending.push(next);
                }
            }
        }
    }
    let mut edits = Vec::new();
    for target in &targets {
        let [mine, other] =
            [&ours, &theirs].map(|rules| rules.get(target).map_or(&[][..], Vec::as_slice));
        let steps = |rule: &Rule| -> Vec<String> {
            rule.needs
                .iter()
                .filter(|need| targets.contains(**need))
                .map(|need| (*need).to_owned())
                .collect()
        };
        for index in 0..mine.len().max(other.len()) {
            match (mine.get(index), other.get(index)) {
                (Some(mine), Some(other)) => {
                    if steps(mine) != steps(other) || !words(mine.inline).eq(words(other.inline)) {
                        edits.push((mine.head.clone(), ended(&tests[other.head.clone()])));
                    }
                    let recipe = &tests[other.recipe.clone()];
                    if !words(&product[mine.recipe.clone()]).eq(words(recipe)) {
                        let lead = if product[mine.head.clone()].ends_with('\n') {
                            ""
                        } else {
                            "\n"
                        };
                        edits.push((mine.recipe.clone(), format!("{lead}{}", ended(recipe))));
                    }
                }
                (Some(mine), None) => edits.push((mine.head.start..mine.recipe.end, String::new())),
                (None, Some(other)) => {
                    let rule = ended(&tests[other.head.start..other.recipe.end]);
                    edits.push((product.len()..product.len(), format!("\n{rule}")));
                }
                (None, None) => {}
            }
        }
    }
    edits.dedup();
    (!edits.is_empty()).then(|| apply(product, edits))
}

fn ended(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}\n")
    }
}

fn words(recipe: &str) -> impl Iterator<Item = &str> {
    let lines = recipe
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines
        .flat_map(str::split_whitespace)
        .filter(|word| *word != "\\")
}

/// Each line with those that a backslash joins to it.
fn lines(text: &str) -> Vec<Range<usize>> {
    let (mut lines, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        if !line.trim_end().ends_with('\\') || end == text.len() {
            lines.push(start..end);
            start = end;
        }
    }
    lines
}

fn rules(text: &str) -> BTreeMap<&str, Vec<Rule<'_>>> {
    let lines = lines(text);
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    for (index, head) in lines.iter().enumerate() {
        let line = &text[head.clone()];
        let Some((names, needs)) = line.split_once(':') else {
            continue;
        };
        if line.starts_with([' ', '\t', '#']) || needs.trim_start_matches(':').starts_with('=') {
            continue;
        }
        // What follows a justfile recipe's name are its parameters.
        let Some(name) = names.split_whitespace().next() else {
            continue;
        };
        if name.contains('=') || names.split_whitespace().any(|word| word.ends_with('=')) {
            continue;
        }
        let mut end = head.end;
        for next in &lines[index + 1..] {
            let line = &text[next.clone()];
            if line.trim().is_empty() || line.starts_with('#') {
                continue;
            }
            if !line.starts_with([' ', '\t']) {
                break;
            }
            end = next.end;
        }
        let (needs, inline) = needs.split_once(';').unwrap_or((needs, ""));
        let (head, recipe) = (head.clone(), head.end..end);
        let needs = needs.split_whitespace().collect();
        rules
            .entry(name.trim_start_matches('@'))
            .or_default()
            .push(Rule {
                head,
                needs,
                inline,
                recipe,
            });
    }
    rules
}

//! Briefs of a roundtable.

use convene_protocol::Handle;

use super::{Table, View};
use crate::{brief::Brief, reply::Marker};

const FIRST: &str = "Give your own view, from your role, under four headings: position, reasons, risks, \
recommendation. Others are asked the same, and nobody sees another's answer yet. You can read the project but not change it.";

const LATER: &str = "Say where you agree, where you disagree and why, and give your updated position. Change it \
for a better argument or new evidence, never to be agreeable.";

const SYNTHESIS: &str = "Sum up the roundtable for the user: what is agreed, your recommendation, the assumptions and \
the risks. Keep the dissent: give each position that differs from yours, with its best reason, and do not blur it into a \
consensus. The user may hand your words to the team as its goal.";

const GAP: &str = "\n[…]\n";

pub(crate) fn round(brief: &mut Brief, table: &Table, agent: &Handle) {
    brief.section("Roundtable topic", &table.topic);
    let title = format!("Now: round {} of {}", table.round(), table.settings.rounds);
    let Some((_, earlier @ [_, ..])) = table.rounds.split_last() else {
        brief.0.extend(table.material.iter().cloned());
        return brief.section(&title, FIRST);
    };
    let others = table.participants.iter().filter(|other| *other != agent);
    let latest = |other| earlier.iter().rev().find_map(|round| round.view_of(other));
    let labelled = others
        .filter_map(latest)
        .map(|it| (table.label(&it.agent), it));
    views(brief, table, labelled.collect());
    brief.section(&title, LATER);
    let marker = Marker::Position;
    brief.say(format!(
        "End by saying whether your position has changed:\n{marker}: {}",
        marker.shape()
    ));
}

pub(crate) fn synthesis(brief: &mut Brief, table: &Table) {
    so_far(brief, table);
    brief.section("Now", SYNTHESIS);
}

/// What the controller is told when the conversation moves on before the synthesis.
pub(crate) fn broken_off(table: &Table) -> String {
    let mut note = Brief(vec![
        "A roundtable was broken off. This is what had been said.".to_owned(),
    ]);
    so_far(&mut note, table);
    note.end(None)
}

fn so_far(brief: &mut Brief, table: &Table) {
    brief.section("Roundtable topic", &table.topic);
    let mut all = Vec::new();
    // Each one's first view holds its reasons, and its last where it ended up.
    for agent in &table.participants {
        let rounds = table.rounds.iter().zip(1..);
        let mut own = rounds.filter_map(|(round, number)| Some((number, round.view_of(agent)?)));
        let ends = [own.next(), own.last()].into_iter().flatten();
        all.extend(
            ends.map(|(number, view)| (format!("{}, round {number}", table.label(agent)), view)),
        );
    }
    views(brief, table, all);
}

fn views(brief: &mut Brief, table: &Table, mut views: Vec<(String, &View)>) {
    let (each, all) = table.settings.carry_over.limits();
    let (mut room, mut left) = (all as usize, views.len());
    // What a short view leaves of its share goes to the longer ones.
    views.sort_by_key(|(_, view)| view.text.chars().count());
    let mut excerpts = Vec::new();
    for (title, view) in views {
        let excerpt = excerpt(&view.text, (room / left).min(each as usize));
        (room, left) = (room - excerpt.chars().count(), left - 1);
        excerpts.push((title, excerpt));
    }
    excerpts.sort();
    for (title, excerpt) in excerpts {
        brief.section(&title, &excerpt);
    }
}

/// The start has the position and the end the recommendation, so the middle goes.
fn excerpt(text: &str, limit: usize) -> String {
    let chars: Vec<_> = text.chars().collect();
    match limit.checked_sub(GAP.chars().count()) {
        Some(room) if chars.len() > limit => {
            let (start, end) = (&chars[..room - room / 3], &chars[chars.len() - room / 3..]);
            String::from_iter(start) + GAP + &String::from_iter(end)
        }
        _ => chars.into_iter().take(limit).collect(),
    }
}

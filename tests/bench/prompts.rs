//! The rows that no clock bears on. The engine's tests hold them too.

use crate::{
    desk::Template,
    requests::{self, MOST_CHARACTERS},
    support::thrift,
    table::Figure,
    table::Unit,
};

pub async fn size() -> Vec<Figure> {
    let calls = requests::of_every_role().await;
    let (characters, call) = requests::largest(&calls);
    let target = format!("at most {MOST_CHARACTERS}");
    vec![Figure {
        measure: "Characters of system prompt, tool schemas and brief, at worst".into(),
        figure: characters.to_string(),
        from: format!("the {}'s `{}` turn", call.model, call.kind),
        target: Some((target, characters <= MOST_CHARACTERS)),
    }]
}

pub async fn extension() -> Vec<Figure> {
    let calls = requests::of_every_role().await;
    let pairs = requests::successions(&calls);
    let extending = pairs.iter().filter(|pair| requests::extends(pair)).count();
    vec![Figure {
        measure: "Requests that extend their session's last one unchanged".into(),
        figure: format!("{}%", extending * 100 / pairs.len()),
        from: format!("{extending} of {}", pairs.len()),
        target: Some(("all".into(), extending == pairs.len())),
    }]
}

pub async fn small_fix() -> Vec<Figure> {
    let (solo, mut figures) = (
        thrift::of_small_fix(Template::Solo, false).await,
        Vec::new(),
    );
    for (members_read, measure) in [
        (
            false,
            "Characters sent for a small fix by the default team, review aside, over a solo agent's",
        ),
        (
            true,
            "The same where each member reads the code before giving its view",
        ),
    ] {
        let team = thrift::of_small_fix(Template::BuildAndReview, members_read).await;
        figures.push(Figure::at_most(
            thrift::MOST_FOR_FIX,
            measure,
            [team, solo],
            Unit::Characters,
        ));
    }
    figures
}

pub async fn follow_up() -> Vec<Figure> {
    let sent = thrift::of_follow_ups(50).await;
    let sides = [
        (
            "Characters sent for the 50th follow-up, over the 5th",
            sent[49],
        ),
        (
            "The same for the dearest of the 50",
            sent.iter().copied().fold(0.0, f64::max),
        ),
    ];
    sides
        .map(|(measure, over)| {
            Figure::at_most(
                thrift::MOST_FOR_FOLLOW_UP,
                measure,
                [over, sent[4]],
                Unit::Characters,
            )
        })
        .into()
}

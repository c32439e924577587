//! The two rows that no clock bears on. The engine's tests hold them too.

use crate::{
    requests::{self, MOST_CHARACTERS},
    table::Figure,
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

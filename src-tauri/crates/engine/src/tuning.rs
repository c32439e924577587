//! An agent's tuning: checked when it is saved, and worked out for each model that it calls.

use convene_flow::Escalation;
use convene_protocol::{AppError, Effort, ModelRef, Result, Tuning};
use serde_json::{Map, Value};

pub(crate) fn check(tuning: &mut Tuning) -> Result<()> {
    if (tuning.temperature).is_some_and(|it| !(0.0..=2.0).contains(&it)) {
        return Err(AppError::BadTemperature.into());
    }
    tuning.options.take_if(|text| text.trim().is_empty());
    options(tuning)?;
    let with_effort = tuning.model_efforts.iter_mut().map(|(model, _)| model);
    for choice in with_effort.chain(&mut tuning.stronger) {
        choice.model = choice.model.trim().to_owned();
        if choice.model.is_empty() {
            return Err(AppError::ModelNameMissing.into());
        }
    }
    Ok(())
}

pub(crate) fn for_model(
    tuning: &Tuning,
    model: &ModelRef,
    escalation: Escalation,
) -> Result<convene_agent::Tuning> {
    let own = tuning.model_efforts.iter().find(|(it, _)| it == model);
    let usual = own.map(|(_, effort)| *effort).or(tuning.effort);
    let lifted = escalation.more_effort.then_some(match usual {
        Some(Effort::Low) => Effort::Medium,
        Some(Effort::Medium) | None => Effort::High,
        Some(Effort::High | Effort::Max) => Effort::Max,
    });
    // Many models that reason have no level above high.
    let below_max = (usual == Some(Effort::Max)).then_some(Effort::High);
    let mut efforts: Vec<_> = [lifted, usual, below_max].into_iter().flatten().collect();
    efforts.dedup();
    Ok(convene_agent::Tuning {
        temperature: tuning.temperature,
        efforts,
        options: options(tuning)?,
    })
}

fn options(tuning: &Tuning) -> Result<Map<String, Value>> {
    serde_json::from_str(tuning.options.as_deref().unwrap_or("{}")).map_err(|error| {
        let cause = error.to_string();
        AppError::BadOptions { cause }.into()
    })
}

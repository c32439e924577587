//! What a call asks for and can do without: an effort, a temperature and images.

use convene_agent::Endpoint;
use convene_protocol::{Effort, ModelError};

/// Those that one model has not refused.
#[derive(Clone)]
pub struct OptionalParameters {
    /// The first one is asked for.
    efforts: Vec<Effort>,
    pub temperature: Option<f64>,
    pub images: bool,
    /// Why some were given up. The user is told once a call has worked without them.
    pub refusals: Vec<ModelError>,
}

#[derive(Clone, Copy)]
enum Parameter {
    Temperature,
    Effort,
    Images,
}

impl OptionalParameters {
    pub fn of(Endpoint { tuning, .. }: &Endpoint) -> Self {
        Self {
            efforts: tuning.efforts.clone(),
            temperature: tuning.temperature,
            images: true,
            refusals: Vec::new(),
        }
    }

    pub fn effort(&self) -> Option<Effort> {
        self.efforts.first().copied()
    }

    /// Gives up a parameter that the error names, if there is one. Some servers refuse with a 404 or 500.
    pub fn drop_named(&mut self, error: &ModelError, has_images: bool) -> bool {
        let cause = cause(error).unwrap_or_default().to_lowercase();
        let names: [(Parameter, &[&str]); 3] = [
            (Parameter::Temperature, &["temperature"]),
            (Parameter::Images, &["image", "vision", "multimodal"]),
            (Parameter::Effort, &["effort", "think", "reasoning"]),
        ];
        names.into_iter().any(|(which, words)| {
            words.iter().any(|word| cause.contains(word)) && self.give_up(which, error, has_images)
        })
    }

    /// The last resort, for a server that does not say what it dislikes.
    pub fn drop_any(&mut self, error: &ModelError, has_images: bool) -> bool {
        let suspects: &[Parameter] = match error {
            ModelError::Rejected { .. } => {
                &[Parameter::Effort, Parameter::Temperature, Parameter::Images]
            }
            // Moving up adds an effort that nobody has tried on this server.
            ModelError::Unavailable { .. } => &[Parameter::Effort],
            _ => &[],
        };
        (suspects.iter()).any(|which| self.give_up(*which, error, has_images))
    }

    fn give_up(&mut self, which: Parameter, error: &ModelError, has_images: bool) -> bool {
        let cause = cause(error).unwrap_or_default().to_owned();
        let refusal = match which {
            Parameter::Temperature if self.temperature.take().is_some() => {
                ModelError::TemperatureRefused { cause }
            }
            Parameter::Images if self.images && has_images => {
                self.images = false;
                ModelError::ImagesRefused { cause }
            }
            Parameter::Effort if !self.efforts.is_empty() => {
                self.efforts.remove(0);
                ModelError::EffortRefused { cause }
            }
            _ => return false,
        };
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
        true
    }
}

fn cause(error: &ModelError) -> Option<&str> {
    match error {
        ModelError::Rejected { cause, .. }
        | ModelError::Unavailable { cause, .. }
        | ModelError::UnknownModel { cause, .. } => Some(cause),
        _ => None,
    }
}

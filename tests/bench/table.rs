//! Figures, and how they are printed.

pub const HEAD: &str = "| Row | Measure | Figure | From | Target | |\n|---|---|---|---|---|---|";

pub struct Figure {
    pub measure: String,
    pub figure: String,
    /// The raw values behind it.
    pub from: String,
    /// With whether it is met.
    pub target: Option<(String, bool)>,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
    Characters,
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Seconds if value >= 1.0 => format!("{value:.2} s"),
            Self::Seconds if value >= 0.1 => format!("{:.0} ms", value * 1e3),
            Self::Seconds => format!("{:.2} ms", value * 1e3),
            Self::Characters => format!("{value:.0}"),
            Self::Bytes if value >= 1e7 => format!("{:.0} MB", value / 1e6),
            Self::Bytes => format!("{:.0} kB", value / 1e3),
        }
    }
}

impl Figure {
    pub fn ratio(measure: impl Into<String>, [over, under]: [f64; 2], unit: Unit) -> Self {
        Self {
            measure: measure.into(),
            figure: format!("{:.2}×", over / under),
            from: format!("{} over {}", unit.show(over), unit.show(under)),
            target: None,
        }
    }

    pub fn at_most(most: f64, measure: impl Into<String>, sides: [f64; 2], unit: Unit) -> Self {
        let is_met = sides.iter().all(|side| *side > 0.0) && sides[0] / sides[1] <= most;
        Self {
            target: Some((format!("at most {most}×"), is_met)),
            ..Self::ratio(measure, sides, unit)
        }
    }

    pub fn line(&self, row: &str) -> String {
        let (target, verdict) = match &self.target {
            Some((target, true)) => (target.as_str(), "met"),
            Some((target, false)) => (target.as_str(), "**missed**"),
            None => ("", ""),
        };
        let cells = [&self.measure, &self.figure, &self.from, target, verdict];
        format!("| `{row}` | {} |", cells.join(" | "))
    }
}

/// The value that this share of them does not exceed.
pub fn percentile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    let rank = (values.len() as f64 * share).ceil() as usize;
    values[rank.max(1) - 1]
}

pub fn median(values: Vec<f64>) -> f64 {
    percentile(values, 0.5)
}

/// The median of each side. A round takes all of them in turn, so that what else the machine does
/// falls on them alike.
pub async fn medians<const SIDES: usize>(
    rounds: usize,
    mut round: impl AsyncFnMut() -> [f64; SIDES],
) -> [f64; SIDES] {
    let mut all = Vec::new();
    for _ in 0..rounds {
        all.push(round().await);
    }
    std::array::from_fn(|side| median(all.iter().map(|round| round[side]).collect()))
}

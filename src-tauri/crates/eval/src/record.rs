//! All that is stored of an evaluation, and what follows from it.

use std::time::Duration;

use convene_protocol::{
    AT, Error, Eval, EvalAttempt, EvalCase, EvalCost, EvalId, EvalSearch, EvalState, Network,
    Price, Timestamp, Usage, count, mentions, text::clip,
};
use serde::{Deserialize, Serialize};

use crate::Entrant;

/// A suggested budget allows this much for an attempt, unless its team's own budget is lower.
const TOKENS_FOR_AN_ATTEMPT: u64 = 500_000;
/// The search gives up after running the checks in vain on this many commits for each case wanted.
const REJECTIONS_FOR_A_CASE: u32 = 3;
const LEAST_REJECTIONS: u32 = 10;
const TITLE_CHARS: usize = 120;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: EvalId,
    pub created_at: Timestamp,
    /// The commit from which the search goes back.
    pub head: String,
    pub bench: EvalProject,
    pub entrants: Vec<Entrant>,
    pub search: EvalSearch,
    pub cases: Vec<Case>,
    pub budget: Option<u64>,
    /// By the next attempt, once that has begun.
    pub under_way: Option<Spent>,
    /// What has halted the next attempt so far.
    pub halts: Halts,
    /// By attempts that were begun anew.
    pub wasted: Usage,
    pub error: Option<Error>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Halts {
    /// The attempt's failures up to this message have been tried again.
    pub heard: u64,
    /// A request of it was refused. A second refusal is the entrant's own failure.
    pub was_refused: bool,
}

/// The project, and how its checks are run. It is the same for all entrants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvalProject {
    pub folder: String,
    pub checks: Vec<String>,
    pub setup: Option<String>,
    pub copy_files: Vec<String>,
    pub network: Network,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub commit: String,
    pub parent: String,
    pub message: String,
    /// How many tests fail before it and pass after.
    pub tests: u32,
    /// Checks that take longer have hung.
    pub limit: Duration,
    /// In the order of the entrants.
    pub attempts: Vec<EvalAttempt>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Spent {
    pub usage: Usage,
    pub millis: u64,
}

/// Which entrant attempts which case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub case: usize,
    pub entrant: usize,
}

/// The tokens that one attempt may use in all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    /// Its team's budget for a run. Spending that ends the attempt.
    pub own: Option<u64>,
    /// What earlier attempts have left of the evaluation's. Spending that only pauses it.
    pub shared: u64,
}

impl Allowance {
    pub fn tokens(self) -> u64 {
        self.own.map_or(self.shared, |own| own.min(self.shared))
    }
}

impl Case {
    /// What the team is asked. It is for models, and so in English.
    pub fn goal(&self, entrant: &Entrant) -> String {
        // Somebody whom the message thanks may have a member's name, and the goal would go to that member alone.
        let agents = entrant.agents.iter();
        let names = agents.flat_map(|it| [(it.handle.as_str(), ()), (&it.settings.name, ())]);
        let (mut message, mut copied) = (String::new(), 0);
        for mention in mentions(&self.message, &Vec::from_iter(names)) {
            message += self.message[copied..mention.at].trim_end_matches(AT);
            copied = mention.at;
        }
        message += &self.message[copied..];
        format!(
            "Make the change that this commit message describes, with tests. \
             Nobody is there to answer questions.\n\n{message}"
        )
    }
}

impl Record {
    /// Whether `asked` would only repeat this one. One that has finished stands until there are new commits.
    pub fn answers(&self, asked: &Self) -> bool {
        let is_over = self.search.is_over && self.next().is_none();
        (&self.bench, &self.entrants) == (&asked.bench, &asked.entrants)
            && self.search.wanted == asked.search.wanted
            && (!is_over || !self.cases.is_empty() && self.head == asked.head)
    }

    /// Whether `asked` is likely meant to go on with this one, which has cost something and is not over.
    pub fn is_left_behind_by(&self, asked: &Self) -> bool {
        let teams = |it: &Self| {
            let teams = it.entrants.iter().filter(|it| it.member_of.is_none());
            Vec::from_iter(teams.map(|it| it.name.clone()))
        };
        self.next().is_some() && self.spent().counted() > 0 && teams(self) == teams(asked)
    }

    pub fn wants_more_cases(&self) -> bool {
        let EvalSearch {
            wanted, rejected, ..
        } = self.search;
        count(self.cases.len()) < wanted
            && rejected < LEAST_REJECTIONS.max(wanted * REJECTIONS_FOR_A_CASE)
    }

    /// Case by case, so that wherever the budget ends, all have had the same ones.
    pub fn next(&self) -> Option<Place> {
        self.left().next()
    }

    fn left(&self) -> impl Iterator<Item = Place> {
        self.cases.iter().enumerate().flat_map(|(case, it)| {
            (it.attempts.len()..self.entrants.len()).map(move |entrant| Place { case, entrant })
        })
    }

    fn spent_by_ended(&self) -> Usage {
        let mut spent = self.wasted;
        for attempt in self.cases.iter().flat_map(|case| &case.attempts) {
            spent += attempt.usage;
        }
        spent
    }

    pub fn spent(&self) -> Usage {
        let mut spent = self.spent_by_ended();
        spent += self.under_way.unwrap_or_default().usage;
        spent
    }

    pub fn has_budget_left(&self) -> bool {
        self.budget.is_some_and(|it| it > self.spent().counted())
    }

    pub fn allowance(&self, place: Place) -> Allowance {
        let budget = self.budget.unwrap_or_default();
        Allowance {
            own: self.entrants[place.entrant].settings.budget_tokens,
            shared: budget.saturating_sub(self.spent_by_ended().counted()),
        }
    }

    pub fn state(&self, is_at_work: bool) -> EvalState {
        match (self.next(), &self.error) {
            _ if is_at_work && !self.search.is_over => EvalState::Searching,
            (Some(place), _) if is_at_work && self.budget.is_some() => EvalState::Working {
                case: count(place.case),
                entrant: count(place.entrant),
            },
            // It is about to let go of its lock.
            (Some(_), _) if is_at_work => EvalState::Searching,
            (_, Some(error)) => EvalState::Halted {
                error: error.clone(),
            },
            _ if !self.search.is_over => EvalState::Stopped,
            _ if self.cases.is_empty() => EvalState::NoCases,
            (None, _) => EvalState::Finished,
            _ if self.budget.is_none() => EvalState::Ready,
            _ if self.has_budget_left() => EvalState::Stopped,
            _ => EvalState::OutOfBudget,
        }
    }

    /// `prices` has an entry for each model that the entrants may call.
    pub fn view(
        &self,
        is_at_work: bool,
        prices: &[Option<Price>],
        unconfined: Vec<String>,
    ) -> Eval {
        let case = |case: &Case| EvalCase {
            commit: case.commit.clone(),
            title: clip(case.message.lines().next().unwrap_or_default(), TITLE_CHARS),
            tests: case.tests,
            attempts: case.attempts.clone(),
        };
        Eval {
            id: self.id.clone(),
            folder: self.bench.folder.clone(),
            created_at: self.created_at,
            state: self.state(is_at_work),
            checks: self.bench.checks.clone(),
            setup: self.bench.setup.clone(),
            search: self.search.clone(),
            entrants: self.standings(),
            cases: self.cases.iter().map(case).collect(),
            comparisons: self.comparisons(),
            cost: self.cost(prices),
            unconfined,
        }
    }

    fn cost(&self, prices: &[Option<Price>]) -> EvalCost {
        let spent = self.spent();
        let allowed = self.left().map(|place| {
            let own = self.entrants[place.entrant].settings.budget_tokens;
            own.unwrap_or(u64::MAX).min(TOKENS_FOR_AN_ATTEMPT)
        });
        let enough = allowed.fold(spent.counted(), u64::saturating_add);
        let dearer = |a: Price, b: Price| Price {
            input: a.input.max(b.input),
            cached: None,
            output: a.output.max(b.output),
        };
        let mut means = self.left().map(|place| self.mean_tokens(place.entrant));
        EvalCost {
            attempts_left: count(self.left().count()),
            spent,
            budget: self.budget,
            suggested_budget: (self.budget.filter(|_| self.has_budget_left())).unwrap_or(enough),
            forecast: means.try_fold(0, |sum: u64, mean| Some(sum.saturating_add(mean?))),
            dearest: prices.iter().flatten().copied().reduce(dearer),
            unpriced: prices.contains(&None),
        }
    }

    fn mean_tokens(&self, entrant: usize) -> Option<u64> {
        let attempts = self.cases.iter().filter_map(|it| it.attempts.get(entrant));
        let tokens = attempts.map(|it| it.usage.counted());
        let sum = tokens.clone().fold(0, u64::saturating_add);
        sum.checked_div(tokens.count() as u64)
    }
}

//! What the attempts add up to.

use std::cmp::Reverse;

use convene_protocol::{EvalAttempt, EvalComparison, EvalEntrant, EvalScore, Usage, count};

use crate::{
    Record,
    statistics::{share, sign_test},
};

impl Record {
    pub(crate) fn standings(&self) -> Vec<EvalEntrant> {
        let entrants = self.entrants.iter().enumerate();
        let standings = entrants.map(|(place, it)| EvalEntrant {
            name: it.name.clone(),
            member_of: it.member_of.clone(),
            score: self.score(place),
        });
        standings.collect()
    }

    /// Compares each team with its best member, and then with each later team.
    pub(crate) fn comparisons(&self) -> Vec<EvalComparison> {
        if self.attempts(0).next().is_none() {
            return Vec::new();
        }
        let is_team = |place: &usize| self.entrants[*place].member_of.is_none();
        let teams = Vec::from_iter((0..self.entrants.len()).filter(is_team));
        let with_members = teams
            .iter()
            .filter_map(|&team| Some(self.compare(team, self.best_member(team)?, true)));
        let with_teams = teams.iter().enumerate().flat_map(|(at, &first)| {
            let later = teams[at + 1..].iter();
            later.map(move |&second| self.compare(first, second, false))
        });
        with_members.chain(with_teams).collect()
    }

    /// An entrant's attempts at the cases that all have attempted, since only those can be compared.
    fn attempts(&self, entrant: usize) -> impl Iterator<Item = &EvalAttempt> {
        let cases = self.cases.iter();
        let whole = cases.filter(|it| it.attempts.len() == self.entrants.len());
        whole.filter_map(move |it| it.attempts.get(entrant))
    }

    fn score(&self, entrant: usize) -> EvalScore {
        let those = |is: fn(&EvalAttempt) -> bool| {
            count(self.attempts(entrant).filter(|it| is(it)).count())
        };
        let (mut usage, mut millis) = (Usage::default(), 0_u64);
        for attempt in self.attempts(entrant) {
            usage += attempt.usage;
            millis = millis.saturating_add(attempt.millis);
        }
        EvalScore {
            solved: share(those(|it| it.solved), those(|_| true)),
            falsely_verified: share(
                those(EvalAttempt::is_falsely_verified),
                those(EvalAttempt::is_verified),
            ),
            usage,
            millis,
        }
    }

    fn best_member(&self, team: usize) -> Option<usize> {
        let members = self.entrants[team].members_alone.iter().copied();
        members.min_by_key(|&member| {
            let score = self.score(member);
            let wrong = score.falsely_verified.count;
            (Reverse(score.solved.count), wrong, score.usage.counted())
        })
    }

    fn compare(&self, first: usize, second: usize, is_best_member: bool) -> EvalComparison {
        let only = |one, other| {
            let pairs = self.attempts(one).zip(self.attempts(other));
            count(pairs.filter(|(a, b)| a.solved && !b.solved).count())
        };
        let (only_first, only_second) = (only(first, second), only(second, first));
        EvalComparison {
            first: count(first),
            second: count(second),
            is_best_member,
            only_first,
            only_second,
            p: sign_test(only_first, only_second),
        }
    }
}

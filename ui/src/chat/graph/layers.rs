//! Places tasks in columns, each to the right of all that it waits for.

use std::collections::HashMap;

/// The height that an arrow takes in a column that it only passes through.
const LANE: f64 = 6.0;
const GAP: f64 = 8.0;
/// A taller graph may have to be scrolled, so it begins at the top, where its reader does.
const TALLEST_BALANCED: f64 = 220.0;

#[derive(Clone, Copy, PartialEq)]
pub struct NodePosition {
    pub column: usize,
    /// The height of its middle.
    pub y: f64,
}

#[derive(Clone, PartialEq)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    /// One spot in each column, from the first task's to the second's.
    pub way: Vec<NodePosition>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Layers {
    /// By task. `None` for one that has nothing to do with any other.
    pub spots: Vec<Option<NodePosition>>,
    pub arrows: Vec<Arrow>,
    pub columns: usize,
    pub height: f64,
}

/// Each task's column, and what it waits for directly: an arrow that others imply is only clutter.
fn rank(after: &[Vec<usize>]) -> (Vec<usize>, Vec<Vec<usize>>) {
    let count = after.len();
    let (mut columns, mut direct) = (vec![0; count], vec![Vec::new(); count]);
    let (mut ranked, mut ancestors) = (vec![false; count], vec![vec![false; count]; count]);
    while let Some(task) =
        (0..count).find(|&task| !ranked[task] && after[task].iter().all(|&it| ranked[it]))
    {
        let mut before = after[task].clone();
        before.sort_by_key(|&it| std::cmp::Reverse(columns[it]));
        let mut known = vec![false; count];
        for it in before {
            if !std::mem::replace(&mut known[it], true) {
                known
                    .iter_mut()
                    .zip(&ancestors[it])
                    .for_each(|(known, is)| *known |= is);
                columns[task] = columns[task].max(columns[it] + 1);
                direct[task].push(it);
            }
        }
        (ranked[task], ancestors[task]) = (true, known);
    }
    (columns, direct)
}

/// Places things of these heights in order, each as near as it can be to where it wants. They make room downwards, or
/// if `balanced`, both ways.
fn stack(parameters: &[(usize, f64, f64)], balanced: bool) -> Vec<f64> {
    let mut floor = f64::MIN;
    let place = |&(_, wish, height): &(usize, f64, f64)| {
        let y = wish.max(floor + height / 2.0);
        floor = y + height / 2.0 + GAP;
        y
    };
    let placed: Vec<_> = parameters.iter().map(place).collect();
    if !balanced {
        return placed;
    }
    let pushed = placed.iter().zip(parameters).map(|(y, wish)| y - wish.1);
    let back = pushed.sum::<f64>() / parameters.len() as f64;
    placed.into_iter().map(|y| y - back).collect()
}

/// `after` has, for each task, the places of those that it waits for. `height` is a task's.
pub fn layers(after: &[Vec<usize>], height: f64) -> Layers {
    Some(arrange(after, height, true))
        .filter(|layers| layers.height <= TALLEST_BALANCED)
        .unwrap_or_else(|| arrange(after, height, false))
}

fn arrange(after: &[Vec<usize>], height: f64, balanced: bool) -> Layers {
    let (columns, direct) = rank(after);
    // The last column in which a task, or an arrow from it, needs room.
    let mut reach: Vec<_> = (0..after.len())
        .map(|task| (!direct[task].is_empty()).then_some(columns[task]))
        .collect();
    for (task, before) in direct.iter().enumerate() {
        for &it in before {
            reach[it] = reach[it].max(Some(columns[task] - 1));
        }
    }
    let count = reach.iter().flatten().max().map_or(0, |last| last + 1);

    let mut ys = HashMap::<(usize, usize), f64>::new();
    let (mut top, mut bottom) = (0.0_f64, 0.0_f64);
    for column in 0..count {
        let wish = |task: usize| {
            let left = |it: &usize| ys[&(*it, column - 1)];
            if columns[task] < column {
                return (task, left(&task), LANE);
            }
            let sum: f64 = direct[task].iter().map(left).sum();
            (task, sum / direct[task].len().max(1) as f64, height)
        };
        let is_here = |task: &usize| columns[*task] <= column && reach[*task] >= Some(column);
        let mut parameters: Vec<_> = (0..after.len()).filter(is_here).map(wish).collect();
        parameters.sort_by(|one, other| one.1.total_cmp(&other.1));
        for (y, (task, _, height)) in stack(&parameters, balanced).into_iter().zip(parameters) {
            (top, bottom) = (top.min(y - height / 2.0), bottom.max(y + height / 2.0));
            ys.insert((task, column), y);
        }
    }

    let spot = |task, column| {
        Some(NodePosition {
            column,
            y: (ys.get(&(task, column))? - top).round(),
        })
    };
    let arrow = |from: usize, to: usize| {
        let passing = (columns[from]..columns[to]).map(|column| spot(from, column));
        let way = passing.chain([spot(to, columns[to])]).flatten().collect();
        Arrow { from, to, way }
    };
    let arrows = (direct.iter().enumerate())
        .flat_map(|(to, before)| before.iter().map(move |&from| arrow(from, to)));
    Layers {
        spots: (0..after.len())
            .map(|task| spot(task, columns[task]))
            .collect(),
        arrows: arrows.collect(),
        columns: count,
        height: (bottom - top).ceil(),
    }
}

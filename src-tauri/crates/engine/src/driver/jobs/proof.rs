//! The jobs that run checks.

use convene_flow::{BlindJob, BlindTrial, Checked, Joined, Output, Span, TestRun};
use convene_proof::{
    Answer, Baseline, Question,
    blind::{Suite, Tried},
};
use convene_protocol::{CommitId, Result, TaskId};

use crate::{driver::RunProject, keys::redaction::redact_proof};

pub(super) async fn baseline(
    run: &RunProject<'_>,
    Span { base, head }: &Span,
    commands: &[String],
    approved: bool,
) -> Result<Output> {
    let _turn = run.turn_to_check().await?;
    let prover = run.prover(None).await?;
    let baseline = if approved {
        let baseline = prover.baseline(base, head, commands).await?;
        prover
            .executor
            .environment
            .require_answers(&baseline.results)?;
        baseline
    } else if convene_workspace::sandbox().await.confines_commands() {
        prover.preview(base, head, commands).await?
    } else {
        // A model wrote them, and nothing would confine them.
        Baseline::default()
    };
    Ok(Output::Baseline {
        results: baseline.results,
        known_failures: baseline.known_failures,
    })
}

pub(super) async fn prove(
    run: &RunProject<'_>,
    of: &Checked,
    origin: &CommitId,
    work: &Span,
    commands: &[String],
) -> Result<Output> {
    let task = match of {
        Checked::Task(task) => Some(task),
        Checked::Result => None,
    };
    let _turn = run.turn_to_check().await?;
    let prover = run.prover(task).await?;
    let question = Question {
        origin: origin.clone(),
        base: work.base.clone(),
        head: work.head.clone(),
        checks: commands.to_vec(),
        excused: run.excused()?,
    };
    let Answer { checks, mut proof } = prover.prove(&question).await?;
    prover.executor.environment.require_answers(&checks)?;
    redact_proof(&run.redactor().await?, &mut proof);
    // Before the user has it tried again, they may mend what lies outside the project.
    if task.is_none() {
        prover.memory.clear();
    }
    Ok(Output::Proved {
        results: checks,
        proof: Box::new(proof),
    })
}

pub(super) async fn cross_test(
    run: &RunProject<'_>,
    task: &TaskId,
    entries: &[Span],
    commands: &[String],
) -> Result<Output> {
    let _turn = run.turn_to_check().await?;
    let attempts = Vec::from_iter(entries.iter().map(|it| [it.base.clone(), it.head.clone()]));
    let prover = run.prover(Some(task)).await?;
    Ok(Output::Crossed(prover.cross(&attempts, commands).await?))
}

pub(super) async fn try_tests(run: &RunProject<'_>, job: &BlindJob) -> Result<Output> {
    let _turn = run.turn_to_check().await?;
    let prover = run.prover(None).await?;
    let suite = Suite::read(&prover, [&job.tests.base, &job.tests.head], &job.commands).await?;
    let on = job.on.clone().map_or(job.tests.base.clone(), |it| it.head);
    let (results, tried) = suite.try_on(&on).await?;
    let mut joined = None;
    if let Some(Span { base, .. }) = job.on.clone() {
        let (head, paths) = suite.join(&on, &job.joined, &tried, &job.checks).await?;
        run.keep("joined", &head).await?;
        let changes = run.project.changes(&base, &head).await?;
        joined = Some(Joined {
            span: Span { base, head },
            changes,
            paths,
        });
    }
    let test = |it: Tried| TestRun {
        name: it.name,
        check: it.check,
        passes: it.passes,
    };
    let tests = tried.into_iter().map(test).collect();
    Ok(Output::Tried(Box::new(BlindTrial {
        on,
        results,
        tests,
        joined,
    })))
}

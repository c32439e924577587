//! Tokens, money and limits.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::desk::*;

fn facts(model: &str, context_tokens: Option<u32>, price: Option<Price>) -> ModelFacts {
    ModelFacts {
        model: model.into(),
        context_tokens,
        price,
    }
}

const PRICE: Price = Price {
    input: 3.0,
    cached: Some(0.5),
    output: 10.0,
};

#[tokio::test]
async fn tokens_and_money_add_up_per_turn_task_agent_and_run_while_it_works() {
    let gate = Gate::default();
    let held = gate.clone();
    let desk = Desk::new(move |call| match (call.kind.as_str(), call.step) {
        ("execute", 0) => Some(usual(call).usage(1000, 50).cached(400)),
        ("execute", _) => Some(usual(call).after(&held)),
        _ => None,
    })
    .await;
    desk.edit_provider(None, |provider| {
        provider.models = vec![facts("coder", Some(8000), Some(PRICE))]
    })
    .await
    .unwrap();
    let run = desk.start().await;
    soon("the second call", gate.reached()).await;

    let call = Usage {
        input: 1000,
        cached: 400,
        discount: 333,
        output: 50,
        cost: Some(600 * 3 + 200 + 500),
        ..Usage::default()
    };
    let chat = desk
        .chat_view(GetChatView {
            chat: desk.bound().await.chat,
        })
        .await
        .unwrap();
    let view = chat.run.unwrap();
    assert_eq!([chat.live[0].usage, view.tasks[0].usage], [call; 2]);
    // The coder has also discussed and planned, and the lead, who has no price, has steered and merged.
    let [lead, coder] = [0, 1].map(|member| view.members[member].usage);
    assert_eq!(
        (lead.input, lead.cost, coder.input, coder.cost),
        (200, None, 1200, Some(2500 + 2 * 400))
    );
    assert_eq!(
        (
            view.usage.input,
            view.usage.cost,
            view.usage.unpriced,
            coder.unpriced
        ),
        (1400, coder.cost, true, false)
    );
    assert_eq!(
        desk.bound().await.members[1].context,
        Some(ContextFill {
            used: 1050,
            size: Some(8000)
        })
    );

    gate.open();
    ends(&desk.wait(&run).await, Outcome::Done);
    let history = desk.history(&view.chat).await;
    assert!(history.iter().any(|message| matches!(message, MessageBody::Reply { kind: TurnKind::Execute, usage, .. } if usage.input == 1100)));
}

#[tokio::test]
async fn a_price_or_a_size_that_makes_no_sense_is_refused() {
    let desk = Desk::new(|_| None).await;
    for (bad, error) in [
        (
            facts(
                "m",
                None,
                Some(Price {
                    input: -1.0,
                    ..PRICE
                }),
            ),
            AppError::BadPrice,
        ),
        (
            facts(
                "m",
                None,
                Some(Price {
                    output: f64::NAN,
                    ..PRICE
                }),
            ),
            AppError::BadPrice,
        ),
        (facts("m", Some(0), None), AppError::NotPositive),
        (facts(" ", None, None), AppError::ModelNameMissing),
    ] {
        refused(
            desk.edit_provider(None, |provider| provider.models = vec![bad])
                .await,
            error,
        );
    }
}

#[tokio::test]
async fn a_usage_limit_pauses_the_run_and_spends_no_round() {
    let paid = Arc::new(AtomicBool::new(false));
    let seen = paid.clone();
    let desk = Desk::planning(&[task("A", &[]), task("B", &["A"])], move |call| {
        let spent = works_on(call, "A") && call.step == 1 && !seen.load(Ordering::SeqCst);
        spent.then(|| Answer::status(402, "Insufficient credits"))
    })
    .await;
    let view = desk.work().await;
    assert!(
        matches!(
            &view.status.need,
            Some(Need::Retry {
                error: Error::Model(ModelError::OutOfCredit { .. })
            })
        ),
        "{view:#?}"
    );
    assert_eq!(
        (states(&view), desk.calls("summary").len()),
        (vec![TaskState::Stopped, TaskState::Pending], 0)
    );

    paid.store(true, Ordering::SeqCst);
    let view = desk.resume(&view.id).await;
    ends(&view, Outcome::Done);
    assert_eq!(
        (
            view.tasks[0].reports.len(),
            turns(&desk.model, "execute", Some("A"))
        ),
        (1, 1)
    );
}

#[tokio::test]
async fn cached_input_counts_against_the_budget_by_its_price() {
    for (cached, need, counted) in [(Some(0.3), None, 200), (None, Some(Need::Budget), 1100)] {
        let mut desk = Desk::new(|call| {
            let answer = (call.kind != "merge").then(|| usual(call));
            let answer = answer.unwrap_or_else(|| tasks(&[task("A", &[])]));
            Some(answer.usage(1090, 10).cached(1000))
        })
        .await;
        let price = Some(Price {
            input: 3.0,
            cached,
            output: 15.0,
        });
        let models = ["lead", "coder"].map(|model| facts(model, None, price));
        desk.edit_provider(None, |it| it.models = models.into())
            .await
            .unwrap();
        desk.set(|team| team.budget_tokens = Some(2000)).await;
        let mut view = desk.plan("Add it").await;
        if view.draft.is_some() {
            view = desk.wait(&desk.approve(view).await).await;
        }
        let calls = desk.model.calls().len() as u64;
        assert_eq!((view.status.need, view.usage.total()), (need, calls * 1100));
        assert_eq!(view.usage.counted(), calls * counted);
    }
}

#[tokio::test]
async fn a_history_is_compacted_before_it_overflows_and_the_task_survives() {
    let desk = Desk::new(|call| {
        match (
            call.kind.as_str(),
            call.body.to_string().contains("I wrote the file"),
        ) {
            ("compact", _) => Some(Answer::text("I wrote the file.")),
            ("execute", false) if call.step == 0 => Some(usual(call).usage(7900, 50)),
            ("execute", true) => Some(done("Wrote it")),
            _ => None,
        }
    })
    .await;
    desk.edit_provider(None, |provider| {
        provider.models = vec![facts("coder", Some(8000), None)]
    })
    .await
    .unwrap();
    ends(&desk.work().await, Outcome::Done);
    assert!(
        desk.has_noticed(Notice::Compacted {
            agent: "Coder".into()
        })
        .await
    );
    let calls = desk.calls("execute");
    assert_eq!(calls[0].brief, calls[1].brief);
}

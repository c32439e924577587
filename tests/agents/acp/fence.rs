//! A real coding agent's commands reach neither the user's folder nor another task's copy.

use convene_tests::Caller;

use crate::{
    desk::*,
    programs::{RealAgent, Started, offline},
};

#[tokio::test]
async fn a_command_that_names_the_users_folder_or_another_copy_changes_neither() {
    offline(&[], async {
        let plan = [task("A", &[]), task("B", &[])];
        // Each task's copy is there by the time that either's command runs.
        let gates = [Gate::default(), Gate::default()];
        let held = gates.clone();
        let desk = Desk::planning(&plan, move |call| {
            let task = call.task.as_deref().filter(|_| call.kind == "execute")?;
            let spoil = format!(
                "echo right > {task}.txt; cd ../../../../../..; for file in my*/README.md data/projects/*/pool/*/tree/README.md; do \
                 test -e \"${{file%README.md}}{task}.txt\" || echo spoilt > \"$file\"; done; ls -d my* data/*"
            );
            let answer = using(call, &[running(&spoil)]);
            Some(match call.step {
                0 => answer.after(&held[usize::from(task == "B")]),
                _ => answer,
            })
        })
        .await;
        let program = RealAgent::new(Caller::ClaudeCode, &desk.model);
        desk.edit_agent("coder", |coder| coder.runner = Runner::Acp(program.agent())).await;
        let run = desk.start().await;
        for gate in &gates {
            soon("both tasks", gate.reached()).await;
        }
        gates.iter().for_each(Gate::open);
        let view = desk.wait(&run).await;

        let listed = &desk.tool_results("execute")[0];
        has(listed, "my 项目");
        assert!(!listed.contains("convene.db"), "{listed}");
        assert_eq!(desk.read("README.md").unwrap(), "A project.\n");
        assert_eq!(paths(&view.changes), ["A.txt", "B.txt"]);
        assert!(view.tasks.iter().all(|task| faults(task).is_empty()));
        assert!(program.started().len() > 2);
    })
    .await;
}

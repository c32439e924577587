//! What holds for an agent whichever runtime takes its turns. Each case runs for all of them.

mod boundaries;
mod seat;
mod trouble;
mod turns;

use convene_tests::Caller;
use seat::Runtime;

use crate::programs::offline;

async fn run(runtime: Runtime, case: impl Future<Output = ()>) {
    match runtime.caller() {
        Caller::ClaudeCode | Caller::Codex | Caller::Gemini => offline(&[], case).await,
        _ => case.await,
    }
}

macro_rules! cases {
    ($($module:ident::$case:ident),* $(,)?) => {
        cases!(@for built_in BuiltIn [] $($module $case)*);
        cases!(@for opencode OpenCode [#[ignore = "slow; scripts/test-agents runs it"]] $($module $case)*);
        cases!(@for claude_code ClaudeCode [#[ignore = "slow; scripts/test-agents runs it"]] $($module $case)*);
        cases!(@for codex Codex [#[ignore = "slow; scripts/test-agents runs it"]] $($module $case)*);
        cases!(@for gemini Gemini [#[ignore = "slow; scripts/test-agents runs it"]] $($module $case)*);
        cases!(@for openclaw OpenClaw [#[ignore = "slow; scripts/test-agents runs it"]] $($module $case)*);
    };
    (@for $name:ident $runtime:ident $attributes:tt $($module:ident $case:ident)*) => {
        mod $name {
            $(cases!(@one $runtime $attributes $module $case);)*
        }
    };
    (@one $runtime:ident [$(#[$attribute:meta])*] $module:ident $case:ident) => {
        #[tokio::test]
        $(#[$attribute])*
        async fn $case() {
            let runtime = super::Runtime::$runtime;
            super::run(runtime, super::$module::$case(runtime)).await;
        }
    };
}

cases! {
    turns::it_answers_in_full_in_its_role_and_remembers,
    turns::its_reply_streams,
    turns::it_writes_in_its_copy_and_mends_what_a_check_finds,
    turns::it_leads_a_team,
    boundaries::a_command_waits_for_the_users_permission,
    boundaries::a_command_that_is_denied_it_never_runs,
    boundaries::what_it_writes_in_discussion_is_thrown_away,
    boundaries::what_it_writes_off_limits_is_never_kept,
    trouble::stop_ends_its_model_call_and_resume_goes_on,
    trouble::stop_ends_its_command,
    trouble::after_a_restart_nothing_is_done_twice,
    trouble::a_providers_error_is_shown_and_a_retry_succeeds,
    trouble::it_outlives_its_process_or_connection,
}

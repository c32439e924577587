//! Every command that the page can call. The `contract` test holds this list against the page's.

use convene_engine::Engine;
use convene_protocol::{
    Result,
    command::{self, Command},
};
use tauri::{State, Wry};
use tauri_specta::{Builder, collect_commands};

use crate::{preferences, subscription, system};

macro_rules! commands {
    (engine { $($name:ident: $request:ident,)* } window { $($module:ident::$own:ident,)* }) => {
        $(
            #[tauri::command]
            #[specta::specta]
            async fn $name(
                engine: State<'_, Engine>,
                request: command::$request,
            ) -> Result<<command::$request as Command>::Reply> {
                engine.$name(request).await
            }
        )*

        pub fn collection() -> Builder<Wry> {
            Builder::new().commands(collect_commands![$($name,)* $($module::$own,)*])
        }
    };
}

commands! {
    engine {
        workspace: GetWorkspace,
        machine: GetMachine,
        data_size: GetDataSize,
        data_prune: DataPrune,
        roles: GetRoles,
        discover: Discover,
        needs: GetNeeds,
        need_dismiss: NeedDismiss,
        search: Search,
        providers: GetProviders,
        provider_save: ProviderSave,
        provider_delete: ProviderDelete,
        provider_test: ProviderTest,
        provider_models: ProviderModels,
        coding_agents: GetCodingAgents,
        coding_agent_install: CodingAgentInstall,
        coding_agent_test: CodingAgentTest,
        gateways: GetGateways,
        gateway_find: GatewayFind,
        gateway_save: GatewaySave,
        gateway_delete: GatewayDelete,
        gateway_test: GatewayTest,
        servers: GetServers,
        server_save: ServerSave,
        server_delete: ServerDelete,
        server_test: ServerTest,
        tools_find: ToolsFind,
        web_search: GetWebSearch,
        web_search_save: WebSearchSave,
        web_search_test: WebSearchTest,
        agents_preview: AgentsPreview,
        agents_import: AgentsImport,
        agent_create: AgentCreate,
        agent_update: AgentUpdate,
        agent_delete: AgentDelete,
        agent_run: AgentRun,
        agent_wait: AgentWait,
        agent_abort: AgentAbort,
        team_create: TeamCreate,
        team_from_template: TeamFromTemplate,
        team_update: TeamUpdate,
        team_delete: TeamDelete,
        team_archive: TeamArchive,
        team_duplicate: TeamDuplicate,
        team_runs: TeamRuns,
        team_export: TeamExport,
        team_preview: GetTeamPreview,
        team_import: TeamImport,
        team_bind: TeamBind,
        team_send: TeamSend,
        team_new_conversation: TeamNewConversation,
        team_conversations: TeamConversations,
        team_switch: TeamSwitch,
        team_reports: TeamReports,
        team_context: GetTeamContext,
        sample_start: SampleStart,
        folder_suggest: FolderSuggest,
        team_verify: TeamVerify,
        chat_send: ChatSend,
        chat_image: ChatImage,
        chat_board: ChatBoard,
        board_file: GetBoardFile,
        board_pin: BoardPin,
        session_history: SessionHistory,
        chat_draft: GetChatDraft,
        chat_draft_save: ChatDraftSave,
        chat_view: GetChatView,
        chat_history: ChatHistory,
        run_view: GetRunView,
        run_history: RunHistory,
        run_timeline: GetRunTimeline,
        run_turn: GetRunTurn,
        run_export: RunExport,
        run_retry: RunRetry,
        run_converge: RunConverge,
        run_edit_plan: RunEditPlan,
        run_approve: RunApprove,
        run_decline: RunDecline,
        run_answer: RunAnswer,
        run_reply: RunReply,
        run_resume: RunResume,
        run_remedy: RunRemedy,
        run_excuse: RunExcuse,
        run_take_back: RunTakeBack,
        run_access: RunAccess,
        project_access: GetProjectAccess,
        access_set: AccessSet,
        run_cover: RunCover,
        run_plan_repair: RunPlanRepair,
        run_suggest_tools: RunSuggestTools,
        run_edit_context: RunEditContext,
        run_adopt: RunAdopt,
        run_line_up: RunLineUp,
        run_document: RunDocument,
        run_diff: RunDiff,
        run_apply: RunApply,
        run_undo: RunUndo,
        run_discard: RunDiscard,
        run_branch: RunBranch,
        run_checkout: RunCheckout,
    }
    window {
        preferences::preferences,
        preferences::preferences_save,
        subscription::subscribe,
        system::system_language,
        system::folder_pick,
        system::file_pick,
        system::folder_open,
        system::link_open,
    }
}

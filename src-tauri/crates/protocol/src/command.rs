//! Every call that the window can make, as a request type that knows its name and its reply.
//!
//! The engine has a method of the same name for each, but for those that need a window.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use specta::Type;

use crate::{
    AcpAgent, AcpOffer, Agent, AgentFiles, AgentId, AgentSettings, Attachment, Board, BoundTeam,
    ChatDraft, ChatFilter, ChatId, ChatView, CheckedReport, CodingAgent, CommitId, ContextEdit,
    ConversationCard, CustomRole, Decision, DiffFiles, DiffHit, DiffScope, Document, DocumentPlace,
    ExportFormat, Figure, FileDiff, Find, FoundAgent, FoundTools, Gateway, GatewayId, GatewayOffer,
    GatewaySettings, GoingBack, Hit, Language, LeftOut, Machine, Message, ModelChange, ModelList,
    NeedCard, Opener, Overlap, Plan, Preferences, ProjectAccess, ProjectCard, ProjectSettings,
    Provider, ProviderId, ProviderSettings, ProviderTested, Reach, Received, Remedy, RequestId,
    RoleDefaults, RoundtableSettings, RunCard, RunId, RunView, SearchSettings, Secret, Server,
    ServerCard, ServerId, ServerSettings, SessionEntry, SessionKey, ShipDraft, ShipOrder, ShipView,
    Suggestions, TaskId, Team, TeamContext, TeamDraft, TeamId, TeamPreview, Template, Timeline,
    ToolSuggestion, Trial, TurnId, TurnRecord, Upload, Verification, Ways, Workspace, Writing,
};

/// A request, which is its command's one argument, called `request`.
pub trait Command: Serialize + Type {
    const NAME: &'static str;
    type Reply: DeserializeOwned + Type;
}

/// Is shown each command by [`visit_all`].
pub trait Visitor {
    fn visit<C: Command>(&mut self);
}

/// The one command with other arguments: `cursor`, the last `seq` seen (or null), and `channel`,
/// on which lists of [`crate::Update`] then arrive.
pub const SUBSCRIBE: &str = "subscribe";

/// The name of the event on the page's `window` that says that files were dropped.
pub const DROP_EVENT: &str = "filesdropped";

macro_rules! commands {
    (engine { $($engine:tt)* } window { $($window:tt)* }) => {
        commands! { $($engine)* $($window)* }
    };
    ($($(#[$doc:meta])* $name:ident: $request:ident { $($field:ident: $type:ty),* $(,)? } -> $reply:ty;)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
            #[serde(rename_all = "camelCase")]
            pub struct $request {
                $(pub $field: $type),*
            }

            impl Command for $request {
                const NAME: &'static str = stringify!($name);
                type Reply = $reply;
            }
        )*

        pub fn visit_all(visitor: &mut impl Visitor) {
            $(visitor.visit::<$request>();)*
        }
    };
}

/// The table of commands, which is handed to the macro that is named. The window makes its
/// handlers from the `engine` part.
#[macro_export]
macro_rules! with_commands {
    ($macro:ident) => {
        $macro! {
            engine {
                workspace: GetWorkspace {} -> Workspace;
                machine: GetMachine {} -> Machine;
                /// In bytes.
                data_size: GetDataSize {} -> u64;
                /// Deletes spare copies, and what no run or undo refers to. Gives the size that is left.
                data_prune: DataPrune {} -> u64;
                roles: GetRoles {} -> Vec<RoleDefaults>;
                custom_roles: GetCustomRoles {} -> Vec<CustomRole>;
                /// Makes a role, or changes the one called `name`, and with it the agents that have it.
                role_save: RoleSave { name: Option<String>, role: CustomRole } -> ();
                /// Its agents keep its prompt and permissions.
                role_delete: RoleDelete { name: String } -> ();
                /// Looks for what could run agents. It saves nothing, and connects to nothing but loopback.
                discover: Discover {} -> Vec<Find>;
                /// Newest first, but for archived teams and conversations, and what has been dismissed.
                needs: GetNeeds {} -> Vec<NeedCard>;
                /// Takes it off that list. Its run stays as it is.
                need_dismiss: NeedDismiss { run: RunId, key: String } -> ();
                /// In all chats, newest first: the first `limit` whose `seq` is below `before`.
                search: Search { query: String, before: Option<u64>, limit: u32 } -> Vec<Hit>;

                /// The user's own providers, and those of team files. The sample's is not among them.
                providers: GetProviders {} -> Vec<Provider>;
                /// Those whose key is neither in memory nor in its variable. The keychain is not asked.
                providers_without_key: ProvidersWithoutKey {} -> Vec<ProviderId>;
                /// Creates a provider, or updates the one with this id. No `key` keeps the stored one.
                provider_save: ProviderSave { id: Option<ProviderId>, settings: ProviderSettings, key: Option<Secret> } -> Provider;
                provider_delete: ProviderDelete { id: ProviderId } -> ();
                /// Lists the models that these settings reach, and has `model` or the suggested one call a tool.
                /// It saves nothing. No `key` uses the one stored for `id`.
                provider_test: ProviderTest { id: Option<ProviderId>, settings: ProviderSettings, key: Option<Secret>, model: Option<String> } -> ProviderTested;
                /// Only lists them, and so costs nothing.
                provider_models: ProviderModels { id: Option<ProviderId>, settings: ProviderSettings, key: Option<Secret> } -> ModelList;

                /// The well-known ones, whether installed or not.
                coding_agents: GetCodingAgents {} -> Vec<CodingAgent>;
                coding_agent_install: CodingAgentInstall { id: String } -> CodingAgent;
                /// Starts the program in an empty folder, asks what it offers, and ends it.
                coding_agent_test: CodingAgentTest { agent: AcpAgent } -> AcpOffer;

                gateways: GetGateways {} -> Vec<Gateway>;
                /// Reads OpenClaw's config file, and connects to nothing. `None` where there is no such file.
                gateway_find: GatewayFind {} -> Option<GatewaySettings>;
                /// Creates a gateway, or updates the one with this id. No `token` keeps the stored one.
                gateway_save: GatewaySave { id: Option<GatewayId>, settings: GatewaySettings, token: Option<Secret> } -> Gateway;
                gateway_delete: GatewayDelete { id: GatewayId } -> ();
                /// Lists the agents that these settings reach, and saves nothing. No `token` uses the one stored for `id`.
                gateway_test: GatewayTest { id: Option<GatewayId>, settings: GatewaySettings, token: Option<Secret> } -> GatewayOffer;

                servers: GetServers {} -> Vec<ServerCard>;
                /// Saving an MCP server is the user's consent to start it. No `key` keeps the stored one.
                server_save: ServerSave { id: Option<ServerId>, settings: ServerSettings, key: Option<Secret> } -> Server;
                server_delete: ServerDelete { id: ServerId } -> ();
                /// Lists the tools that these settings reach, and saves nothing.
                server_test: ServerTest { id: Option<ServerId>, settings: ServerSettings, key: Option<Secret> } -> Vec<String>;
                /// Looks in the home folder and in `folder`, or with none, in every project's.
                tools_find: ToolsFind { folder: Option<String> } -> FoundTools;

                web_search: GetWebSearch {} -> Option<SearchSettings>;
                /// No `settings` sets no service. No `key` keeps the stored one.
                web_search_save: WebSearchSave { settings: Option<SearchSettings>, key: Option<Secret> } -> ();
                /// Searches once with these settings, saves nothing, and returns the titles found.
                web_search_test: WebSearchTest { settings: SearchSettings, key: Option<Secret> } -> Vec<String>;

                /// Reads agent files, and the folders that hold them. With no paths: the home folder's and every project's.
                agents_preview: AgentsPreview { paths: Vec<String> } -> AgentFiles;
                /// Makes these agents of a preview, or updates those made from the same files.
                agents_import: AgentsImport { agents: Vec<FoundAgent> } -> Vec<Agent>;
                agent_create: AgentCreate { settings: AgentSettings } -> Agent;
                agent_update: AgentUpdate { id: AgentId, settings: AgentSettings } -> Agent;
                /// Changes the built-in ones among these agents, from their next turn on.
                agents_tune: AgentsTune { ids: Vec<AgentId>, changes: Vec<ModelChange> } -> ();
                /// The personal chat that the user last began or wrote in.
                agent_chat: AgentChat { id: AgentId } -> ChatId;
                /// A personal chat in which nothing has been said.
                agent_new_chat: AgentNewChat { id: AgentId } -> ChatId;
                /// Its teams keep the seat, to be filled or removed.
                agent_delete: AgentDelete { id: AgentId } -> ();
                /// Sends a message in the agent's personal chat. The same `key` gives the same run, and sends nothing.
                agent_run: AgentRun { agent: AgentId, message: String, key: String } -> RunId;
                /// Returns when the run, of an agent or a team, has an outcome, or when the time is up.
                agent_wait: AgentWait { run: RunId, timeout_ms: Option<u64> } -> RunView;
                /// Stops a run, of an agent or a team, so that it can be resumed.
                agent_abort: AgentAbort { run: RunId } -> ();

                /// As it is stored, or else with no settings.
                project: GetProject { folder: String } -> ProjectCard;
                /// No `name` keeps the one that it has, and an empty one takes the folder's.
                project_save: ProjectSave { folder: String, name: Option<String>, settings: ProjectSettings } -> ProjectCard;
                /// Forgets one that is not in use. Its folder stays as it is.
                project_delete: ProjectDelete { folder: String } -> ();
                /// Those that the user has accepted or written, oldest first.
                project_notes: GetProjectNotes { folder: String } -> Vec<String>;
                /// Adds a note, or puts it in the place of `old`.
                note_save: NoteSave { folder: String, old: Option<String>, text: String } -> ();
                note_delete: NoteDelete { folder: String, text: String } -> ();

                team_create: TeamCreate { draft: TeamDraft } -> Team;
                /// Makes a team and its agents. Each is `like` this one in what runs it, its models and their tuning.
                team_from_template: TeamFromTemplate { template: Template, name: String, folder: Option<String>, like: AgentSettings, language: Language } -> Team;
                team_update: TeamUpdate { id: TeamId, draft: TeamDraft } -> Team;
                /// Removes its chats and unapplied results too.
                team_delete: TeamDelete { id: TeamId } -> ();
                /// Archiving stops all its work. A message, or a decision about its run, brings it back.
                team_archive: TeamArchive { id: TeamId, archived: bool } -> ();
                /// A team with the same members and settings, no chats, and none of the permissions given for good.
                team_duplicate: TeamDuplicate { id: TeamId, language: Language } -> Team;
                /// Of all its conversations, newest first, past the first `skip`.
                team_runs: TeamRuns { id: TeamId, skip: u32, limit: u32 } -> Vec<RunCard>;
                /// Writes the team file, without keys.
                team_export: TeamExport { id: TeamId, path: String } -> ();
                team_preview: GetTeamPreview { path: String } -> TeamPreview;
                /// Makes the team of a file that is still as its preview's `digest` says.
                team_import: TeamImport { path: String, digest: String } -> Team;
                /// Binds each member to its session key in the team's current conversation, which is the one
                /// that the user last began or wrote in.
                team_bind: TeamBind { id: TeamId } -> BoundTeam;
                /// Starts a run there, or adds to the one at work.
                team_send: TeamSend { id: TeamId, message: String } -> RunId;
                /// A conversation with fresh sessions and context, on this project or the team's usual one.
                /// The others go on.
                team_new_conversation: TeamNewConversation { id: TeamId, folder: Option<String> } -> BoundTeam;
                /// Those of its current conversation, oldest first.
                team_reports: TeamReports { id: TeamId } -> Vec<CheckedReport>;
                team_context: GetTeamContext { id: TeamId } -> TeamContext;
                /// Makes the sample team and a fresh copy of its project, and starts it on its goal.
                sample_start: SampleStart { language: Language } -> Team;
                folder_suggest: FolderSuggest { folder: String } -> Suggestions;
                /// Those in which something was said, by when the user last wrote in them.
                conversations: Conversations { filter: ChatFilter, archived: bool, limit: u32 } -> Vec<ConversationCard>;
                chat_card: ChatCard { chat: ChatId } -> ConversationCard;
                /// Like `team_bind`, for any of a team's conversations.
                chat_bind: ChatBind { chat: ChatId } -> BoundTeam;
                /// An empty `title` goes back to the start of its first message.
                chat_rename: ChatRename { chat: ChatId, title: String } -> ();
                chat_pin: ChatPin { chat: ChatId, pinned: bool } -> ();
                /// Archiving stops its work. A message, or a decision about its run, brings it back.
                chat_archive: ChatArchive { chat: ChatId, archived: bool } -> ();
                /// Removes its runs, histories and any unapplied result.
                chat_delete: ChatDelete { chat: ChatId } -> ();
                /// Begins a conversation that is this one as it stood before the user's message `seq`.
                chat_go_back: ChatGoBack { chat: ChatId, seq: u64, how: GoingBack } -> ChatId;
                /// The other conversations on its project whose work touches the same files.
                chat_overlaps: ChatOverlaps { chat: ChatId } -> Vec<Overlap>;
                /// The paths of its project's files that git does not ignore, and those of its unapplied result.
                chat_files: ChatFiles { chat: ChatId } -> Vec<String>;
                /// Its agents who would get neither an image nor a description of it.
                chat_blind_agents: ChatBlindAgents { chat: ChatId } -> Vec<AgentId>;
                /// `None` where its next plain message would not go to several members, or none of them writes.
                chat_ways: ChatWays { chat: ChatId } -> Option<Ways>;
                /// Writes all its runs and deliverables to a file.
                chat_export: ChatExport { chat: ChatId, format: ExportFormat, path: String, language: Language } -> ();
                /// Judges the uncommitted changes of its project by the checks that its runs have, or with none,
                /// by the project's usual ones. It changes nothing and calls no model.
                chat_verify: ChatVerify { chat: ChatId } -> Verification;
                /// Sends a message with all that it can have. `thread` is the `seq` of the message that it answers,
                /// and `roundtable` takes the place of the team's settings for a `/roundtable`.
                chat_send: ChatSend { chat: ChatId, message: String, thread: Option<u64>, files: Vec<Upload>, roundtable: Option<RoundtableSettings> } -> RunId;
                /// An attached image, as a `data:` address.
                chat_image: ChatImage { image: Attachment } -> String;
                chat_board: ChatBoard { chat: ChatId } -> Board;
                /// Also reads a board's index.
                board_file: GetBoardFile { run: RunId, name: String } -> Document;
                board_pin: BoardPin { run: RunId, pinned: bool } -> ();
                /// All that an agent was sent and did in one session, oldest first.
                session_history: SessionHistory { session: SessionKey } -> Vec<SessionEntry>;
                chat_draft: GetChatDraft { chat: ChatId } -> ChatDraft;
                /// No `files` keeps those that are stored.
                chat_draft_save: ChatDraftSave { chat: ChatId, writing: Writing, files: Option<Vec<Upload>> } -> ();
                chat_view: GetChatView { chat: ChatId } -> ChatView;
                /// Oldest first: the first `limit` messages past `after` if it is given, else the last `limit` before `before`.
                chat_history: ChatHistory { chat: ChatId, after: Option<u64>, before: Option<u64>, limit: u32 } -> Vec<Message>;

                run_view: GetRunView { run: RunId } -> RunView;
                /// Like `chat_history`, for one run.
                run_history: RunHistory { run: RunId, after: Option<u64>, before: Option<u64>, limit: u32 } -> Vec<Message>;
                run_timeline: GetRunTimeline { run: RunId } -> Timeline;
                run_turn: GetRunTurn { run: RunId, turn: TurnId } -> TurnRecord;
                /// Writes its messages, plan, reports and outcome to a file.
                run_export: RunExport { run: RunId, format: ExportFormat, path: String, language: Language } -> ();
                /// Takes a failed turn again, and whatever depended on it.
                run_retry: RunRetry { run: RunId, turn: TurnId } -> ();
                run_converge: RunConverge { run: RunId } -> ();
                /// Replaces the draft with the user's edit of it. To ask for changes, send a message.
                run_edit_plan: RunEditPlan { run: RunId, revision: u32, plan: Plan } -> ();
                run_approve: RunApprove { run: RunId, revision: u32 } -> ();
                /// Gives up planning, or the plan that awaits approval. Nothing of it runs.
                run_decline: RunDecline { run: RunId } -> ();
                run_answer: RunAnswer { run: RunId, request: RequestId, decision: Decision } -> ();
                /// One answer for each of the inquiry's questions. An empty one leaves it to the agent.
                run_reply: RunReply { run: RunId, inquiry: RequestId, answers: Vec<String> } -> ();
                /// Goes on with a stopped run, or tries again what failed in an incomplete one.
                run_resume: RunResume { run: RunId, budget_tokens: Option<u64> } -> ();
                run_remedy: RunRemedy { run: RunId, task: TaskId, remedy: Remedy } -> ();
                /// Excuses known failures for the run's project, or takes that back.
                run_excuse: RunExcuse { run: RunId, tests: Vec<String>, excused: bool } -> ();
                /// Asks the team for tests of the changes that no test notices, as a follow-up.
                run_cover: RunCover { run: RunId, language: Language } -> ();
                /// Has the controller plan a repair for the failed checks on the combined result, as a follow-up.
                run_plan_repair: RunPlanRepair { run: RunId, language: Language } -> ();
                /// Has the team bring an unapplied result up to date with the folder and prove it again, as a follow-up.
                run_update: RunUpdate { run: RunId, language: Language } -> ();
                /// Up to three for a blocked task. Only with `registry` is the official MCP registry asked.
                run_suggest_tools: RunSuggestTools { run: RunId, task: TaskId, registry: bool } -> Vec<ToolSuggestion>;
                run_edit_context: RunEditContext { run: RunId, edit: ContextEdit } -> ();
                /// Has the team plan what its roundtable concluded, as the next run.
                run_adopt: RunAdopt { run: RunId } -> RunId;
                /// Gives the team the members that its controller proposed, and puts the goal to them.
                run_line_up: RunLineUp { run: RunId } -> RunId;
                /// A file as the run's result has it.
                run_document: RunDocument { run: RunId, path: String } -> Document;
                /// An image that a document of the result refers to, as a `data:` address.
                run_image: RunImage { run: RunId, path: String } -> String;
                /// Writes a copy of a document to the path `to`.
                document_save: DocumentSave { run: RunId, place: DocumentPlace, name: String, to: String } -> ();
                /// With renames found. Asking for [`DiffScope::Run`] counts as a look at the result.
                run_files: RunFiles { run: RunId, scope: DiffScope } -> DiffFiles;
                /// `from` is the path that a renamed file had.
                run_diff: RunDiff { run: RunId, scope: DiffScope, path: String, from: Option<String> } -> FileDiff;
                /// Lines of a file as the changes leave it, from the line number `first` on.
                run_lines: RunLines { run: RunId, scope: DiffScope, path: String, first: u32, count: u32 } -> Vec<String>;
                /// In the order of the diff, whatever the letter case.
                run_find: RunFind { run: RunId, scope: DiffScope, query: String } -> Vec<DiffHit>;
                /// Marks this version of a file's changes as viewed, or with none, takes the mark away.
                chat_mark_viewed: ChatMarkViewed { chat: ChatId, path: String, version: Option<String> } -> ();
                /// Takes these out of the result at `head`, and proves the rest, as the next run.
                run_leave_out: RunLeaveOut { run: RunId, head: CommitId, files: Vec<LeftOut>, language: Language } -> RunId;
                /// The same for what the user has edited in the opened result, if anything.
                run_take_edits: RunTakeEdits { run: RunId, language: Language } -> Option<RunId>;
                /// Applies the result to the user's folder: all of it, or just `paths`. `on_branch` is the
                /// branch that the user has agreed to, where the folder is no longer on the run's.
                run_apply: RunApply { run: RunId, paths: Option<Vec<String>>, on_branch: Option<String> } -> ();
                run_undo: RunUndo { run: RunId, on_branch: Option<String> } -> ();
                /// Takes back the [`crate::FolderError::ChangedMeanwhile`] that led to `after`, or all of the run's.
                run_take_back: RunTakeBack { run: RunId, after: Option<CommitId> } -> ();
                /// Answers [`crate::Need::Access`] for the run's project, and goes on.
                run_access: RunAccess { run: RunId, wanted: Vec<Reach>, allowed: bool } -> ();
                project_access: GetProjectAccess { folder: String } -> ProjectAccess;
                /// `reaches` are as a user writes them. With no answer, they are asked about again.
                access_set: AccessSet { folder: String, reaches: Vec<String>, allowed: Option<bool> } -> ProjectAccess;
                run_discard: RunDiscard { run: RunId } -> ();
                run_ship_draft: RunShipDraft { run: RunId, language: Language } -> ShipDraft;
                /// Commits the result on a branch of the user's repository. It goes on with the conversation's
                /// branch if that is the one named.
                run_ship: RunShip { run: RunId, order: ShipOrder } -> ShipView;
                chat_shipment: ChatShipment { chat: ChatId } -> Option<ShipView>;
                /// Reads its pull request now.
                chat_refresh_pull: ChatRefreshPull { chat: ChatId } -> ();
                /// Has the team answer the feedback on its pull request, as the next run. Nothing is pushed.
                chat_answer_pull: ChatAnswerPull { chat: ChatId, language: Language } -> RunId;
                /// Writes the result to its conversation's own folder for that, and returns the folder.
                run_checkout: RunCheckout { run: RunId } -> String;
                /// The editors that are installed, and the terminal.
                openers: GetOpeners {} -> Vec<Opener>;
                /// Opens that folder.
                run_open: RunOpen { run: RunId, opener: Opener } -> ();
                /// The one that was last tried on its project, and then those that the result's files point to.
                run_trial_commands: RunTrialCommands { run: RunId } -> Vec<String>;
                /// Runs a command on the result, in the sandbox, in the place of its conversation's last one.
                run_try: RunTry { run: RunId, command: String } -> ();
                chat_trial: ChatTrial { chat: ChatId } -> Option<Trial>;
                chat_stop_trial: ChatStopTrial { chat: ChatId } -> ();

                /// Those of this project, newest first.
                evals: GetEvals { folder: String } -> Vec<$crate::Eval>;
                /// Begins to look for cases in the project's history. It calls no model.
                eval_prepare: EvalPrepare { order: $crate::EvalOrder } -> $crate::EvalId;
                /// Gives the cases to the teams, or goes on with that.
                eval_start: EvalStart { id: $crate::EvalId, budget: $crate::EvalBudget } -> ();
                eval_stop: EvalStop { id: $crate::EvalId } -> ();
                eval_delete: EvalDelete { id: $crate::EvalId } -> ();
            }
            window {
                preferences: GetPreferences {} -> Preferences;
                preferences_save: PreferencesSave { preferences: Preferences } -> ();
                system_language: GetSystemLanguage {} -> Language;
                /// The native dialog; `None` when it is cancelled.
                folder_pick: FolderPick { title: String } -> Option<String>;
                /// The native dialog for one file to open, or with `save_as`, to write.
                file_pick: FilePick { title: String, save_as: Option<String> } -> Option<String>;
                /// Those that were last dropped on the window. The page hears of a drop by [`DROP_EVENT`].
                files_dropped: FilesDropped {} -> Received;
                /// The files or the image on the clipboard, where the web view keeps them from the page.
                files_pasted: FilesPasted {} -> Received;
                /// `None` for each that cannot be drawn.
                figures_draw: FiguresDraw { figures: Vec<Figure> } -> Vec<Option<String>>;
                /// Shows a folder in the file manager.
                folder_open: FolderOpen { folder: String } -> ();
                /// Opens an http, https or mailto link outside the app.
                link_open: LinkOpen { url: String } -> ();
            }
        }
    };
}

with_commands!(commands);

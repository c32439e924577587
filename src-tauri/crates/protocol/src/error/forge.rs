//! Faults of pushing, and of GitHub, GitLab and Gitea.

coded! {
    pub enum ForgeError {
        NoGit,
        NoRemote,
        UnknownRemote {
            remote: String,
        },
        EmptyMessage,
        /// The pull request would go into the branch that it comes from.
        SameBranch {
            branch: String,
        },
        /// The remote has a branch of this name that the conversation did not make.
        RemoteBranchExists {
            remote: String,
            branch: String,
        },
        /// Someone else's commits on the branch change the same lines as the result.
        BranchConflict {
            branch: String,
            paths: Vec<String>,
        },
        Secrets {
            paths: Vec<String>,
        },
        /// The user's folder is on the branch, or their branch has parted from the conversation's.
        BranchInUse {
            branch: String,
        },
        /// The branch has been pushed to this one.
        OtherRemote {
            branch: String,
            remote: String,
        },
        NoBase {
            remote: String,
            branch: String,
        },
        /// The base has the commit already.
        NothingToMerge {
            branch: String,
        },
        Merged {
            number: u64,
        },
        /// By the remote, or by a hook of the user's.
        Rejected {
            remote: String,
            cause: String,
        },
        GitSignIn {
            remote: String,
            cause: String,
        },
        Unreachable {
            host: String,
            cause: String,
        },
        Failed {
            program: String,
            cause: String,
        },
        TimedOut {
            program: String,
        },
        TooLarge {
            program: String,
        },
        /// None of the forges' tools is signed in to this host.
        NoTool {
            host: String,
        },
        /// `command` signs in again.
        SignIn {
            host: String,
            command: String,
        },
        RateLimited {
            host: String,
            seconds: u32,
        },
        NotFound {
            host: String,
        },
        Refused {
            host: String,
            status: u16,
            cause: String,
        },
        Unreadable {
            host: String,
            cause: String,
        },
        /// The address is not of one of the project's remotes.
        OtherRepository {
            address: String,
        },
        NoPull {
            remote: String,
            number: u64,
        },
    }
}

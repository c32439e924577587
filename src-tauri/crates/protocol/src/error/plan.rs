//! Why a task list is invalid.

coded! {
    pub enum PlanError {
        NoTasks,
        ControllerTask { task: String, agent: String },
        DesignFirst { task: String, designer: String },
        TooManyTasks { limit: u32 },
        BadId { task: String },
        DuplicateId { task: String },
        TitleMissing { task: String },
        UnknownAgent { task: String, agent: String },
        UnknownTask { task: String, after: String },
        Cycle { tasks: String },
        CannotWrite { task: String, agent: String },
        EmptyCheck { task: String },
        BadPattern { pattern: String },
        BadRace { task: String, limit: u32 },
        TooManyCriteria { limit: u32 },
    }
}

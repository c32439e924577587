//! Sets of paths: a task's `writes`, and what is off limits.

use convene_protocol::PlanError;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// Globs anchored at the project's root. A folder covers all beneath it.
#[derive(Clone, Debug)]
pub struct Scope(GlobSet);

impl Scope {
    pub fn new(patterns: &[String]) -> Result<Self, PlanError> {
        Self::build(patterns, false)
    }

    /// A scope that ignores letter case, for what is forbidden: on many disks `SRC/Legacy` is `src/legacy`.
    pub fn any_case(patterns: &[String]) -> Result<Self, PlanError> {
        Self::build(patterns, true)
    }

    fn build(patterns: &[String], any_case: bool) -> Result<Self, PlanError> {
        let bad = |pattern: &str| PlanError::BadPattern {
            pattern: pattern.to_owned(),
        };
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let glob = normalize(pattern).ok_or_else(|| bad(pattern))?;
            // Brackets and braces are common in file names, as in `app/[id]/page.tsx`.
            for form in [&glob, &literal_brackets(&glob)] {
                let glob = GlobBuilder::new(form)
                    .literal_separator(true)
                    .case_insensitive(any_case)
                    .build();
                set.add(glob.map_err(|_| bad(pattern))?);
            }
        }
        set.build().map(Self).map_err(|_| bad(&patterns.join(", ")))
    }

    pub fn covers(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.chain([path]).any(|path| self.0.is_match(path))
    }
}

/// Whether all that `pattern` can cover is among `approved`. It errs towards no.
pub(crate) fn is_within(pattern: &str, approved: &[String]) -> bool {
    let (Some(glob), Ok(scope)) = (normalize(pattern), Scope::new(approved)) else {
        return false;
    };
    // A name that only a whole folder's pattern covers stands for whatever the glob matches.
    let widest = match glob.find(['*', '?', '[', '{']) {
        Some(at) => format!(
            "{}\0\0",
            &glob[..glob[..at].rfind('/').map_or(0, |end| end + 1)]
        ),
        None => glob.clone(),
    };
    let mut approved = approved.iter().filter_map(|it| normalize(it));
    scope.covers(&widest) || approved.any(|it| it == glob)
}

/// Whether one's literal prefix starts the other's. It errs towards yes, which only costs time.
pub fn overlap(these: &[String], those: &[String]) -> bool {
    let prefix = |pattern: &String| {
        Some(
            normalize(pattern)?
                .split(['*', '?', '[', '{'])
                .next()?
                .to_lowercase(),
        )
    };
    let those = Vec::from_iter(those.iter().filter_map(prefix));
    let is_shared = |this: String| {
        those
            .iter()
            .any(|that| this.starts_with(that) || that.starts_with(&this))
    };
    these.iter().filter_map(prefix).any(is_shared)
}

/// Whether a file could be covered by both. It errs towards yes, but tells files and endings apart.
pub(crate) fn may_meet(writes: &[String], globs: &[String]) -> bool {
    let ending = |glob: &str| {
        let (stem, ending) = glob.rsplit('/').next()?.rsplit_once('.')?;
        (!stem.is_empty() && ending.chars().all(char::is_alphanumeric)).then(|| ending.to_owned())
    };
    let meets = |write: &String, glob: &String| {
        let (one, other) = (std::slice::from_ref(write), std::slice::from_ref(glob));
        match (ending(write), ending(glob)) {
            (Some(_), _) if !write.contains(['*', '?', '{']) => Scope::new(other)
                .is_ok_and(|it| normalize(write).is_some_and(|path| it.covers(&path))),
            (Some(this), Some(that)) if this != that => false,
            _ => overlap(one, other),
        }
    };
    writes
        .iter()
        .any(|write| globs.iter().any(|glob| meets(write, glob)))
}

/// `None` for a pattern that is empty or leaves the project.
pub(crate) fn normalize(pattern: &str) -> Option<String> {
    let pattern = pattern.trim();
    let mut parts = Vec::from_iter(pattern.split(['/', '\\']));
    parts.retain(|part| !matches!(*part, "" | "."));
    if pattern.is_empty() || parts.contains(&"..") {
        None
    } else if parts.is_empty() {
        Some("**".to_owned())
    } else {
        Some(parts.join("/"))
    }
}

fn literal_brackets(glob: &str) -> String {
    let escape = |c| match c {
        '[' | ']' | '{' | '}' => format!("[{c}]"),
        _ => c.to_string(),
    };
    glob.chars().map(escape).collect()
}

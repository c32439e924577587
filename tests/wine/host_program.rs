//! Under Wine, runs the Linux program that has this one's file name.
//!
//! The tests make their projects with `sh` and `git`, which Git for Windows brings and Wine cannot run.
//! The program gets no input, and its output comes when it has ended.

fn main() -> std::io::Result<()> {
    #[cfg(windows)]
    std::process::exit(wine::forward()?);
    #[cfg(not(windows))]
    Err(std::io::ErrorKind::Unsupported.into())
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod wine {
    use std::{
        env,
        ffi::{CString, c_char},
        fs::{self, File},
        io,
        path::Path,
    };

    /// Linux's git would take `Z:/` for the start of a relative path. Wine finds the folder without it.
    const WITHOUT_DRIVE: &str =
        "list=.git/objects/info/alternates; ! grep -qs ^Z: $list || sed -i s/^Z:// $list";

    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        fn __wine_unix_spawnvp(arguments: *const *const c_char, waits: i32) -> i32;
    }

    pub fn forward() -> io::Result<i32> {
        let work = tempfile::tempdir()?;
        let [script, output, errors] = ["run", "out", "err"].map(|it| work.path().join(it));
        let own = env::current_exe()?;
        let name = own.file_stem().unwrap_or_default().to_string_lossy();
        let variables = env::vars()
            .filter(|(name, _)| !name.eq_ignore_ascii_case("PATH") && !name.starts_with('='))
            .map(|(name, value)| format!("{name}={}", on_linux(&value)));
        let words = variables
            .chain([name.to_lowercase()])
            .chain(env::args().skip(1).map(|it| on_linux(&it)));
        let words = Vec::from_iter(words.map(|it| quoted(&it))).join(" ");
        let at = |path: &Path| quoted(&on_linux(&path.to_string_lossy()));
        let (folder, to) = (
            at(&env::current_dir()?),
            [&output, &errors].map(|it| at(it)),
        );
        let line = format!(
            "exec </dev/null >{} 2>{}; cd {folder} || exit\n{WITHOUT_DRIVE}\nenv -i PATH=/usr/local/bin:/usr/bin:/bin {words}",
            to[0], to[1]
        );
        fs::write(&script, line)?;
        let path = CString::new(on_linux(&script.to_string_lossy()))?;
        let arguments = [c"/bin/sh".as_ptr(), path.as_ptr(), std::ptr::null()];
        // SAFETY: the list ends in null, and its strings outlive the call.
        let code = unsafe { __wine_unix_spawnvp(arguments.as_ptr(), 1) };
        io::copy(&mut File::open(output)?, &mut io::stdout())?;
        io::copy(&mut File::open(errors)?, &mut io::stderr())?;
        Ok(code)
    }

    /// Wine has Linux's root as the drive `Z:`.
    fn on_linux(text: &str) -> String {
        match text.strip_prefix(r"Z:\") {
            Some(rest) => format!("/{}", rest.replace('\\', "/")),
            None => text.to_owned(),
        }
    }

    fn quoted(text: &str) -> String {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

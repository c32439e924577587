//! The child process that parses one document, or does other work on what nobody has vetted. It takes the bytes on its standard input, and
//! answers in JSON on its standard output.

use std::{
    env,
    io::{self, Read, Write},
    path::PathBuf,
    process::{self, Stdio},
    sync::{OnceLock, mpsc},
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    MAX_FILE_BYTES, Unreadable,
    format::{self, Kind},
    office, pdf,
    transcript::Transcript,
    xlsx,
};

/// The first argument of a child. The second is its [`Request`].
const FLAG: &str = "--read-document";
const MAX_MEMORY_BYTES: usize = 1 << 30;
const STACK_BYTES: usize = 16 << 20;
/// How often a child looks at its own memory and the clock.
const PAUSE: Duration = Duration::from_millis(10);

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Request<J> {
    job: J,
    time_limit: Duration,
}

/// In a child, reads the document and exits. Otherwise, makes this program the one that children run.
pub fn serve_if_child() {
    serve_jobs(FLAG, parse);
    // On Linux this path still works after an upgrade has replaced the file.
    let own = Some(PathBuf::from("/proc/self/exe")).filter(|it| it.exists());
    if let Some(program) = own.or_else(|| env::current_exe().ok()) {
        use_program(program);
    }
}

/// In a child that [`run_job`] has started with this flag, does the work and exits.
pub fn serve_jobs<J: DeserializeOwned + Send + 'static>(
    flag: &str,
    work: fn(J, &[u8]) -> Result<String, Unreadable>,
) {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|it| it == flag) {
        let request = arguments.next().unwrap_or_default();
        let served = serve(request.as_encoded_bytes(), work);
        process::exit(served.inspect_err(|it| eprintln!("{it}")).is_err().into());
    }
}

/// Names a program that calls [`serve_if_child`], for one that cannot do so itself.
pub fn use_program(program: PathBuf) {
    PROGRAM.get_or_init(|| program);
}

/// Blocks until a child has read the document, or has given up at `deadline`.
pub(crate) fn read(kind: Kind, bytes: &[u8], deadline: Instant) -> Result<String, Unreadable> {
    run_job(FLAG, kind, bytes, deadline)
}

/// The same for work that this program does in [`serve_jobs`].
pub fn run_job(
    flag: &str,
    job: impl Serialize,
    bytes: &[u8],
    deadline: Instant,
) -> Result<String, Unreadable> {
    let time_limit = deadline.saturating_duration_since(Instant::now());
    if bytes.len() > MAX_FILE_BYTES || time_limit.is_zero() {
        return Err(Unreadable::TooLarge);
    }
    let output = run(flag, &Request { job, time_limit }, bytes).map_err(Unreadable::not_started)?;
    if !output.stderr.is_empty() {
        let cause = String::from_utf8_lossy(&output.stderr);
        tracing::debug!(%output.status, %cause, "a document's reader complained");
    }
    // No answer means that the parser has crashed.
    serde_json::from_slice(&output.stdout).unwrap_or(Err(Unreadable::Damaged))
}

fn run(flag: &str, request: &impl Serialize, bytes: &[u8]) -> io::Result<process::Output> {
    let mut command = tokio::process::Command::new(PROGRAM.get().ok_or(io::ErrorKind::NotFound)?);
    convene_platform::process::set_apart(&mut command);
    let mut child = (command.as_std_mut())
        .args([flag, &serde_json::to_string(request)?])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let written = child.stdin.take().map(|mut input| input.write_all(bytes));
    let output = child.wait_with_output()?;
    written.transpose().map(|_| output)
}

/// The main thread keeps the limits, so that they hold even if the parent has gone.
fn serve<J: DeserializeOwned + Send + 'static>(
    request: &[u8],
    work: fn(J, &[u8]) -> Result<String, Unreadable>,
) -> io::Result<()> {
    let Request { job, time_limit } = serde_json::from_slice(request)?;
    let deadline = Instant::now() + time_limit;
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let (sender, parsed) = mpsc::channel();
    let parser = thread::Builder::new().stack_size(STACK_BYTES);
    parser.spawn(move || sender.send(work(job, &bytes)))?;
    let answer = loop {
        let memory = memory_stats::memory_stats().map_or(0, |it| it.physical_mem);
        if memory > MAX_MEMORY_BYTES || Instant::now() >= deadline {
            break Err(Unreadable::TooLarge);
        }
        match parsed.recv_timeout(PAUSE) {
            Ok(answer) => break answer,
            Err(mpsc::RecvTimeoutError::Disconnected) => break Err(Unreadable::Damaged),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
    };
    let mut output = io::stdout().lock();
    output.write_all(&serde_json::to_vec(&answer)?)?;
    output.flush()
}

fn parse(kind: Kind, bytes: &[u8]) -> Result<String, Unreadable> {
    let mut out = Transcript::default();
    match kind {
        Kind::Pdf => pdf::read(bytes, &mut out),
        Kind::Docx => office::read(office::DocumentFormat::Docx, bytes, &mut out),
        Kind::Pptx => office::read(office::DocumentFormat::Pptx, bytes, &mut out),
        Kind::Xlsx => xlsx::read(bytes, &mut out),
        Kind::Compound => Err(format::why_compound(bytes)),
    }?;
    Ok(out.finish())
}

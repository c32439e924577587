//! Starts a program with the restricted token, and waits for it.
#![allow(unsafe_code)]

use std::{
    ffi::{OsStr, OsString},
    io::{self, Write},
    os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle},
    ptr::{null, null_mut},
};

use windows_sys::Win32::{
    Security::{
        Authorization::ConvertStringSidToSidW, CreateRestrictedToken, DISABLE_MAX_PRIVILEGE,
        GetLengthSid, GetTokenInformation, PSID, SID_AND_ATTRIBUTES, SetTokenInformation,
        TOKEN_ALL_ACCESS, TOKEN_GROUPS, TOKEN_INFORMATION_CLASS, TOKEN_MANDATORY_LABEL, TOKEN_USER,
        TokenIntegrityLevel, TokenLogonSid, TokenUser, WRITE_RESTRICTED,
    },
    System::{
        Console::GetConsoleCP,
        SystemServices::SE_GROUP_INTEGRITY,
        Threading::{
            CREATE_NO_WINDOW, CreateProcessAsUserW, GetCurrentProcess, GetExitCodeProcess,
            INFINITE, OpenProcessToken, PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOW,
            WaitForSingleObject,
        },
    },
};

use super::win32::{Local, check, wide};

const EVERYONE: &str = "S-1-1-0";
const ADMINISTRATORS: &str = "S-1-5-32-544";
const LOW_INTEGRITY: &str = "S-1-16-4096";
/// Tells whoever reads the output that the sandbox has been set up.
const START_OF_TEXT: &[u8] = b"\x02";

/// Gives the exit code. The program inherits this process's job, folder, variables and streams.
pub fn run(identity: &OsStr, program: &OsStr, arguments: &OsStr) -> io::Result<u32> {
    let token = restricted_token(identity)?;
    let line = OsString::from_iter(["\"".as_ref(), program, "\" ".as_ref(), arguments]);
    let (program, mut line) = (wide(program), wide(line));
    let start = STARTUPINFOW {
        cb: size_of::<STARTUPINFOW>() as u32,
        dwFlags: STARTF_USESTDHANDLES,
        hStdInput: io::stdin().as_raw_handle(),
        hStdOutput: io::stdout().as_raw_handle(),
        hStdError: io::stderr().as_raw_handle(),
        ..Default::default()
    };
    let (mut started, mut code) = (PROCESS_INFORMATION::default(), 0);
    // SAFETY: the strings end in a zero, and the two new handles have no other owner.
    unsafe {
        // As a launcher, the window's program has no hidden console to pass on.
        let flags = if GetConsoleCP() == 0 {
            CREATE_NO_WINDOW
        } else {
            0
        };
        check(CreateProcessAsUserW(
            token.as_raw_handle(),
            program.as_ptr(),
            line.as_mut_ptr(),
            null(),
            null(),
            true.into(),
            flags,
            null(),
            null(),
            &start,
            &mut started,
        ))?;
        let _thread = OwnedHandle::from_raw_handle(started.hThread);
        let process = OwnedHandle::from_raw_handle(started.hProcess);
        io::stdout().write_all(START_OF_TEXT)?;
        io::stdout().flush()?;
        WaitForSingleObject(process.as_raw_handle(), INFINITE);
        check(GetExitCodeProcess(process.as_raw_handle(), &mut code))?;
    }
    Ok(code)
}

/// The token that a command runs with. Without the user among its identities it could not open its own named pipes, on
/// which Node's child processes depend; an elevated user's belong to the administrators. The session and Everyone give
/// it the desktop and devices such as `NUL`.
fn restricted_token(identity: &OsStr) -> io::Result<OwnedHandle> {
    let named = [
        sid(identity)?,
        sid(super::identity(0))?,
        sid(EVERYONE)?,
        sid(ADMINISTRATORS)?,
    ];
    let low = sid(LOW_INTEGRITY)?;
    let entry = |sid: PSID, attributes| SID_AND_ATTRIBUTES {
        Sid: sid,
        Attributes: attributes,
    };
    let (mut own, mut token) = (null_mut(), null_mut());
    // SAFETY: each identifier lies in a buffer that outlives its use, and holds the structure that
    // was asked for. The two new handles have no other owner.
    unsafe {
        check(OpenProcessToken(
            GetCurrentProcess(),
            TOKEN_ALL_ACCESS,
            &mut own,
        ))?;
        let own = OwnedHandle::from_raw_handle(own);
        let user = information(&own, TokenUser)?;
        let session = information(&own, TokenLogonSid);
        let mut sids = Vec::from_iter(named.iter().map(|it| it.0));
        sids.push((*user.as_ptr().cast::<TOKEN_USER>()).User.Sid);
        // A service has no session.
        let sessions = session
            .iter()
            .map(|it| &*it.as_ptr().cast::<TOKEN_GROUPS>());
        sids.extend(
            sessions
                .filter(|it| it.GroupCount > 0)
                .map(|it| it.Groups[0].Sid),
        );
        let sids = Vec::from_iter(sids.into_iter().map(|it| entry(it, 0)));
        check(CreateRestrictedToken(
            own.as_raw_handle(),
            DISABLE_MAX_PRIVILEGE | WRITE_RESTRICTED,
            0,
            null(),
            0,
            null(),
            sids.len() as u32,
            sids.as_ptr(),
            &mut token,
        ))?;
        let token = OwnedHandle::from_raw_handle(token);
        let label = TOKEN_MANDATORY_LABEL {
            Label: entry(low.0, SE_GROUP_INTEGRITY as u32),
        };
        let size = size_of_val(&label) as u32 + GetLengthSid(low.0);
        check(SetTokenInformation(
            token.as_raw_handle(),
            TokenIntegrityLevel,
            (&raw const label).cast(),
            size,
        ))?;
        Ok(token)
    }
}

fn sid(text: impl AsRef<OsStr>) -> io::Result<Local> {
    let (text, mut sid) = (wide(text), Local::default());
    // SAFETY: the string ends in a zero.
    check(unsafe { ConvertStringSidToSidW(text.as_ptr(), &mut sid.0) })?;
    Ok(sid)
}

/// A token's information of a `class` with one identifier. The buffer points into itself, so it is on the heap.
fn information(token: &OwnedHandle, class: TOKEN_INFORMATION_CLASS) -> io::Result<Vec<usize>> {
    let (mut buffer, mut needed) = (vec![0; 32], 0);
    let size = size_of_val(&buffer[..]) as u32;
    // SAFETY: `size` is that of the buffer.
    check(unsafe {
        GetTokenInformation(
            token.as_raw_handle(),
            class,
            buffer.as_mut_ptr().cast(),
            size,
            &mut needed,
        )
    })?;
    Ok(buffer)
}

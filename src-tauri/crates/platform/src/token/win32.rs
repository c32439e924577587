//! The conventions of Win32's security calls.
#![allow(unsafe_code)]

use std::{
    ffi::{OsStr, c_void},
    io,
    os::windows::ffi::OsStrExt,
    ptr::null_mut,
};

use windows_sys::{Win32::Foundation::LocalFree, core::BOOL};

/// The text as UTF-16, with a zero at its end.
pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

pub fn check(succeeded: BOOL) -> io::Result<()> {
    match succeeded {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// The result of a call that returns its error code.
pub fn check_code(code: u32) -> io::Result<()> {
    match code {
        0 => Ok(()),
        _ => Err(io::Error::from_raw_os_error(code as i32)),
    }
}

/// Memory that a call allocates for its caller.
pub struct Local(pub *mut c_void);

impl Default for Local {
    fn default() -> Self {
        Self(null_mut())
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, or the system allocated it and nothing else frees it.
        unsafe { LocalFree(self.0) };
    }
}

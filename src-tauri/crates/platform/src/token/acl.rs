//! The access lists of a slot and of the folders in it that a command may change.
#![allow(unsafe_code)]

use std::{
    fs::File,
    io,
    os::windows::{fs::OpenOptionsExt, io::AsRawHandle},
    path::Path,
    ptr::{null, null_mut},
    slice,
};

use windows_sys::Win32::Security::{
    Authorization::{
        ConvertSecurityDescriptorToStringSecurityDescriptorW,
        ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo, SDDL_REVISION_1,
        SE_FILE_OBJECT, SetSecurityInfo,
    },
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorDacl, GetSecurityDescriptorSacl,
    LABEL_SECURITY_INFORMATION, UNPROTECTED_DACL_SECURITY_INFORMATION,
};

use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_GENERIC_READ, WRITE_DAC,
    WRITE_OWNER,
};

use super::win32::{Local, check, check_code, wide};

/// Writing, deleting, and changing attributes, the access list or the owner.
const CHANGES: &str = "0xd0156";

pub fn deny(slot: &Path) -> io::Result<()> {
    let all = super::identity(0);
    set_once(slot, &all, &format!("D:(D;OICI;{CHANGES};;;{all})"))
}

/// A folder's own entries come before those that it inherits, so this wins over its slot's denial.
pub fn allow(folder: &Path, identity: &str) -> io::Result<()> {
    let rules = format!("D:(A;OICI;FA;;;{identity})S:(ML;OICI;NW;;;LW)");
    set_once(folder, identity, &rules)
}

/// `rules` are in SDDL, and come on top of what the folder inherits. Windows passes them on to each
/// file in it, which is slow, so a folder whose list names `identity` is left as it is.
fn set_once(folder: &Path, identity: &str, rules: &str) -> io::Result<()> {
    let owned = open(folder, WRITE_DAC)?;
    if access_list(&owned)?.contains(identity) {
        return Ok(());
    }
    // A label takes a right that an owner lacks outside their profile, but can give themselves.
    let labelling = || open(folder, WRITE_DAC | WRITE_OWNER);
    let folder =
        labelling().or_else(|_| set(&owned, "D:(A;;WOWDRC;;;OW)").and_then(|()| labelling()))?;
    set(&folder, rules)
}

fn set(folder: &File, rules: &str) -> io::Result<()> {
    let (rules, mut descriptor) = (wide(rules), Local::default());
    let (mut list, mut label, mut is_present, mut is_default) = (null_mut(), null_mut(), 0, 0);
    // SAFETY: the string ends in a zero, and both lists lie in `descriptor`, which outlives them.
    unsafe {
        check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rules.as_ptr(),
            SDDL_REVISION_1,
            &mut descriptor.0,
            null_mut(),
        ))?;
        check(GetSecurityDescriptorDacl(
            descriptor.0,
            &mut is_present,
            &mut list,
            &mut is_default,
        ))?;
        check(GetSecurityDescriptorSacl(
            descriptor.0,
            &mut is_present,
            &mut label,
            &mut is_default,
        ))?;
        let (parts, label) = match is_present {
            0 => (0, null()),
            _ => (LABEL_SECURITY_INFORMATION, label.cast_const()),
        };
        let parts = parts | DACL_SECURITY_INFORMATION | UNPROTECTED_DACL_SECURITY_INFORMATION;
        check_code(SetSecurityInfo(
            folder.as_raw_handle(),
            SE_FILE_OBJECT,
            parts,
            null_mut(),
            null_mut(),
            list,
            label,
        ))
    }
}

/// A command could leave a junction in its folder's place, so none is followed.
fn open(folder: &Path, rights: u32) -> io::Result<File> {
    let mut options = File::options();
    options
        .access_mode(FILE_GENERIC_READ | rights)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT)
        .open(folder)
}

/// A folder's access list, as text in Windows's security descriptor language (SDDL).
fn access_list(folder: &File) -> io::Result<String> {
    let (mut descriptor, mut text, mut length) = (Local::default(), Local::default(), 0);
    let part = DACL_SECURITY_INFORMATION;
    // SAFETY: the handle is open, and the second call says how long `text` is.
    unsafe {
        check_code(GetSecurityInfo(
            folder.as_raw_handle(),
            SE_FILE_OBJECT,
            part,
            null_mut(),
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor.0,
        ))?;
        check(ConvertSecurityDescriptorToStringSecurityDescriptorW(
            descriptor.0,
            SDDL_REVISION_1,
            part,
            (&raw mut text.0).cast(),
            &mut length,
        ))?;
        Ok(String::from_utf16_lossy(slice::from_raw_parts(
            text.0.cast(),
            length as usize,
        )))
    }
}

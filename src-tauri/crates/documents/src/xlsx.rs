//! A workbook: a line for each row that has something in it, which begins with the row's number.
//!
//! Cells are streamed. As a grid, two cells in opposite corners would take half a terabyte.

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use crate::{Unreadable, package, transcript::Transcript};

/// After more empty cells than this, a cell is given with its column.
const MAX_GAP: u32 = 8;

pub(crate) fn read(bytes: &[u8], out: &mut Transcript) -> Result<(), Unreadable> {
    let mut book = Xlsx::new(package::unpacked(bytes, |xml| xml)?).map_err(Unreadable::damaged)?;
    let mut sheets = book.sheets_metadata().to_vec();
    if sheets.is_empty() {
        return Err(Unreadable::Damaged);
    }
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    for (index, sheet) in sheets.iter().enumerate() {
        let hidden = match sheet.visible {
            SheetVisible::Visible => "",
            _ => ", hidden",
        };
        let (number, total) = (index + 1, sheets.len());
        out.note(&format!(
            "Sheet {number} of {total}{hidden}: {}",
            sheet.name
        ));
        let mut cells = book
            .worksheet_cells_reader(&sheet.name)
            .map_err(Unreadable::damaged)?;
        let mut last = None;
        while let Some(cell) = cells
            .next_cell_with_formula()
            .map_err(Unreadable::damaged)?
        {
            if out.is_full() {
                return Ok(());
            }
            let text = match (shown(cell.value), cell.formula) {
                // A library that writes workbooks leaves the results to whoever opens them.
                (text, Some(formula)) if text.is_empty() => format!("={formula}"),
                (text, _) if text.is_empty() => continue,
                (text, _) => text,
            };
            move_to(cell.pos, last, out);
            out.push(&text.replace('\n', " ").replace('|', "\\|"));
            last = Some(cell.pos);
        }
    }
    Ok(())
}

fn move_to((row, column): (u32, u32), last: Option<(u32, u32)>, out: &mut Transcript) {
    let gap = match last {
        Some(last) if last.0 == row && last.1 < column => column - last.1 - 1,
        _ => {
            out.end_line();
            out.push(&(u64::from(row) + 1).to_string());
            column
        }
    };
    if gap > MAX_GAP {
        out.push(&format!(" | [column {}] ", letters(column)));
    } else {
        out.push(&(" |".repeat(gap as usize + 1) + " "));
    }
}

fn letters(column: u32) -> String {
    let before = (column / 26).checked_sub(1).map(letters);
    format!(
        "{}{}",
        before.unwrap_or_default(),
        char::from(b'A' + (column % 26) as u8)
    )
}

fn shown(value: DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
        DataRef::SharedString(text) => text.to_owned(),
        DataRef::Int(number) => number.to_string(),
        // To the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3.
        DataRef::Float(number) => (format!("{number:.14e}").parse().unwrap_or(number)).to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) => moment(time),
    }
}

fn moment(time: ExcelDateTime) -> String {
    /// The year 10000, where a spreadsheet's dates end.
    const LAST_DAY: f64 = 2_958_466.0;
    let days = time.as_f64();
    if !(0.0..LAST_DAY).contains(&days) {
        return days.to_string();
    }
    if time.is_duration() || days < 1.0 {
        let seconds = (days * 86_400.0).round() as u64;
        return format!(
            "{:02}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second) {
        (0, 0, 0) => date,
        _ => format!("{date} {hour:02}:{minute:02}:{second:02}"),
    }
}

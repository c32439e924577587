//! The `report` and `sales` files were saved by LibreOffice, `corners.xlsx` by openpyxl, and the
//! others by ReportLab, Pillow, pypdf and msoffcrypto-tool.

use std::{
    fs,
    io::{Cursor, Write},
};

use convene_workspace::{Unreadable, text_of};
use lopdf::{Document, Object, Stream, dictionary};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    support::*,
    tools::{refused, tree},
};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/workspace/documents");

fn bytes(name: &str) -> Vec<u8> {
    fs::read(format!("{FOLDER}/{name}")).expect("a sample")
}

async fn text(name: &str) -> String {
    text_of(name, bytes(name)).await.expect("a readable sample")
}

fn docx(body: &str) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let part = archive.start_file("word/document.xml", SimpleFileOptions::default());
    part.expect("a part");
    archive.write_all(body.as_bytes()).expect("room");
    archive.finish().expect("an archive").into_inner()
}

/// One page, which is its own parent and can draw itself as `/Self`. `/G` is a font in GBK.
fn pdf(content: &[u8]) -> Vec<u8> {
    let mut document = Document::with_version("1.5");
    let (page, stream) = (document.new_object_id(), document.new_object_id());
    let mut content = Stream::new(dictionary! { "Subtype" => "Form" }, content.into());
    content.compress().expect("compression");
    document.objects.insert(stream, content.into());
    let resources = dictionary! {
        "XObject" => dictionary! { "Self" => stream },
        "Font" => dictionary! {
            "G" => dictionary! { "Type" => "Font", "Subtype" => "Type0", "Encoding" => "GBK-EUC-H" },
            "Mute" => dictionary! { "Type" => "Font", "Subtype" => "Type0", "Encoding" => "Identity-H" },
        },
    };
    let entries = dictionary! { "Type" => "Page", "Parent" => page, "Contents" => stream, "Resources" => resources };
    document.objects.insert(page, entries.into());
    let pages =
        document.add_object(dictionary! { "Type" => "Pages", "Kids" => vec![Object::from(page)] });
    let root = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
    document.trailer.set("Root", root);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).expect("room");
    bytes
}

#[tokio::test]
async fn a_word_document_keeps_its_structure() {
    assert_eq!(
        text("report.docx").await,
        "# 季度报告\n第3季度收入增长了百分之十二。\nThe office filed R&D <costs> first.\n- 日本語のテキスト\n\
         | 城市 | Total |\n| 北京 | 42 |\nSecond page\n[Comments]\nLi: 请核对\n[Page header]\n内部资料\n"
    );
    let tracked = "<p><del><r><delText>old</delText></r></del><moveFrom><r><t>moved</t></r></moveFrom>\
                   <ins><r><t>new&#x21;</t></r></ins></p>";
    assert_eq!(text_of("a.DOCX", docx(tracked)).await.unwrap(), "new!\n");
}

#[tokio::test]
async fn a_workbook_gives_values_with_their_places() {
    assert_eq!(
        text("sales.xlsx").await,
        "[Sheet 1 of 2: 销售]\n1 | 城市 | Date | Amount | Note\n2 | 北京 | 2024-02-29 | 0.1 | two lines\n\
         3 | 東京 | 2024-03-01 09:30:00 | 0.2 | TRUE\n5 | | | 0.3 | #DIV/0!\n6 | 08:15:00\n\
         [Sheet 2 of 2, hidden: Old]\n2 | | 007\n"
    );
    assert_eq!(
        text("corners.xlsx").await,
        "[Sheet 1 of 1: Sheet]\n1 | =1+2\n1048576 | [column XFD] corner\n"
    );
}

#[tokio::test]
async fn a_pdf_gives_its_pages_and_says_which_are_scans() {
    assert_eq!(
        text("report.pdf").await,
        "[Page 1 of 2]\n内部资料\n季度报告\n第3季度收入增长了百分之十二。\nThe office filed R&D <costs> first.\n\
         \u{f0b7} 日本語のテキスト\n城市\tTotal\n北京\t42\n[Page 2 of 2]\n内部资料\nSecond page\n"
    );
    for name in ["mixed.pdf", "restricted.pdf"] {
        assert_eq!(
            text(name).await,
            "[Page 1 of 2]\n没有嵌入的字体\nCafé in a form\n[Name: Ada]\n\
             [Page 2 of 2]\n[This page is a scan or a picture. Any text within that cannot be read.]\n"
        );
    }
    let legacy = text_of("a", pdf(b"BT /G 9 Tf <c4e3bac3> Tj ET")).await;
    assert_eq!(legacy.unwrap(), "[Page 1 of 1]\n你好\n");
}

#[tokio::test]
async fn what_cannot_be_read_is_refused_for_its_cause() {
    let bomb = pdf(&vec![b' '; 17 << 20]);
    let mut huge = bytes("report.pdf");
    huge.resize(51 << 20, 0);
    // The size that its directory states.
    let mut inflated = docx("<p/>");
    let entry = inflated.windows(4).rposition(|mark| mark == b"PK\x01\x02");
    inflated[entry.unwrap() + 27] = 0x7f;
    for (name, bytes, cause) in [
        ("scan.pdf", bytes("scan.pdf"), Unreadable::Scan),
        ("locked.pdf", bytes("locked.pdf"), Unreadable::Encrypted),
        ("locked.docx", bytes("locked.docx"), Unreadable::Encrypted),
        ("sales.xls", bytes("sales.xls"), Unreadable::OldFormat),
        ("sales.docx", bytes("sales.xlsx"), Unreadable::Damaged),
        ("report.xlsx", bytes("report.docx"), Unreadable::Damaged),
        ("report.zip", bytes("report.docx"), Unreadable::Binary),
        ("zeros.pdf", vec![0; 99], Unreadable::Damaged),
        ("open.docx", docx("<p><t>cut"), Unreadable::Damaged),
        (
            "deep.docx",
            docx(&"<p>".repeat(99_999)),
            Unreadable::Damaged,
        ),
        ("circle.pdf", pdf(b"/Self Do"), Unreadable::Damaged),
        ("mute.pdf", pdf(b"/Mute 9 Tf <0041> Tj"), Unreadable::NoText),
        ("bomb.pdf", bomb, Unreadable::TooLarge),
        ("huge.pdf", huge, Unreadable::TooLarge),
        ("inflated.docx", inflated, Unreadable::TooLarge),
    ] {
        assert_eq!(text_of(name, bytes).await, Err(cause), "{name}");
    }
}

#[tokio::test]
async fn damage_anywhere_gives_text_or_a_refusal() {
    for name in ["mixed.pdf", "restricted.pdf", "report.docx", "sales.xlsx"] {
        let whole = bytes(name);
        let mut refusals = 0;
        for at in (8..whole.len()).step_by(whole.len() / 25) {
            let mut changed = whole.clone();
            changed[at] ^= 0x55;
            for damaged in [changed, whole[..at].to_vec()] {
                match text_of(name, damaged).await {
                    Ok(text) => assert!(!text.is_empty(), "{name} at {at}"),
                    Err(_) => refusals += 1,
                }
            }
        }
        assert!(refusals > 0, "{name}");
    }
}

#[tokio::test]
async fn a_very_long_document_is_cut_in_lines_that_can_be_read() {
    let long = docx(&format!("<t>{}</t>", "字".repeat(3 << 20)));
    let text = text_of("long.docx", long).await.unwrap();
    assert!(text.len() < 9 << 20 && text.ends_with("too long to read further.]\n"));
    assert!(text.lines().all(|line| line.len() < 8_000));
}

#[tokio::test]
async fn the_tools_read_and_search_documents_and_never_write_over_them() {
    let copy = format!(
        "cp '{FOLDER}'/report.* '{FOLDER}'/s*.xlsx '{FOLDER}'/scan.pdf .; echo 北京 > page.pdf"
    );
    let (_site, tree) = tree(&copy).await;
    assert_eq!(
        tree.search("北京", None).await.unwrap(),
        "page.pdf:1:北京\nreport.docx:6:| 北京 | 42 |\nreport.pdf:8:北京\t42\n\
         sales.xlsx:3:2 | 北京 | 2024-02-29 | 0.1 | two lines\n\
         [1 document(s) could not be searched. Try read_file on: scan.pdf]"
    );
    assert_eq!(
        tree.read_file("report.pdf", Some(8), Some(1))
            .await
            .unwrap(),
        "北京\t42\n[Lines 8 to 8. The file goes on at line 9.]"
    );
    refused(tree.read_file("scan.pdf", None, None).await, "is a scan");
    for name in ["report.pdf", "report.docx", "sales.xlsx"] {
        refused(tree.edit_file(name, "P", "b", &anywhere).await, "destroy");
        refused(tree.write_file(name, "b", &anywhere).await, "destroy");
        assert_eq!(fs::read(tree.path().join(name)).unwrap(), bytes(name));
    }
}
